"""k-means."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.algorithms import kmeans, seeding
from mllib.algorithms.blocks import Features
from mllib.algorithms.points import Points
from mllib.ml import attributes, columns
from mllib.ml.base import Estimator, Summarised, learnt
from mllib.ml.predictors import Outputs, Predicting, PredictionModel
from mllib.ml.settings import choice, number, tuning, whole
from mllib.ml.shared import HasMaxBlockSizeInMB, HasSeed, HasWeightCol
from mllib.ml.summaries import Summary

__all__ = ["KMeans", "KMeansModel", "KMeansSummary"]


class _Clustering(Predicting, HasSeed, HasWeightCol, HasMaxBlockSizeInMB):
    k = whole("the number of clusters", 2, 2)
    maxIter = whole("the most rounds", 20, 0)
    tol = number("it stops once no centre moves further than this", 1e-4, 0)
    initMode = choice("how the first centres are chosen", "k-means||", "random")
    initSteps = whole("the passes of k-means||", 2, 1)
    distanceMeasure = choice("the distance", "euclidean", "cosine")
    solver, intermediateStorageLevel = tuning("auto"), tuning("MEMORY_AND_DISK")


class KMeans(_Clustering, Estimator):
    def _fit(self, dataset: DataFrame) -> KMeansModel:
        given = self._given
        blocks = columns.blocks(dataset, given.featuresCol, weight=given.weightCol)
        on_sphere, seed = given.distanceMeasure == "cosine", given.seed % 2**64
        with Points.cached(blocks.map(kmeans.directions) if on_sphere else blocks) as points:
            if given.initMode == "random":
                start = seeding.random_points(points, given.k, seed)
            else:
                start = seeding.kmeans_parallel(points, given.k, seed, given.initSteps)
            done = kmeans.settled(points, start, given.maxIter, given.tol, on_sphere)
        model = KMeansModel._from(self, centres=done[-1].centres if done else start, numFeatures=points.dimensions)
        model._summary = KMeansSummary(model, dataset, [0.0, *(it.cost_before / (1 + on_sphere) for it in done)])
        return model


class KMeansModel(_Clustering, PredictionModel, Summarised):
    _centres, _shown = learnt("centres"), "k distanceMeasure numFeatures"

    def clusterCenters(self) -> list[np.ndarray]:
        return list(self._centres.copy())

    def _fields(self) -> dict[str, tuple[t.DataType, attributes.Metadata]]:
        return {"predictionCol": (t.INT, attributes.scalar("nominal", num_vals=len(self._centres)))}

    def _outputs(self, points: Features) -> Outputs:
        points = kmeans.on_unit_sphere(points) if self._given.distanceMeasure == "cosine" else points
        scores = kmeans.Centres(self._centres, self._centres.mean(axis=0)).scorer()(points)
        return {"predictionCol": scores.argmin(axis=0).astype(np.int32)}


class KMeansSummary(Summary):
    k = property(lambda summary: summary._given.k)
    numIter = property(lambda summary: summary.totalIterations)
    trainingCost = property(
        lambda summary: summary.objectiveHistory[-1], doc="As in Spark, before the last round's move."
    )

    @property
    def cluster(self) -> DataFrame:
        return self.predictions.select(self._given.predictionCol)

    @cached_property
    def clusterSizes(self) -> list[int]:
        sizes = dict(map(tuple, self.cluster.groupBy(self._given.predictionCol).count().collect()))
        return [sizes.get(number, 0) for number in range(self.k)]
