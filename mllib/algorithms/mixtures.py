"""A mixture of Gaussians by expectation maximisation, which raises the likelihood  Σ log Σₖ πₖ N(x; μₖ, Σₖ).

Each round is one job:

1. The executors share each point among the Gaussians, by how likely each makes it, and total each one's moments.
2. The driver gives each Gaussian the weight, the mean and the covariance of its share.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from mllib.algorithms import seeding
from mllib.algorithms.blocks import Block, Features, dense
from mllib.algorithms.points import Points

_RELATIVE_RIDGE = 1e-9  # of each feature's variance. It keeps a Gaussian that has closed in on a line from collapsing
_NO_WEIGHT = 1e-300


class Mixture(NamedTuple):
    weights: np.ndarray
    means: np.ndarray  # a row for each Gaussian
    covariances: np.ndarray


class Densities:
    """A direction in which a Gaussian has no spread at all is left out, as a constant feature's is."""

    def __init__(self, mixture: Mixture) -> None:
        self._means = mixture.means
        scales = np.sqrt(np.einsum("kii->ki", mixture.covariances))
        scales[scales == 0] = 1
        spreads, directions = np.linalg.eigh(mixture.covariances / scales[:, :, None] / scales[:, None, :])
        is_kept = spreads > np.finfo(float).eps * spreads.shape[1] * spreads.max(axis=1, keepdims=True)
        spreads = np.where(is_kept, spreads, 1)
        self._whitenings = directions.transpose(0, 2, 1) * (is_kept / np.sqrt(spreads))[:, :, None] / scales[:, None, :]
        log_volumes = np.log(2 * np.pi * spreads, out=np.zeros_like(spreads), where=is_kept).sum(axis=1) / 2
        self._constants = np.log(mixture.weights + _NO_WEIGHT) - log_volumes - np.log(scales).sum(axis=1)

    def memberships(self, points: Features) -> tuple[np.ndarray, np.ndarray]:
        """Each Gaussian's share of each point, with a row for each Gaussian, and each point's log-likelihood."""
        points = dense(points)
        logs = np.empty((len(self._means), points.shape[1]))
        for gaussian, (mean, whitening) in enumerate(zip(self._means, self._whitenings)):
            whitened = whitening @ (points - mean[:, None])
            logs[gaussian] = self._constants[gaussian] - np.einsum("ij,ij->j", whitened, whitened) / 2
        highest = logs.max(axis=0)
        odds = np.exp(logs - highest)
        totals = odds.sum(axis=0)
        return odds / totals, highest + np.log(totals)


def first_guess(points: Points, k: int, seed: int) -> Mixture:
    """The means are spread out as k-means' first centres are, and each has the whole data's variances."""
    means = np.resize(seeding.kmeans_parallel(points, k, seed, steps=2), (k, points.dimensions))
    return Mixture(np.full(k, 1 / k), means, np.tile(np.diag(points.summary.variance), (k, 1, 1)))


def fit(points: Points, mixture: Mixture, most_rounds: int, tolerance: float) -> tuple[Mixture, list[float]]:
    """It also gives the log-likelihood that each round started from."""
    history: list[float] = []
    ridge = np.diag(_RELATIVE_RIDGE * points.summary.variance)
    for _ in range(most_rounds):
        shares, sums, products, likelihood = points.total(partial(_moments, Densities(mixture), mixture.means))
        shares = shares + _NO_WEIGHT
        moves = sums / shares[:, None]
        covariances = products / shares[:, None, None] - moves[:, :, None] * moves[:, None, :]
        mixture = Mixture(shares / shares.sum(), mixture.means + moves, covariances + ridge)
        history.append(float(likelihood))
        if len(history) > 1 and abs(history[-1] - history[-2]) <= tolerance:
            break
    return mixture, history


def _moments(
    densities: Densities, means: np.ndarray, blocks: Iterable[Block]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """On an executor. They are about the old means, so that data far from zero stays precise."""
    k, dimensions = means.shape
    shares, sums, products = np.zeros(k), np.zeros((k, dimensions)), np.zeros((k, dimensions, dimensions))
    likelihood = 0.0
    for block in blocks:
        weights = block.point_weights()
        for chunk, span in block.chunks(k):
            points = dense(chunk)
            memberships, likelihoods = densities.memberships(points)
            memberships *= weights[span]
            likelihood += likelihoods @ weights[span]
            shares += memberships.sum(axis=1)
            for gaussian, membership in enumerate(memberships):
                offsets = points - means[gaussian][:, None]
                sums[gaussian] += offsets @ membership
                products[gaussian] += (offsets * membership) @ offsets.T
    return shares, sums, products, likelihood
