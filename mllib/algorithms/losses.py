"""Each gives the loss of some points, and its slope by each of their margins. Margins have a column for each point."""

from collections.abc import Callable

import numpy as np

Loss = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray]]


def logistic(margins: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """-log P(label), for labels 0 and 1. Only e^-|margin| is ever taken, so nothing overflows."""
    sizes = np.abs(margins)
    small = np.exp(-sizes)
    loss = np.log1p(small).sum() + (sizes.sum() + margins.sum()) / 2 - margins[0] @ labels
    return loss, 0.5 + np.copysign(1 / (1 + small) - 0.5, margins) - labels


def softmax(margins: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The same, with a margin for each class."""
    margins -= margins.max(axis=0)
    slopes, own = np.exp(margins), (labels, np.arange(len(labels)))
    slopes /= (totals := slopes.sum(axis=0))
    slopes[own] -= 1
    return np.log(totals).sum() - margins[own].sum(), slopes


def pivoted_softmax(margins: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The same, where the first class has no margin, and the others are measured from it."""
    loss, slopes = softmax(np.vstack([np.zeros(len(labels)), margins]), labels)
    return loss, slopes[1:]


def squared(margins: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    errors = margins - labels
    return errors[0] @ errors[0] / 2, errors


def hinge(margins: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """How far each point is from being 1 inside its own side."""
    signs = 2.0 * labels - 1
    shortfalls = np.maximum(0, 1 - signs * margins)
    return shortfalls.sum(), -signs * (shortfalls > 0)
