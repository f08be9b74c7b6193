"""Naive Bayes, which takes the features to be independent within a class:  P(c | x) ∝ P(c) · Π P(x(j) | c).

Training is one pass, which finds the weight, the mean and the scatter of each class.
"""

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
    """The labels in order, and a model whose intercepts are log P(c) and whose weights are log P(j | c).

    With n(c, j) the sum of feature j in class c, and λ the smoothing:

    - "multinomial":  P(j | c) = (n(c, j) + λ) / Σ (n(c, i) + λ), over the features i.
    - "bernoulli", for features of 0 or 1:  P(j | c) = (n(c, j) + λ) / (the weight of c + 2λ).
    - "complement" is multinomial on all the other classes, and negates the weights.
    """
    require(smoothing >= 0, f"The smoothing must not be negative, but is {smoothing}.")
    labels, summaries = statistics.by_label(points.blocks.map(functools.partial(_checked, kind)))
    class_weights = np.array([summary.weight for summary in summaries])
    feature_sums = np.array([summary.mean * summary.weight for summary in summaries])
    if kind == "complement":
        feature_sums = feature_sums.sum(axis=0) - feature_sums
    numerators = feature_sums.clip(0) + smoothing
    denominators = class_weights + 2 * smoothing if kind == "bernoulli" else numerators.sum(axis=1)
    log_likelihoods = np.log(numerators) - np.log(denominators)[:, None]
    if kind == "complement":
        log_likelihoods = -log_likelihoods
    smoothed_weights = class_weights + smoothing
    log_priors = np.log(smoothed_weights) - np.log(smoothed_weights.sum())
    return labels, Model(log_likelihoods, log_priors)


def fit_gaussian(points: Points) -> tuple[list[float], np.ndarray, np.ndarray, np.ndarray]:
    """For normally distributed features: the labels in order, log P(c), and each class's means and variances."""
    labels, summaries = statistics.by_label(points.blocks)
    added_variance = LEAST_VARIANCE * points.summary.scatter.max() / points.summary.weight
    log_priors = np.log([summary.weight / points.summary.weight for summary in summaries])
    means = np.array([summary.mean for summary in summaries])
    variances = np.array([summary.scatter / summary.weight for summary in summaries]) + added_variance
    return labels, log_priors, means, variances


def _checked(kind: str, block: Block) -> Block:
    require_counts(kind, block.features)
    return block


def require_counts(kind: str, features: Features) -> None:
    values = features.data if is_sparse(features) else features
    require((values >= 0).all(), "Naive Bayes takes features as counts, so none may be negative.")
    require(kind != "bernoulli" or np.isin(values, (0, 1)).all(), "Bernoulli naive Bayes takes features of 0 or 1.")
