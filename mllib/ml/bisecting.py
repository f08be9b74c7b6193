"""Bisecting k-means."""

from __future__ import annotations

import numpy as np

from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.algorithms import bisecting, kmeans
from mllib.algorithms.blocks import Features
from mllib.algorithms.points import Points
from mllib.ml import attributes, inputs
from mllib.ml.base import Estimator
from mllib.ml.clustering import ClusteringSummary
from mllib.ml.predictors import Outputs, OutputType, PredictionModel
from mllib.ml.stage_params.bisecting import BisectingKMeansParams

__all__ = ["BisectingKMeans", "BisectingKMeansModel", "BisectingKMeansSummary"]


def _points(stage: BisectingKMeansParams, dataset: DataFrame, weight_column: str | None) -> Points:
    blocks = inputs.blocks(dataset, stage.getFeaturesCol(), weight_column=weight_column)
    return Points.cached(blocks.map(kmeans.normalised_block) if stage.getDistanceMeasure() == "cosine" else blocks)


class BisectingKMeans(BisectingKMeansParams, Estimator["BisectingKMeansModel"]):
    """Starts with one cluster, and splits the largest in two by k-means until there are k."""

    def _fit(self, dataset: DataFrame) -> BisectingKMeansModel:
        is_cosine = self.getDistanceMeasure() == "cosine"
        least_size, seed = self.getMinDivisibleClusterSize(), self.getSeed() % 2**64
        with _points(self, dataset, self._optional(self.weightCol)) as points:
            tree = bisecting.fit(points, self.getK(), self.getMaxIter(), least_size, seed, is_cosine)
            model = BisectingKMeansModel._fitted_by(self, **tree._asdict(), numFeatures=points.dimensions)
            model._summary = BisectingKMeansSummary(model, dataset, [model._cost(points)])
        return model


class BisectingKMeansModel(BisectingKMeansParams, PredictionModel):
    """The tree of splits that `BisectingKMeans` has made. It predicts the index of the leaf that a point goes to."""

    @property
    def _tree(self) -> bisecting.Tree:
        return bisecting.Tree(self._learnt["centres"], self._learnt["first_halves"])

    def clusterCenters(self) -> list[np.ndarray]:
        """The centres, in the order of their indices."""
        return list(self._tree.centres[self._tree.leaves()])

    def computeCost(self, dataset: DataFrame) -> float:
        """The sum of the rows' squared distances, or cosine distances, from their centres."""
        with _points(self, dataset, None) as points:
            return self._cost(points)

    @property
    def hasSummary(self) -> bool:
        """Whether it has a `summary`. A model that was loaded has none."""
        return self._summary is not None

    @property
    def summary(self) -> BisectingKMeansSummary:
        """How it did on the rows that it was fitted to."""
        return self._training_summary()

    def _cost(self, points: Points) -> float:
        squared = bisecting.cost(points, self._tree)
        return squared / 2 if self.getDistanceMeasure() == "cosine" else squared

    def _output_types(self) -> dict[str, OutputType]:
        metadata = attributes.scalar_metadata("nominal", num_vals=len(self._tree.leaves()))
        return {"predictionCol": OutputType(t.INT, metadata)}

    def _outputs(self, points: Features) -> Outputs:
        if self.getDistanceMeasure() == "cosine":
            points = kmeans.on_unit_sphere(points)
        return {"predictionCol": self._tree.cluster_of(points)}

    def __repr__(self) -> str:
        return self._describe(k=self.getK(), distanceMeasure=self.getDistanceMeasure(), numFeatures=self.numFeatures)


class BisectingKMeansSummary(ClusteringSummary):
    """How the rows that a `BisectingKMeansModel` was fitted to are clustered."""

    @property
    def numIter(self) -> int:
        """As in Spark, the most iterations that a split was allowed."""
        return self._model.getMaxIter()

    @property
    def trainingCost(self) -> float:
        """The sum of squared distances to the centres."""
        return self.objectiveHistory[-1]
