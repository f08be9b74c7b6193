"""Naive Bayes, from one pass that finds the mean and the scatter of each class's features."""

from __future__ import annotations

import functools

import numpy as np

from engine.core.errors import require
from mllib.algorithms import statistics
from mllib.algorithms.blocks import Block, Features, is_sparse
from mllib.algorithms.linear import Model
from mllib.algorithms.points import Points

LEAST_VARIANCE = 1e-9  # as a share of the largest, so that no class is certain of a feature


@np.errstate(divide="ignore")
def fit(points: Points, smoothing: float, kind: str = "multinomial") -> tuple[list[float], Model]:
    """The labels in order, with the logarithms of each one's chance, and of each feature's within it.

    "bernoulli" takes features of 0 or 1. "complement" weighs a feature by how rare it is in the other classes.
    """
    require(smoothing >= 0, f"The smoothing must not be negative, but is {smoothing}.")
    labels, classes = statistics.by_label(points.blocks.map(functools.partial(_checked, kind)))
    weights, sums = np.array([it.weight for it in classes]), np.array([it.mean * it.weight for it in classes])
    sums = (sums.sum(axis=0) - sums if kind == "complement" else sums).clip(0) + smoothing
    totals = weights + 2 * smoothing if kind == "bernoulli" else sums.sum(axis=1)
    logarithms, counts = np.log(sums) - np.log(totals)[:, None], weights + smoothing
    return labels, Model(-logarithms if kind == "complement" else logarithms, np.log(counts) - np.log(counts.sum()))


def fit_gaussian(points: Points) -> tuple[list[float], np.ndarray, np.ndarray, np.ndarray]:
    """The labels, the logarithms of their chances, and each one's means and variances."""
    labels, classes = statistics.by_label(points.blocks)
    floor = LEAST_VARIANCE * points.summary.scatter.max() / points.summary.weight
    chances = np.log([it.weight / points.summary.weight for it in classes])
    variances = np.array([it.scatter / it.weight for it in classes]) + floor
    return labels, chances, np.array([it.mean for it in classes]), variances


def _checked(kind: str, block: Block) -> Block:
    require_counts(kind, block.features)
    return block


def require_counts(kind: str, features: Features) -> None:
    values = features.data if is_sparse(features) else features
    require((values >= 0).all(), "Naive Bayes takes features as counts, so none may be negative.")
    require(kind != "bernoulli" or np.isin(values, (0, 1)).all(), "Bernoulli naive Bayes takes features of 0 or 1.")
