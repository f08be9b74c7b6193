"""Bisecting k-means."""

from __future__ import annotations

from typing import Any

import numpy as np

from engine.api.rdd.rdd import RDD
from engine.io.filesystem import Location
from mllib.algorithms import bisecting
from mllib.algorithms.blocks import stacked
from mllib.algorithms.points import Points, as_blocks
from mllib.linalg.vectors import Vector, VectorLike, as_vector
from mllib.rdd_api.models import Predictor, numpy_seed
from mllib.saving import Saveable

__all__ = ["BisectingKMeans", "BisectingKMeansModel"]


class BisectingKMeansModel(Predictor, Saveable):
    """A tree of splits. `predict` gives the number of the leaf that a point goes to."""

    def __init__(self, centres: np.ndarray, first_halves: np.ndarray) -> None:
        self._tree = bisecting.Tree(centres, first_halves)
        self.clusterCenters = list(centres[self._tree.leaves()])
        self.k = len(self.clusterCenters)

    def predict_one(self, point: Vector) -> int:
        return int(self._tree.cluster_of(stacked([point]))[0])

    def computeCost(self, x: RDD | VectorLike) -> float:
        """The squared distance of a point from its centre, or the sum of those of an RDD of points."""
        if isinstance(x, RDD):
            return bisecting.cost(Points.of(as_blocks(x)), self._tree)
        return float(as_vector(x).squared_distance(self.clusterCenters[self.predict_one(as_vector(x))]))

    def stored(self, directory: Location) -> dict[str, Any]:
        return self._tree._asdict()


class BisectingKMeans:
    """Starts with one cluster, and splits the largest in two by k-means until there are k."""

    @classmethod
    def train(
        cls, rdd: RDD, k: int = 4, maxIterations: int = 20, minDivisibleClusterSize: float = 1.0, seed: int = 0
    ) -> BisectingKMeansModel:
        """Cluster an RDD of vectors. A `minDivisibleClusterSize` under 1 is a share of the points."""
        with Points.from_records(rdd) as points:
            return BisectingKMeansModel(
                *bisecting.fit(points, k, maxIterations, minDivisibleClusterSize, numpy_seed(seed))
            )
