"""k-means."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.algorithms import kmeans, seeding
from mllib.algorithms.blocks import Features
from mllib.algorithms.points import Points
from mllib.ml import attributes, inputs
from mllib.ml.base import Estimator
from mllib.ml.predictors import Outputs, OutputType, PredictionModel
from mllib.ml.stage_params.clustering import KMeansParams
from mllib.ml.summaries import Summary

__all__ = ["KMeans", "KMeansModel", "KMeansSummary"]


class KMeans(KMeansParams, Estimator["KMeansModel"]):
    """Finds k centres, so that each point is near to one of them, by Lloyd's algorithm.

    >>> points = spark.createDataFrame([(Vectors.dense([x]),) for x in (1, 2, 10, 12)], ["features"])
    >>> model = KMeans(k=2, seed=1).fit(points)
    >>> sorted(centre.tolist() for centre in model.clusterCenters())
    [[1.5], [11.0]]
    """

    def _fit(self, dataset: DataFrame) -> KMeansModel:
        blocks = inputs.blocks(dataset, self.getFeaturesCol(), weight_column=self._optional(self.weightCol))
        is_cosine = self.getDistanceMeasure() == "cosine"
        if is_cosine:
            blocks = blocks.map(kmeans.normalised_block)
        seed = self.getSeed() % 2**64
        with Points.cached(blocks) as points:
            if self.getInitMode() == "random":
                start = seeding.random_points(points, self.getK(), seed)
            else:
                start = seeding.kmeans_parallel(points, self.getK(), seed, self.getInitSteps())
            rounds = kmeans.run_until_converged(points, start, self.getMaxIter(), self.getTol(), is_cosine)

        centres = rounds[-1].centres if rounds else start
        model = KMeansModel._fitted_by(self, centres=centres, numFeatures=points.dimensions)
        costs = [finished.cost_before for finished in rounds]
        if is_cosine:  # between vectors of length 1, the cosine distance is half the squared one
            costs = [cost / 2 for cost in costs]
        model._summary = KMeansSummary(model, dataset, [0.0, *costs])
        return model


class KMeansModel(KMeansParams, PredictionModel):
    """The centres that `KMeans` has found. It predicts the index of the nearest."""

    def clusterCenters(self) -> list[np.ndarray]:
        """The centres, in the order of their indices."""
        return list(self._learnt["centres"].copy())

    @property
    def hasSummary(self) -> bool:
        """Whether it has a `summary`. A model that was loaded has none."""
        return self._summary is not None

    @property
    def summary(self) -> KMeansSummary:
        """How it did on the rows that it was fitted to."""
        return self._training_summary()

    def _output_types(self) -> dict[str, OutputType]:
        metadata = attributes.scalar_metadata("nominal", num_vals=len(self._learnt["centres"]))
        return {"predictionCol": OutputType(t.INT, metadata)}

    def _outputs(self, points: Features) -> Outputs:
        if self.getDistanceMeasure() == "cosine":
            points = kmeans.on_unit_sphere(points)
        centres = self._learnt["centres"]
        score = kmeans.Centres(centres, centres.mean(axis=0)).scorer()
        return {"predictionCol": score(points).argmin(axis=0).astype(np.int32)}

    def __repr__(self) -> str:
        return self._describe(k=self.getK(), distanceMeasure=self.getDistanceMeasure(), numFeatures=self.numFeatures)


class ClusteringSummary(Summary):
    """How the rows that a model was fitted to are clustered."""

    @property
    def k(self) -> int:
        """The number of clusters that was asked for."""
        return self._model.getOrDefault("k")

    @property
    def numIter(self) -> int:
        """The number of iterations that were run."""
        return self.totalIterations

    @property
    def cluster(self) -> DataFrame:
        """Each row's cluster."""
        return self.predictions.select(self.predictionCol)

    @cached_property
    def clusterSizes(self) -> list[int]:
        """The number of rows in each cluster."""
        sizes = dict(map(tuple, self.cluster.groupBy(self.predictionCol).count().collect()))
        return [sizes.get(cluster, 0) for cluster in range(self.k)]


class KMeansSummary(ClusteringSummary):
    """How the rows that a `KMeansModel` was fitted to are clustered."""

    @property
    def trainingCost(self) -> float:
        """The sum of squared distances to the nearest centres. As in Spark, it is from before their last move."""
        return self.objectiveHistory[-1]
