"""The built-in application `logistic_regression`."""

import itertools
from collections import Counter
from collections.abc import Collection
from typing import Any
from unicodedata import normalize

from engine.context import SparkContext
from engine.errors import InputError
from engine.events import event
from engine.io.tables.cells import is_missing, is_number
from jobs.builtin import table
from jobs.builtin.result import Result, Stopwatch, round_limit_notes
from mllib import logistic

MAX_CLASSES = 100


def run(
    sc: SparkContext,
    path: str,
    label: str,
    columns: str,
    regularization: float,
    tolerance: float,
    max_rounds: int,
    header: str,
) -> Result:
    watch = Stopwatch()
    points, features, label_name, notes = table.load(sc, path, header, columns, label)
    watch.lap("load")
    names, classes = _classes(points.summary.labels, str(label_name))
    numbers = itertools.count(1)

    def report(loss: float) -> None:
        print(f"Round {(number := next(numbers))}: the loss is {loss:.8g}.")
        sc.runtime.record(event("round_ended", round=number, values={"loss": loss}))
        sc.setJobDescription(f"Round {number + 1}")

    sc.setJobDescription("Round 1")
    model, losses, converged = logistic.fit(
        points, classes, regularization=regularization, max_rounds=max_rounds, tolerance=tolerance, on_round=report
    )
    sc.setJobDescription("Measure the accuracy")
    accuracy = logistic.accuracy(points, classes, model)
    watch.lap("fit")

    is_binary = len(names) == 2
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
        "loss": losses[-1],
        "rounds": len(losses),
        "converged": converged,
    }
    weights, intercepts = model.weights.tolist(), model.intercepts.tolist()
    details = {"columns": features, "label": label_name, "classes": names, "weights": weights, "intercepts": intercepts}
    rows = [["(intercept)", *intercepts], *map(list, zip(features, *weights))]
    titles = ["feature", *(["weight"] if is_binary else map(str, names))]
    notes += round_limit_notes(converged, len(losses))
    return Result(facts, details | {"losses": losses}, titles, rows, watch.seconds, notes)


def _classes(spellings: Collection[str], column: str) -> tuple[list[Any], dict[str, int]]:
    """The classes in order, and the class of each spelling: `1` and `1.0` are one, and so are `Yes` and `yes`."""
    if missing := [text for text in spellings if is_missing(text) and text.lower() not in ("none", "-")]:
        raise InputError(f"{column} has a missing value ({missing[0]!r}). Fill it in, or remove those rows.")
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
