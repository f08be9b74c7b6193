"""Power iteration clustering."""

from __future__ import annotations

from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.expressions import building as b
from mllib.algorithms import power_iteration
from mllib.ml import inputs
from mllib.ml.stage_params.power_iteration import PowerIterationClusteringParams

__all__ = ["PowerIterationClustering"]


class PowerIterationClustering(PowerIterationClusteringParams):
    """Clusters the vertices of a graph whose edges say how similar two vertices are."""

    def assignClusters(self, dataset: DataFrame) -> DataFrame:
        """From a row for each edge, in either direction, a row for each vertex: its `id` and its `cluster`."""
        names = self.getSrcCol(), self.getDstCol()
        ends = [inputs.typed_column(dataset, name, t.IntegralType, "whole numbers") for name in names]
        weight_column = self._optional(self.weightCol)
        weights = inputs.number_column(dataset, weight_column) if weight_column else b.literal(1.0)
        edges = inputs.select(dataset, *ends, weights).rdd
        found = power_iteration.clusters(edges, self.getK(), self.getMaxIter(), self.getInitMode())
        return dataset.sparkSession.createDataFrame(found, "id long not null, cluster int not null")
