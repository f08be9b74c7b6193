"""Each gives the loss of each point, and its slope by each of its margins. Margins have a column for each point."""

from collections.abc import Callable

import numpy as np

Loss = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
LARGEST_EXPONENT = 50  # from here on log(1 + e^x) is x, to every digit


def logistic(margins: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """-log P(label), for labels 0 and 1."""
    signs = 1 - 2.0 * labels
    wrongness = margins * signs
    odds = np.exp(np.minimum(wrongness, LARGEST_EXPONENT))
    slopes = odds / (total := odds + 1)
    slopes *= signs
    return np.maximum(np.log(total), wrongness)[0], slopes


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
