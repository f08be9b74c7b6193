"""k-means."""

from __future__ import annotations

import secrets
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine.core.errors import require
from mllib.algorithms import kmeans, seeding
from mllib.algorithms.blocks import Block
from mllib.algorithms.points import Points, as_blocks
from mllib.linalg.vectors import Vector, as_vector
from mllib.rdd_api.linear_models import Predictor, fitted
from mllib.saving import Saveable

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD
    from engine.io.filesystem import Location

__all__ = [
    "KMeans",
    "KMeansModel",
    "StreamingKMeansModel",
]


class KMeansModel(Predictor, Saveable):
    def __init__(self, centers: Iterable[Any]) -> None:
        self._centres = np.array([as_vector(centre).toArray() for centre in centers])

    @property
    def clusterCenters(self) -> Any:
        return list(self._centres)

    centers = clusterCenters

    @property
    def k(self) -> int:
        return len(self._centres)

    def predict_one(self, point: Vector) -> int:
        """The number of the nearest centre."""
        self._require_size(len(point))
        return int(((self._centres - point.toArray()) ** 2).sum(axis=1).argmin())

    def _require_size(self, size: int) -> None:
        require(size == self._centres.shape[1], f"The centres have {self._centres.shape[1]} features, not {size}.")

    def computeCost(self, rdd: RDD) -> float:
        """The sum of the points' squared distances from their nearest centres."""
        return float(as_blocks(rdd).map(self._cost).sum())

    def _cost(self, block: Block) -> float:
        self._require_size(block.features.shape[0])
        chunks = kmeans.Centres(self._centres, self._centres.mean(axis=0)).nearest(block)
        return sum(distances.sum() for _, _, distances in chunks)

    def stored(self, directory: Location) -> dict[str, Any]:
        return {"centers": self._centres}

    def to_sklearn(self) -> Any:
        from sklearn.cluster import KMeans

        # Fitting the centres to themselves sets what `predict` needs privately.
        estimator = KMeans(self.k, init=self._centres, n_init=1, max_iter=1).fit(self._centres)
        return fitted(estimator, cluster_centers_=self._centres.copy())


class StreamingKMeansModel(KMeansModel):
    """Centres that follow the data, batch by batch, and forget old points."""

    def __init__(self, clusterCenters: Iterable[Any], clusterWeights: Iterable[float]) -> None:
        super().__init__(clusterCenters)
        self.clusterWeights = [float(weight) for weight in clusterWeights]

    @property
    def clusterCenters(self) -> Any:
        return self._centres

    centers = clusterCenters

    def update(self, data: RDD, decayFactor: float, timeUnit: str) -> Self:
        """Earlier weights are multiplied by `decayFactor`, once for the batch or once for each of its points."""
        require(timeUnit in ("batches", "points"), f"timeUnit must be 'batches' or 'points', not {timeUnit!r}.")
        sums, sizes = np.zeros_like(self._centres), np.zeros(self.k)
        if (points := Points.of(as_blocks(data))).summary.points:
            self._require_size(points.dimensions)
            sums, sizes, _ = kmeans.assign(points, self._centres)
        weights = sizes + np.multiply(self.clusterWeights, decayFactor ** (sizes.sum() if timeUnit == "points" else 1))
        centres = self._centres + (sums - sizes[:, None] * self._centres) / np.maximum(weights, 1e-16)[:, None]
        if weights.min() < 1e-8 * weights.max():  # a dying cluster takes half of the largest
            pair, largest = [weights.argmax(), weights.argmin()], centres[weights.argmax()]
            weights[pair] = weights[pair].mean()
            centres[pair] = largest + np.outer([1e-14, -1e-14], np.maximum(np.abs(largest), 1))
        self._centres, self.clusterWeights = centres, weights.tolist()
        return self

    def stored(self, directory: Location) -> dict[str, Any]:
        return {"clusterCenters": self._centres, "clusterWeights": self.clusterWeights}


class KMeans:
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
        """Cluster an RDD of vectors, until no centre moves further than `epsilon`."""
        require(distanceMeasure in ("euclidean", "cosine"), "distanceMeasure must be 'euclidean' or 'cosine'.")
        require(initializationMode in ("k-means||", "random"), "initializationMode must be 'k-means||' or 'random'.")
        require(k > 0 and maxIterations >= 0, "k must be above 0, and maxIterations must not be negative.")
        require(not initialModel or initialModel.k == k, f"The initial model does not have k = {k} centres.")
        blocks, on_sphere = as_blocks(rdd), distanceMeasure == "cosine"
        seed = secrets.randbits(32) if seed is None else seed % 2**64
        with Points.cached(blocks.map(kmeans.directions) if on_sphere else blocks) as points:
            if initialModel:
                initialModel._require_size(points.dimensions)
                centres = kmeans.on_unit_sphere(initialModel._centres.T).T if on_sphere else initialModel._centres
            elif initializationMode == "random":
                centres = seeding.random_points(points, k, seed)
            else:
                centres = seeding.kmeans_parallel(points, k, seed, initializationSteps)
            done = kmeans.settled(points, centres, maxIterations, epsilon, on_sphere)
        return KMeansModel(done[-1].centres if done else centres)
