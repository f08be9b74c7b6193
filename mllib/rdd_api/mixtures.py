"""Gaussian mixtures."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.io.filesystem import Location
from mllib.algorithms import mixtures
from mllib.algorithms.blocks import stacked
from mllib.algorithms.points import Points
from mllib.linalg.matrices import DenseMatrix, Matrix
from mllib.linalg.vectors import DenseVector, Vector, VectorLike, as_vector
from mllib.rdd_api.models import Predictor, numpy_seed
from mllib.saving import Saveable

__all__ = ["GaussianMixture", "GaussianMixtureModel", "MultivariateGaussian"]


class MultivariateGaussian(NamedTuple):
    """A normal distribution of vectors: its mean, and its covariances."""

    mu: Vector
    sigma: Matrix


class GaussianMixtureModel(Predictor, Saveable):
    """Some Gaussians, with their `weights`. `predict` gives the number of the one that is likeliest to give a point."""

    def __init__(self, weights: np.ndarray, means: np.ndarray, covariances: np.ndarray) -> None:
        self._mixture = mixtures.Mixture(weights, means, covariances)
        self._densities = mixtures.Densities(self._mixture)
        self.weights = weights
        self.k = len(weights)
        self.gaussians = [
            MultivariateGaussian(DenseVector(mu), DenseMatrix.of(sigma)) for mu, sigma in zip(means, covariances)
        ]

    def predictSoft(self, x: RDD | VectorLike) -> RDD | np.ndarray:
        """How likely it is that each Gaussian gave a point or, for an RDD of points, an RDD of those."""
        if isinstance(x, RDD):
            return x.map(self.predictSoft)
        return self._memberships(as_vector(x))

    def _memberships(self, point: Vector) -> np.ndarray:
        return self._densities.memberships(stacked([point]))[0][:, 0]

    def predict_one(self, point: Vector) -> int:
        return int(self._memberships(point).argmax())

    def stored(self, directory: Location) -> dict[str, Any]:
        return self._mixture._asdict()


class GaussianMixture:
    """Describes points as a mix of Gaussians, by expectation maximisation."""

    @classmethod
    def train(
        cls,
        rdd: RDD,
        k: int,
        convergenceTol: float = 1e-3,
        maxIterations: int = 100,
        seed: int | None = None,
        initialModel: GaussianMixtureModel | None = None,
    ) -> GaussianMixtureModel:
        """Fit k Gaussians to an RDD of vectors, until the log-likelihood rises by no more than `convergenceTol`."""
        require(
            k > 0 and (not initialModel or initialModel.k == k), "k must be above 0, and that of any initial model."
        )
        with Points.from_records(rdd) as points:
            start = initialModel._mixture if initialModel else mixtures.first_guess(points, k, numpy_seed(seed))
            mixture, _ = mixtures.fit(points, start, maxIterations, convergenceTol)
        return GaussianMixtureModel(*mixture)
