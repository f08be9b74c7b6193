"""The built-in application `logistic_regression`."""

import itertools
from collections import Counter
from collections.abc import Collection
from functools import partial
from typing import Any
from unicodedata import normalize

import numpy as np

from engine.api.context import SparkContext
from engine.core.errors import InputError
from engine.tables.numbers import is_number
from jobs.builtin.inputs import point_table
from jobs.builtin.inputs.held_out import measure, part_of, set_aside
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.outputs.frames import Frames, is_shown
from jobs.builtin.outputs.result import Result, Stopwatch, round_limit_notes
from jobs.builtin.pictures import plane
from mllib.algorithms import lbfgs, linear, losses
from mllib.algorithms.linear import Model, Problem

MAX_CLASSES = 100


def run(
    sc: SparkContext,
    film: Frames,
    file: InputFile,
    label: str,
    columns: str,
    regularization: float,
    held_out: float,
    tolerance: float,
    max_rounds: int,
) -> Result:
    watch = Stopwatch()
    points, features, label_name, notes = point_table.load(sc, file, columns, label, partial(set_aside, held_out))
    names, classes = _classes(points.summary.labels, str(label_name))
    training = part_of(points, held_out=False) if held_out else points
    watch.lap("load")

    film.begin("Sample the points to draw")
    view = plane.between_classes(drawn := plane.sample(training, classes), features)
    film.scene(**view.scene(drawn, training.summary.points), classes=list(map(str, names)), labels=drawn.labels)
    film.frame("The start", round=0, loss=np.log(len(names)))
    watch.lap("draw")
    numbers = itertools.count(1)

    def show(number: int, loss: float, model: Model) -> None:
        margins = np.column_stack([model.weights @ view.spans.T, model.margins(view.origin[:, None])])
        film.frame(f"Round {number}", round=number, loss=loss, margins=margins)

    def report(loss: float, model: Model) -> None:
        print(f"Round {(number := next(numbers))}: the loss is {loss:.8g}.")
        if is_shown(number):
            show(number, loss, model)
        film.begin(f"Round {number + 1}")

    is_binary = len(names) == 2
    loss, margins = (losses.logistic, 1) if is_binary else (losses.softmax, len(names))
    problem = Problem(training, loss, classes, margins, l2=regularization)
    fit = partial(lbfgs.fit, max_rounds=max_rounds, tolerance=tolerance)
    film.begin("Round 1")
    model, history, converged, _ = fit(problem, on_round=report)
    if not is_shown(len(history)):
        show(len(history), history[-1], model)
    tested, final_loss = None, history[-1]
    if training.summary.points < points.summary.points:
        film.begin("Measure on the held-out rows")
        tested = measure(part_of(points, held_out=True), classes, model)
        film.scene(held_out=tested)
        film.begin("Train on all the rows")
        model, (*_, final_loss), converged, _ = fit(problem._replace(points=points), start=model)
        notes.append(f"It was measured on {tested['rows']:,} held-out rows. The weights are from all the rows.")
    else:
        film.scene(held_out=None)
        notes += ["There are too few rows to hold any out."] * bool(held_out)
    film.begin("Measure the accuracy")
    accuracy = float(linear.confusion(points, classes, model).trace() / points.summary.points)
    watch.lap("fit")

    notes.append(
        f"Label: {label_name}." + (f" A positive weight favours {names[1]} over {names[0]}." if is_binary else "")
    )
    sizes = Counter[int]()
    for spelling, count in points.summary.labels.items():
        sizes[classes[spelling]] += count
    notes.append(
        "Rows in each class: " + ", ".join(f"{name} {sizes[index]:,}" for index, name in enumerate(names)) + "."
    )
    if accuracy == 1 and not regularization:
        notes.append("The classes can be told apart perfectly, so the weights have no best size. Add regularization.")
    facts = {
        "rows": points.summary.points,
        "training_accuracy": accuracy,
        **({"held_out_accuracy": tested["accuracy"]} if tested else {}),
        "loss": final_loss,
        "rounds": len(history),
        "converged": converged,
    }
    weights, intercepts = model.weights.tolist(), model.intercepts.tolist()
    details = {"columns": features, "label": label_name, "classes": names, "weights": weights, "intercepts": intercepts}
    rows = [["(intercept)", *intercepts], *map(list, zip(features, *weights))]
    titles = ["feature", *(["weight"] if is_binary else map(str, names))]
    notes += round_limit_notes(converged, len(history))
    return Result(facts, details | {"losses": history, "held_out": tested}, titles, rows, watch.seconds, notes)


def _classes(spellings: Collection[str], column: str) -> tuple[list[Any], dict[str, int]]:
    """The classes in order, and the class of each spelling: `1` and `1.0` are one, and so are `Yes` and `yes`."""
    numeric = all(map(is_number, spellings))
    meanings: dict[str, Any] = {
        text: float(text.replace(",", ".")) if numeric else normalize("NFKC", text).casefold() for text in spellings
    }
    order = sorted(set(meanings.values()))
    if len(order) < 2:
        raise InputError(
            f"Every row has the same label, {next(iter(spellings))!r}, in {column}. At least two are needed."
        )
    if numeric and len(order) > 2 and not all(value.is_integer() for value in order):
        raise InputError(f"{column} has fractions, so it is a measurement. Name the column of classes as the label.")
    if len(order) > MAX_CLASSES:
        raise InputError(
            f"{column} has {len(order):,} different values, and a label may have at most {MAX_CLASSES}. "
            "Name the right column as the label."
        )
    classes = {text: order.index(meaning) for text, meaning in meanings.items()}
    if numeric:
        return [int(value) if value.is_integer() else value for value in order], classes
    return [next(text for text in spellings if meanings[text] == meaning) for meaning in order], classes
