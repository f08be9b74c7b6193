"""Fitting a generalised linear model by iteratively reweighted least squares.

Near the current fit, the model is a weighted linear regression on a *working label*. Each round is one job, in which
the executors total that regression's normal equations. The driver solves them.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.core.errors import require
from mllib.algorithms.blocks import Block, dense
from mllib.algorithms.families import Family, Link
from mllib.algorithms.points import Points

MOST_FEATURES = 4096  # the equations have the square of their number


class Model(NamedTuple):
    """A block has its offsets as its labels' second row."""

    family: Family
    link: Link
    coefficients: np.ndarray
    intercept: float

    def means(self, block: Block) -> np.ndarray:
        linear = self.coefficients @ block.features + self.intercept + block.targets()[1]
        return self.family.possible(self.link.mean(linear))


class Fit(NamedTuple):
    model: Model
    rounds: int
    unit_variances: np.ndarray  # of the coefficients and then any intercept, for a dispersion of 1


def fit(
    points: Points, family: Family, link: Link, has_intercept: bool, penalty: float, most_rounds: int, tolerance: float
) -> Fit:
    require(points.dimensions <= MOST_FEATURES, f"A generalised linear model takes at most {MOST_FEATURES} features.")
    centre = points.summary.mean * has_intercept  # so that features far from zero stay precise
    size = points.dimensions + has_intercept
    model = Model(family, link, np.zeros(points.dimensions), 0.0)
    is_exact = family.name == "gaussian" and link.power == 1  # it is then linear regression, which takes one round
    penalties = penalty * (_units_of_penalty(points) if penalty and is_exact else np.ones(points.dimensions))
    rounds = 0
    while True:
        products, targets = points.total(partial(_normal_equations, model, centre, rounds == 0))
        require(np.isfinite(targets).all(), "The fit has diverged. Try another link, or a regParam.")
        products[:-1, :-1] += np.diag(penalties * products[-1, -1])
        scales = np.sqrt(products.diagonal()[:size])
        scales[scales == 0] = 1
        inverse = np.linalg.pinv(products[:size, :size] / np.outer(scales, scales), hermitian=True)
        uncentring = np.eye(points.dimensions + 1)[:, :size] / scales
        uncentring[-1, : points.dimensions] = -centre / scales[: points.dimensions]
        found = uncentring @ inverse @ (targets[:size] / scales)
        change = np.abs(found - np.append(model.coefficients, model.intercept)).max()
        model = Model(family, link, found[:-1], float(found[-1]))
        if is_exact or rounds >= most_rounds or (rounds and change < tolerance):
            return Fit(model, max(1, rounds), (uncentring @ inverse @ uncentring.T).diagonal()[:size].copy())
        rounds += 1


def _units_of_penalty(points: Points) -> np.ndarray:
    """As in `LinearRegression`, the penalty is on the coefficients of standardised features and labels."""
    labels = Points.of(
        points.blocks.map(lambda block: block._replace(features=-np.diff(block.targets(), axis=0)))
    ).summary
    deviation = np.sqrt(labels.scatter[0] / labels.weight) or 1
    return points.summary.scatter / points.summary.weight / deviation


def _normal_equations(
    model: Model, centre: np.ndarray, is_first: bool, blocks: Iterable[Block]
) -> tuple[np.ndarray, np.ndarray]:
    """The last feature is the intercept's, which is always 1."""
    family, link = model.family, model.link
    products, targets = np.zeros((len(centre) + 1,) * 2), np.zeros(len(centre) + 1)
    for block in blocks:
        (labels, offsets), weights = block.targets(), block.point_weights()
        means = family.first_means(labels, weights) if is_first else model.means(block)
        working_labels = link.of(means) - offsets
        if not is_first:
            working_labels += (labels - means) * link.slope(means)
            weights = weights / (link.slope(means) ** 2 * family.variance(means))
        for points, span in block.chunks(len(centre)):
            design = np.vstack([dense(points) - centre[:, None], np.ones(points.shape[1])])
            products += (design * weights[span]) @ design.T
            targets += design @ (weights[span] * working_labels[span])
    return products, targets


def deviance_and_pearson(points: Points, model: Model) -> list[float]:
    """One job: the deviance, and Pearson's χ²."""

    def totals(blocks: Iterable[Block]) -> tuple[float, float]:
        deviance = pearson = 0.0
        for block in blocks:
            labels, means, weights = block.targets()[0], model.means(block), block.point_weights()
            deviance += weights @ model.family.deviances(labels, means)
            pearson += weights @ ((labels - means) ** 2 / model.family.variance(means))
        return float(deviance), float(pearson)

    return points.total(totals)


def log_likelihood(points: Points, model: Model, dispersion: float) -> float:
    def of_block(block: Block) -> float:
        labels, weights = block.targets()[0], block.point_weights()
        return model.family.log_likelihoods(labels, model.means(block), weights, dispersion).sum()

    return float(points.blocks.map(of_block).sum())


def null_deviance(points: Points, model: Model, has_intercept: bool) -> float:
    """That of the best model with no features."""
    bare = Points.of(points.blocks.map(lambda block: block._replace(features=np.zeros((1, block.size)))))
    null_model = model._replace(coefficients=np.zeros(1), intercept=0.0)
    if has_intercept:
        null_model = fit(bare, model.family, model.link, True, 0, 25, 1e-8).model
    return deviance_and_pearson(bare, null_model)[0]
