"""Linear models, which predict from margins  w · x + b.

To train one, the driver sends out the weights, and the executors return the loss and its gradient. sgd.py and lbfgs.py
are two ways to choose the next weights.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.lineage.taskcontext import current_task
from mllib.algorithms.blocks import Block, Classes, Features
from mllib.algorithms.losses import Loss
from mllib.algorithms.points import Points


class Model(NamedTuple):
    """A regression or a binary classifier has one margin. Other classifiers have one for each class."""

    weights: np.ndarray  # a row for each margin
    intercepts: np.ndarray

    def margins(self, points: Features) -> np.ndarray:
        """A row for each margin, and a column for each point."""
        return self.weights @ points + self.intercepts[:, None]

    def classify(self, points: Features) -> np.ndarray:
        """The number of each point's class."""
        margins = self.margins(points)
        if len(margins) == 1:
            return (margins[0] > 0).astype(int)
        return margins.argmax(axis=0)


class Gradient(NamedTuple):
    """A model's mean loss, and the derivatives of that."""

    loss: float
    by_weight: np.ndarray
    by_intercept: np.ndarray


class Problem(NamedTuple):
    """Minimise  mean loss + l1 · Σ|w| + l2/2 · Σw²."""

    points: Points
    loss: Loss
    classes: Classes | None = None
    margins: int = 1  # how many the model has
    intercept: bool = True  # whether to fit one, or to leave it at 0
    l1: float = 0.0
    l2: float = 0.0

    def gradient(self, model: Model, share: float = 1, seed: int = 0) -> Gradient | None:
        """One job, over a random share of the points. It leaves out the penalties, and is None if no point is drawn."""
        sums = partial(_gradient_sums, model, self.loss, self.classes, share, seed)
        weight, loss, by_weight, by_intercept = self.points.total(sums)
        if not weight:
            return None
        return Gradient(loss / weight, by_weight / weight, by_intercept / weight)


def labelled_chunks(
    blocks: Iterable[Block], classes: Classes | None, width: int
) -> Iterator[tuple[Features, np.ndarray, np.ndarray]]:
    """For each chunk of the blocks: its points, their labels and their weights."""
    for block in blocks:
        targets = block.targets(classes)
        weights = block.point_weights()
        for points, span in block.chunks(width):
            yield points, targets[span], weights[span]


def _gradient_sums(
    model: Model, loss_of: Loss, classes: Classes | None, share: float, seed: int, blocks: Iterable[Block]
) -> tuple[float, float, np.ndarray, np.ndarray]:
    """On an executor: one partition's total weight, its total loss, and the derivatives of that."""
    if share < 1:
        generator = np.random.default_rng([seed, current_task().partition])
        blocks = (block.sampled(share, generator) for block in blocks)
    total_weight = 0.0
    total_loss = 0.0
    by_weight = np.zeros_like(model.weights)
    by_intercept = np.zeros_like(model.intercepts)
    for block in blocks:
        targets = block.targets(classes)
        for points, span in block.chunks(len(model.weights)):
            losses, by_margin = loss_of(model.margins(points), targets[span])
            if block.weights is not None:
                losses = losses * block.weights[span]
                by_margin = by_margin * block.weights[span]
            total_loss += losses.sum()
            by_weight += by_margin @ points.T  # the chain rule: the derivative of w · x + b by w is x
            by_intercept += by_margin.sum(axis=1)
        total_weight += block.size if block.weights is None else block.weights.sum()
    return total_weight, total_loss, by_weight, by_intercept


def confusion(points: Points, classes: Classes, model: Model) -> np.ndarray:
    """One job: the confusion matrix, with a row for each true class and a column for each predicted one."""
    (counts,) = points.total(partial(_confusion, model, classes))
    return counts


def _confusion(model: Model, classes: Classes, blocks: Iterable[Block]) -> tuple[np.ndarray]:
    class_count = max(2, len(model.weights))
    counts = np.zeros(class_count**2, int)
    for points, labels, _ in labelled_chunks(blocks, classes, len(model.weights)):
        cells = labels * class_count + model.classify(points)
        counts += np.bincount(cells, minlength=class_count**2)
    return (counts.reshape(class_count, class_count),)
