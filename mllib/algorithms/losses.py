"""Each gives the loss of each point, and its slope by each of its margins. Margins have a column for each point."""

from collections.abc import Callable

import numpy as np

Loss = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def logistic(margins: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """-log P(label), for labels 0 and 1. Only e^-|margin| is ever taken, so nothing overflows."""
    small = np.exp(-np.abs(margins))
    losses = np.log1p(small) + np.maximum(margins, 0) - margins * labels
    return losses[0], 0.5 + np.copysign(1 / (1 + small) - 0.5, margins) - labels


def softmax(margins: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same, with a margin for each class."""
    margins -= margins.max(axis=0)
    slopes, own = np.exp(margins), (labels, np.arange(len(labels)))
    slopes /= (totals := slopes.sum(axis=0))
    slopes[own] -= 1
    return np.log(totals) - margins[own], slopes


def pivoted_softmax(margins: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same, where the first class has no margin, and the others are measured from it."""
    loss, slopes = softmax(np.vstack([np.zeros(len(labels)), margins]), labels)
    return loss, slopes[1:]


def squared(margins: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    errors = margins - labels
    return errors[0] ** 2 / 2, errors


def hinge(margins: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each point is from being 1 inside its own side."""
    signs = 2.0 * labels - 1
    shortfalls = np.maximum(0, 1 - signs * margins)
    return shortfalls[0], -signs * (shortfalls > 0)
