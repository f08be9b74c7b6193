"""Linear models. Each round of their training sends the weights out, and gets the loss and its gradient back."""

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
    weights: np.ndarray  # a row for each margin
    intercepts: np.ndarray

    def margins(self, points: Features) -> np.ndarray:
        return self.weights @ points + self.intercepts[:, None]

    def classify(self, points: Features) -> np.ndarray:
        margins = self.margins(points)
        return (margins[0] > 0).astype(int) if len(margins) == 1 else margins.argmax(axis=0)


class Problem(NamedTuple):
    """Minimise  mean loss + l1 · Σ|w| + l2/2 · Σw²."""

    points: Points
    loss: Loss
    classes: Classes | None = None
    margins: int = 1
    intercept: bool = True
    l1: float = 0.0
    l2: float = 0.0

    def gradient(self, model: Model, share: float = 1, seed: int = 0) -> tuple[float, np.ndarray, np.ndarray] | None:
        """One job: the mean loss of a share of the points, and its slopes by the weights and by the intercepts."""
        count, *sums = self.points.total(partial(_sums, model, self.loss, self.classes, share, seed))
        return (sums[0] / count, sums[1] / count, sums[2] / count) if count else None


def labelled_chunks(
    blocks: Iterable[Block], classes: Classes | None, width: int
) -> Iterator[tuple[Features, np.ndarray, np.ndarray]]:
    """Points, their labels and their weights."""
    for block in blocks:
        targets, weights = block.targets(classes), block.weights_of()
        yield from ((points, targets[span], weights[span]) for points, span in block.chunks(width))


def _sums(
    model: Model, loss_of: Loss, classes: Classes | None, share: float, seed: int, blocks: Iterable[Block]
) -> tuple[float, float, np.ndarray, np.ndarray]:
    if share < 1:
        generator = np.random.default_rng([seed, current_task().partition])
        blocks = (block.part(np.flatnonzero(generator.random(block.size) < share)) for block in blocks)
    count, total, by_weight, by_intercept = 0.0, 0.0, np.zeros_like(model.weights), np.zeros_like(model.intercepts)
    for block in blocks:
        targets = block.targets(classes)
        for points, span in block.chunks(len(model.weights)):
            losses, slopes = loss_of(model.margins(points), targets[span])
            if block.weights is not None:
                losses, slopes = losses * block.weights[span], slopes * block.weights[span]
            total += losses.sum()
            by_weight += slopes @ points.T
            by_intercept += slopes.sum(axis=1)
        count += block.size if block.weights is None else block.weights.sum()
    return count, total, by_weight, by_intercept


def confusion(points: Points, classes: Classes, model: Model) -> np.ndarray:
    """How many points of each class (a row) are taken for each (a column)."""
    return points.total(partial(_confusion, model, classes))[0]


def _confusion(model: Model, classes: Classes, blocks: Iterable[Block]) -> tuple[np.ndarray]:
    size = max(2, len(model.weights))
    counts = np.zeros(size**2, int)
    for points, labels, _ in labelled_chunks(blocks, classes, len(model.weights)):
        counts += np.bincount(labels * size + model.classify(points), minlength=size**2)
    return (counts.reshape(size, size),)
