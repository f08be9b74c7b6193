"""k-means under `pyspark.mllib`'s names."""

from __future__ import annotations

import secrets
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

from engine.rdd.rdd import RDD
from mllib import kmeans, seeding
from mllib.blocks import Points

__all__ = ["KMeans", "KMeansModel"]


class KMeansModel:
    def __init__(self, centers: Iterable[Any]) -> None:
        self._centres = np.array([np.asarray(centre, dtype=float) for centre in centers])
        self.centers = self.clusterCenters = list(self._centres)
        self.k = len(self._centres)

    def _distances(self, point: Any) -> np.ndarray:
        return ((self._centres - np.asarray(point, dtype=float).reshape(self._centres.shape[1])) ** 2).sum(axis=1)

    def predict(self, x: Any) -> Any:
        """The number of the nearest centre, for one point or for each in an RDD."""
        return x.map(self.predict) if isinstance(x, RDD) else int(self._distances(x).argmin())

    def computeCost(self, rdd: RDD) -> float:
        """The sum of the points' squared distances from their nearest centres."""
        return float(rdd.map(self._distances).map(np.min).sum())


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
        if distanceMeasure != "euclidean":
            raise NotImplementedError(f"distanceMeasure={distanceMeasure!r} is not supported, only 'euclidean'.")
        if initializationMode not in ("k-means||", "random"):
            raise ValueError(f"initializationMode must be 'k-means||' or 'random', not {initializationMode!r}")
        if k < 1 or (initialModel and initialModel.k != k):
            raise ValueError(f"k must be at least 1, and equal to the initial model's if there is one, not {k}")
        points = Points.from_records(rdd, labelled=False)
        seed = secrets.randbits(32) if seed is None else seed % 2**64
        if initialModel:
            centres = initialModel._centres
        elif initializationMode == "random":
            centres = seeding.random_points(points, k, seed)
        else:
            centres = seeding.kmeans_parallel(points, k, seed, initializationSteps)
        for latest in islice(kmeans.rounds(points, centres, refill_empty=False), maxIterations):
            centres = latest.centres
            if latest.largest_move <= epsilon:
                break
        points.blocks.unpersist()
        return KMeansModel(centres)
