"""How a classifier does on held-out rows: its confusion matrix and its ROC curve."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NotRequired, TypedDict

import numpy as np

from mllib.algorithms import curves, linear
from mllib.algorithms.blocks import Block, Classes
from mllib.algorithms.points import Points


class Evaluation(TypedDict):
    rows: int
    accuracy: float
    area_under_roc: NotRequired[float]  # this and `roc` need rows of at least two classes
    roc: NotRequired[list[list[float]]]
    confusion: list[list[int]]


def evaluate(points: Points, classes: Classes, model: linear.Model) -> Evaluation:
    confusion = linear.confusion(points, classes, model)
    rows = int(confusion.sum())
    accuracy = float(confusion.trace() / confusion.sum())
    classes_present = np.count_nonzero(confusion.sum(axis=1))
    if classes_present < 2:
        return Evaluation(rows=rows, accuracy=accuracy, confusion=confusion.tolist())
    curve = curves.measure(points.blocks.mapPartitions(partial(_scores, model, classes)))
    return Evaluation(
        rows=rows,
        accuracy=accuracy,
        area_under_roc=curve.area_under_roc,
        roc=curve.roc.tolist(),
        confusion=confusion.tolist(),
    )


def _scores(model: linear.Model, classes: Classes, blocks: Iterable[Block]) -> Iterator[np.ndarray]:
    """Three rows: the scores, which are of negatives, and which are of positives.

    With more than two classes, each class is scored against the rest, and the scores are pooled.
    """
    for block in blocks:
        margins = model.margins(block.features)
        labels = block.targets(classes)
        if len(margins) == 1:
            scores = margins
            is_positive = labels == 1
        else:
            scores = margins - np.logaddexp.reduce(margins)  # the logarithm of each class's probability
            is_positive = labels == np.arange(len(margins))[:, None]
        yield np.array([scores.ravel(), ~is_positive.ravel(), is_positive.ravel()])
