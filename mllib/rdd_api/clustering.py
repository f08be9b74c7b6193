"""k-means."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine.core.errors import require
from mllib.algorithms import kmeans, seeding
from mllib.algorithms.blocks import Block
from mllib.algorithms.points import Points, as_blocks
from mllib.linalg.vectors import Vector, VectorLike, as_vector
from mllib.rdd_api.models import Predictor, as_fitted, numpy_seed
from mllib.saving import Saveable

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from engine.api.rdd.rdd import RDD
    from engine.io.filesystem import Location

__all__ = [
    "KMeans",
    "KMeansModel",
    "StreamingKMeansModel",
]

DYING_SHARE = 1e-8  # a streaming cluster is dying when its weight is below this share of the heaviest's
SPLIT_OFFSET = 1e-14  # how far apart the halves of a split cluster start, relative to their position


class KMeansModel(Predictor, Saveable):
    """The centres of some clusters. `predict` gives the number of the centre that is nearest to a point."""

    def __init__(self, centers: Iterable[VectorLike]) -> None:
        self._centres = np.array([as_vector(centre).toArray() for centre in centers])

    @property
    def clusterCenters(self) -> list[np.ndarray] | np.ndarray:
        """The centres, as a list of arrays."""
        return list(self._centres)

    @property
    def centers(self) -> list[np.ndarray] | np.ndarray:
        """The same as `clusterCenters`."""
        return self.clusterCenters

    @property
    def k(self) -> int:
        """The number of clusters."""
        return len(self._centres)

    def predict_one(self, point: Vector) -> int:
        """The number of the nearest centre."""
        self._require_size(len(point))
        squared_distances = ((self._centres - point.toArray()) ** 2).sum(axis=1)
        return int(squared_distances.argmin())

    def _require_size(self, size: int) -> None:
        require(size == self._centres.shape[1], f"The centres have {self._centres.shape[1]} features, not {size}.")

    def computeCost(self, rdd: RDD) -> float:
        """The sum of the points' squared distances from their nearest centres."""
        return float(as_blocks(rdd).map(self._cost).sum())

    def _cost(self, block: Block) -> float:
        self._require_size(block.features.shape[0])
        centres = kmeans.Centres(self._centres, origin=self._centres.mean(axis=0))
        return sum(distances.sum() for _, _, distances in centres.nearest(block))

    def stored(self, directory: Location) -> dict[str, Any]:
        return {"centers": self._centres}

    def to_sklearn(self) -> BaseEstimator:
        """A fitted scikit-learn `KMeans` with the same centres."""
        from sklearn.cluster import KMeans  # slow to import

        # Fitting the centres to themselves sets the private attributes that its `predict` needs.
        estimator = KMeans(self.k, init=self._centres, n_init=1, max_iter=1).fit(self._centres)
        return as_fitted(estimator, cluster_centers_=self._centres.copy())


class StreamingKMeansModel(KMeansModel):
    """Centres that follow the data batch by batch, and gradually forget old points."""

    def __init__(self, clusterCenters: Iterable[VectorLike], clusterWeights: Iterable[float]) -> None:
        super().__init__(clusterCenters)
        self.clusterWeights = [float(weight) for weight in clusterWeights]

    @property
    def clusterCenters(self) -> np.ndarray:
        """The centres, as one array with a row for each."""
        return self._centres

    def update(self, data: RDD, decayFactor: float, timeUnit: str) -> Self:
        """Move each centre to the weighted mean of itself and its new points.

        The old weights are first multiplied by `decayFactor`: once if `timeUnit` is "batches", or once for each new
        point if it is "points".
        """
        require(timeUnit in ("batches", "points"), f"timeUnit must be 'batches' or 'points', not {timeUnit!r}.")
        points = Points.of(as_blocks(data))
        if points.summary.points:
            self._require_size(points.dimensions)
            sums, sizes, _ = kmeans.assign(points, self._centres)
        else:
            sums = np.zeros_like(self._centres)
            sizes = np.zeros(self.k)
        decay = decayFactor ** sizes.sum() if timeUnit == "points" else decayFactor
        weights = sizes + np.multiply(self.clusterWeights, decay)
        moves = (sums - sizes[:, None] * self._centres) / np.maximum(weights, 1e-16)[:, None]
        centres = self._centres + moves
        if weights.min() < DYING_SHARE * weights.max():
            _split_heaviest(centres, weights)
        self._centres = centres
        self.clusterWeights = weights.tolist()
        return self

    def stored(self, directory: Location) -> dict[str, Any]:
        return {"clusterCenters": self._centres, "clusterWeights": self.clusterWeights}


def _split_heaviest(centres: np.ndarray, weights: np.ndarray) -> None:
    """Replace the lightest cluster with one half of the heaviest."""
    heaviest = weights.argmax()
    lightest = weights.argmin()
    weights[heaviest] = weights[lightest] = (weights[heaviest] + weights[lightest]) / 2
    offset = SPLIT_OFFSET * np.maximum(np.abs(centres[heaviest]), 1)
    centres[lightest] = centres[heaviest] - offset
    centres[heaviest] += offset


class KMeans:
    """k-means clustering, which looks for the k centres with the least sum of squared distances to the points."""

    @classmethod
    def train(
        cls,
        rdd: RDD,
        k: int,
        maxIterations: int = 100,
        initializationMode: str = "k-means||",
        seed: int | None = None,
        initializationSteps: int = 2,
        epsilon: float = 1e-4,
        initialModel: KMeansModel | None = None,
        distanceMeasure: str = "euclidean",
    ) -> KMeansModel:
        """Cluster an RDD of vectors, for `maxIterations` rounds or until no centre moves further than `epsilon`.

        `initializationMode` is "k-means||" or "random", and `distanceMeasure` is "euclidean" or "cosine".

        >>> ages = sc.parallelize([[4], [6], [8], [70], [74]])
        >>> model = KMeans.train(ages, k=2, seed=1)
        >>> sorted(centre.tolist() for centre in model.clusterCenters)
        [[6.0], [72.0]]
        >>> model.predict([10]) == model.predict([4])
        True
        """
        require(distanceMeasure in ("euclidean", "cosine"), "distanceMeasure must be 'euclidean' or 'cosine'.")
        require(initializationMode in ("k-means||", "random"), "initializationMode must be 'k-means||' or 'random'.")
        require(k > 0 and maxIterations >= 0, "k must be above 0, and maxIterations must not be negative.")
        require(not initialModel or initialModel.k == k, f"The initial model does not have k = {k} centres.")
        blocks = as_blocks(rdd)
        on_sphere = distanceMeasure == "cosine"
        seed = numpy_seed(seed)
        with Points.cached(blocks.map(kmeans.normalised_block) if on_sphere else blocks) as points:
            if initialModel:
                initialModel._require_size(points.dimensions)
                start = kmeans.on_unit_sphere(initialModel._centres.T).T if on_sphere else initialModel._centres
            elif initializationMode == "random":
                start = seeding.random_points(points, k, seed)
            else:
                start = seeding.kmeans_parallel(points, k, seed, initializationSteps)
            rounds = kmeans.run_until_converged(points, start, maxIterations, epsilon, on_sphere)
        return KMeansModel(rounds[-1].centres if rounds else start)
