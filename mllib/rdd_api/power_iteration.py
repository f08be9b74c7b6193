"""Power iteration clustering."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.io.filesystem import Location
from mllib.algorithms import power_iteration
from mllib.saving import Saveable

__all__ = ["PowerIterationClustering", "PowerIterationClusteringModel"]


class Assignment(NamedTuple):
    """A vertex, and its cluster."""

    id: int
    cluster: int


class PowerIterationClusteringModel(Saveable):
    """The cluster of each vertex."""

    def __init__(self, k: int, assigned: np.ndarray) -> None:
        self.k = k
        self._assigned = assigned

    def assignments(self) -> RDD:
        """An RDD of `Assignment`s."""
        return SparkContext.getOrCreate().parallelize(self._assigned.tolist()).map(Assignment._make)

    def stored(self, directory: Location) -> dict[str, Any]:
        return {"k": self.k, "assigned": self._assigned}


class PowerIterationClustering:
    """Clusters the vertices of a graph whose edges say how similar two vertices are."""

    Assignment = Assignment

    @classmethod
    def train(
        cls, rdd: RDD, k: int, maxIterations: int = 100, initMode: str = "random"
    ) -> PowerIterationClusteringModel:
        """Cluster an RDD of `(i, j, similarity)`, which has each pair once. `initMode` is "random" or "degree"."""
        require(initMode in ("random", "degree"), f"initMode must be 'random' or 'degree', not {initMode!r}.")
        return PowerIterationClusteringModel(k, np.array(power_iteration.clusters(rdd, k, maxIterations, initMode)))
