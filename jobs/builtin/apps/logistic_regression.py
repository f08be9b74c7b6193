"""The built-in application `logistic_regression`: fitted by L-BFGS, and tested on rows that it has not seen."""

import itertools
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from engine.api.context import SparkContext
from engine.core.errors import InputError
from engine.tables.numbers import is_number
from jobs.builtin.inputs import point_table
from jobs.builtin.inputs.base import Input
from jobs.builtin.inputs.held_out import part_of, set_aside
from jobs.builtin.outputs.frames import Frames, is_shown
from jobs.builtin.outputs.result import Result, Stopwatch, round_limit_notes
from jobs.builtin.pictures import evaluation, plane
from jobs.builtin.trained.keeping import keep
from jobs.builtin.trained.numeric import Classifier
from mllib.algorithms import lbfgs, linear, losses
from mllib.algorithms.linear import Model, Problem

MAX_CLASSES = 100


class Labels(NamedTuple):
    names: Sequence[str | float]  # of the classes, in order
    classes: dict[str, int]  # the class of each spelling in the file


def run(
    sc: SparkContext,
    frames: Frames,
    file: Input,
    label: str,
    columns: str,
    regularization: float,
    held_out: float,
    tolerance: float,
    max_rounds: int,
    rows: str = "write",
) -> Result:
    watch = Stopwatch()
    table = point_table.load(sc, file, columns, label, partial(set_aside, held_out))
    points, features, label_name, notes, choice = table
    labels = _find_classes(points.summary.labels, str(label_name))
    class_names = [str(name) for name in labels.names]
    is_binary = len(class_names) == 2
    training = part_of(points, held_out=False) if held_out else points
    watch.lap("load")

    frames.begin("Sample the points to draw")
    drawn = plane.sample(training, labels.classes)
    view = plane.between_classes(drawn, features)
    frames.scene(**view.scene(drawn, training.summary.points), classes=class_names, labels=drawn.labels)
    frames.add("The start", round=0, loss=np.log(len(class_names)))
    watch.lap("draw")

    if is_binary:
        problem = Problem(training, losses.logistic, labels.classes, 1, l2=regularization)
    else:
        problem = Problem(training, losses.softmax, labels.classes, len(class_names), l2=regularization)
    first_fit = _fit_and_show(problem, frames, view, max_rounds, tolerance)
    rounds = len(first_fit.losses)

    if training.summary.points < points.summary.points:
        frames.begin("Measure on the held-out rows")
        tested = evaluation.evaluate(part_of(points, held_out=True), labels.classes, first_fit.model)
        frames.scene(held_out=tested)
        frames.begin("Train on all the rows")
        on_all_rows = problem._replace(points=points)
        fit = lbfgs.fit(on_all_rows, max_rounds=max_rounds, tolerance=tolerance, start=first_fit.model)
        notes.append(f"It was measured on {tested['rows']:,} held-out rows. The weights are from all the rows.")
    else:
        tested = None
        frames.scene(held_out=None)
        fit = first_fit
        if held_out:
            notes.append("There are too few rows to hold any out.")
    frames.begin("Measure the accuracy")
    accuracy = float(linear.confusion(points, labels.classes, fit.model).trace() / points.summary.points)
    watch.lap("fit")

    notes += _label_notes(str(label_name), labels, points.summary.labels)
    if accuracy == 1 and not regularization:
        notes.append("The classes can be told apart perfectly, so the weights have no best size. Add regularization.")
    notes += round_limit_notes(fit.converged, rounds)

    facts = {"rows": points.summary.points, "training_accuracy": accuracy}
    if tested:
        facts["held_out_accuracy"] = tested["accuracy"]
    facts |= {"loss": fit.losses[-1], "rounds": rounds, "converged": fit.converged}
    weights = fit.model.weights.tolist()
    intercepts = fit.model.intercepts.tolist()
    model = Classifier(features, class_names, weights, intercepts)
    notes += keep(model, file, choice, frames.directory, writes_rows=rows == "write")
    watch.lap("rows")
    return Result(
        facts=facts,
        details={
            "columns": features,
            "label": label_name,
            "classes": labels.names,
            "weights": weights,
            "intercepts": intercepts,
            "losses": first_fit.losses,
            "held_out": tested,
        },
        header=["feature", "weight"] if is_binary else ["feature", *class_names],
        rows=[["(intercept)", *intercepts], *(list(row) for row in zip(features, *weights))],
        seconds=watch.seconds,
        notes=notes,
    )


def _fit_and_show(problem: Problem, frames: Frames, view: plane.Plane, max_rounds: int, tolerance: float) -> lbfgs.Fit:
    """Fit the model, with a line in the log and a frame for each round."""
    round_numbers = itertools.count(1)

    def show(number: int, loss: float, model: Model) -> None:
        # Each margin as a function of a place on the plane: its slopes along the two axes, and its value at the origin.
        margins = np.column_stack([model.weights @ view.spans.T, model.margins(view.origin[:, None])])
        frames.add(f"Round {number}", round=number, loss=loss, margins=margins)

    def end_round(loss: float, model: Model) -> None:
        number = next(round_numbers)
        print(f"Round {number}: the loss is {loss:.8g}.")
        if is_shown(number):
            show(number, loss, model)
        frames.begin(f"Round {number + 1}")

    frames.begin("Round 1")
    fit = lbfgs.fit(problem, max_rounds=max_rounds, tolerance=tolerance, on_round=end_round)
    last_round = len(fit.losses)
    if not is_shown(last_round):
        show(last_round, fit.losses[-1], fit.model)
    return fit


def _label_notes(label_name: str, labels: Labels, rows_by_spelling: Mapping[str, int]) -> list[str]:
    about_label = f"Label: {label_name}."
    if len(labels.names) == 2:
        about_label += f" A positive weight favours {labels.names[1]} over {labels.names[0]}."
    sizes = Counter[int]()
    for spelling, count in rows_by_spelling.items():
        sizes[labels.classes[spelling]] += count
    listed = ", ".join(f"{name} {sizes[index]:,}" for index, name in enumerate(labels.names))
    return [about_label, f"Rows in each class: {listed}."]


def _find_classes(spellings: Collection[str], column: str) -> Labels:
    """Group the spellings of the label: `1` and `1.0` are one class, and so are `Yes` and `yes`."""
    is_numeric = all(is_number(text) for text in spellings)
    labels = _numeric_classes(spellings, column) if is_numeric else _text_classes(spellings)
    if len(labels.names) < 2:
        raise InputError(
            f"Every row has the same label, {next(iter(spellings))!r}, in {column}. At least two are needed."
        )
    if len(labels.names) > MAX_CLASSES:
        raise InputError(
            f"{column} has {len(labels.names):,} different values, and a label may have at most {MAX_CLASSES}. "
            "Name the right column as the label."
        )
    return labels


def _numeric_classes(spellings: Collection[str], column: str) -> Labels:
    values = {text: float(text.replace(",", ".")) for text in spellings}
    classes = {value: index for index, value in enumerate(sorted(set(values.values())))}
    if len(classes) > 2 and not all(value.is_integer() for value in classes):
        raise InputError(f"{column} has fractions, so it is a measurement. Name the column of classes as the label.")
    names = [int(value) if value.is_integer() else value for value in classes]
    return Labels(names, {text: classes[value] for text, value in values.items()})


def _text_classes(spellings: Collection[str]) -> Labels:
    """Each class is named by the first of its spellings."""
    words = {text: normalize("NFKC", text).casefold() for text in spellings}
    classes = {word: index for index, word in enumerate(sorted(set(words.values())))}
    first_spellings: dict[str, str] = {}
    for text, word in words.items():
        first_spellings.setdefault(word, text)
    names = [first_spellings[word] for word in classes]
    return Labels(names, {text: classes[word] for text, word in words.items()})
