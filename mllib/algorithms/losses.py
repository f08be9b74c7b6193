"""Loss functions for linear models.

Each takes margins m, with a column for each point, and the labels y. It returns each point's loss, and the derivative
of that loss by each of the point's margins.
"""

from collections.abc import Callable

import numpy as np

Loss = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
LARGEST_EXPONENT = 50  # from here on log(1 + e^x) is x, to every digit


def logistic(margins: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """-log P(y), which is log(1 + e^m) for the label 0, and log(1 + e^-m) for the label 1."""
    signs = 1 - 2.0 * labels
    exponents = margins * signs
    odds = np.exp(np.minimum(exponents, LARGEST_EXPONENT))  # of the wrong label
    one_plus_odds = odds + 1
    derivatives = odds / one_plus_odds
    derivatives *= signs
    losses = np.maximum(np.log(one_plus_odds), exponents)  # the exponent is the larger only where it was capped
    return losses[0], derivatives


def softmax(margins: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """-log P(y), where each class c has a margin, and P(c) = e^m(c) / Σ e^m. It overwrites the margins."""
    margins -= margins.max(axis=0)  # the probabilities stay the same, and no power overflows
    true_class = (labels, np.arange(len(labels)))
    derivatives = np.exp(margins)
    totals = derivatives.sum(axis=0)
    derivatives /= totals  # P(c), and for the true class P(c) - 1
    derivatives[true_class] -= 1
    return np.log(totals) - margins[true_class], derivatives


def pivoted_softmax(margins: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`softmax`, with the first class's margin fixed at 0. `margins` has those of the other classes."""
    losses, derivatives = softmax(np.vstack([np.zeros(len(labels)), margins]), labels)
    return losses, derivatives[1:]


def squared(margins: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(m - y)² / 2"""
    errors = margins - labels
    return errors[0] ** 2 / 2, errors


def hinge(margins: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """max(0, 1 - s · m), where the sign s is -1 for the label 0, and 1 for the label 1."""
    signs = 2.0 * labels - 1
    losses = np.maximum(0, 1 - signs * margins)
    return losses[0], -signs * (losses > 0)
