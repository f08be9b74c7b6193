"""Multinomial naive Bayes, from one pass that adds up each class's features."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from engine.errors import require
from mllib.algorithms.blocks import Block, Classes
from mllib.algorithms.linear import Model, labelled_chunks
from mllib.algorithms.points import Points


@np.errstate(divide="ignore")
def fit(points: Points, smoothing: float) -> tuple[list[float], Model]:
    """The labels in order, and a model whose margins are the logarithms of their chances."""
    require(smoothing >= 0, f"The smoothing must not be negative, but is {smoothing}.")
    labels = sorted(points.summary.labels)
    (sums,) = points.total(partial(_sums, {label: index for index, label in enumerate(labels)}))
    counts = np.array([points.summary.labels[label] for label in labels]) + smoothing
    sums += smoothing
    return labels, Model(np.log(sums) - np.log(sums.sum(axis=1, keepdims=True)), np.log(counts) - np.log(counts.sum()))


def _sums(classes: Classes, blocks: Iterable[Block]) -> tuple[np.ndarray | float]:
    total = 0.0
    for features, labels in labelled_chunks(blocks, classes, len(classes)):
        require(features.min() >= 0, "Naive Bayes takes features as counts, so none may be negative.")
        total += (labels == np.arange(len(classes))[:, None]) @ features.T
    return (total,)
