"""Gaussian mixtures."""

from __future__ import annotations

import math

import numpy as np

from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.algorithms import mixtures
from mllib.algorithms.blocks import Features
from mllib.algorithms.points import Points
from mllib.linalg.matrices import DenseMatrix, MatrixUDT
from mllib.linalg.vectors import DenseVector, Vector
from mllib.ml import attributes, inputs
from mllib.ml.base import Estimator
from mllib.ml.clustering import ClusteringSummary
from mllib.ml.predictors import Outputs, OutputType, PredictionModel
from mllib.ml.stage_params.mixtures import GaussianMixtureParams
from mllib.ml.stat import MultivariateGaussian
from mllib.ml.vector_arrays import (
    VECTOR,
)

__all__ = ["GaussianMixture", "GaussianMixtureModel", "GaussianMixtureSummary"]


class GaussianMixture(GaussianMixtureParams, Estimator["GaussianMixtureModel"]):
    """Describes the points as a mix of k Gaussians, each with its own shape, by expectation maximisation.

    >>> points = spark.createDataFrame([(Vectors.dense([x]),) for x in (1, 2, 3, 50, 54)], ["features"])
    >>> sorted(round(weight, 2) for weight in GaussianMixture(k=2, seed=1).fit(points).weights)
    [0.4, 0.6]
    """

    def _fit(self, dataset: DataFrame) -> GaussianMixtureModel:
        blocks = inputs.blocks(dataset, self.getFeaturesCol(), weight_column=self._optional(self.weightCol))
        with Points.cached(blocks) as points:
            start = mixtures.first_guess(points, self.getK(), self.getSeed() % 2**64)
            mixture, likelihoods = mixtures.fit(points, start, self.getMaxIter(), self.getTol())
        model = GaussianMixtureModel._fitted_by(self, **mixture._asdict(), numFeatures=points.dimensions)
        model._summary = GaussianMixtureSummary(model, dataset, [-math.inf, *likelihoods])
        return model


class GaussianMixtureModel(GaussianMixtureParams, PredictionModel):
    """The Gaussians that `GaussianMixture` has found. It predicts the index of the likeliest."""

    @property
    def weights(self) -> list[float]:
        """Each Gaussian's share of the points."""
        return self._learnt["weights"].tolist()

    @property
    def gaussians(self) -> list[MultivariateGaussian]:
        """Each one's `mean` and `cov`."""
        pairs = zip(self._learnt["means"], self._learnt["covariances"])
        return [MultivariateGaussian(DenseVector(mean), DenseMatrix.of(covariance)) for mean, covariance in pairs]

    @property
    def gaussiansDF(self) -> DataFrame:
        """The same, as the columns `mean` and `cov`."""
        schema = t.StructType().add("mean", VECTOR).add("cov", MatrixUDT())
        return inputs.active_session().createDataFrame(list(map(tuple, self.gaussians)), schema)

    @property
    def hasSummary(self) -> bool:
        """Whether it has a `summary`. A model that was loaded has none."""
        return self._summary is not None

    @property
    def summary(self) -> GaussianMixtureSummary:
        """How it did on the rows that it was fitted to."""
        return self._training_summary()

    def predictProbability(self, value: Vector) -> DenseVector:
        """How likely it is that each Gaussian gave this vector."""
        return self._output_for(value, "probabilityCol")

    def _output_types(self) -> dict[str, OutputType]:
        return {
            "probabilityCol": OutputType(VECTOR, attributes.vector_metadata(self.getK())),
            "predictionCol": OutputType(t.INT, attributes.scalar_metadata("nominal", num_vals=self.getK())),
        }

    def _outputs(self, points: Features) -> Outputs:
        mixture = mixtures.Mixture(*(self._learnt[name] for name in mixtures.Mixture._fields))
        memberships, _ = mixtures.Densities(mixture).memberships(points)
        return {"probabilityCol": memberships, "predictionCol": memberships.argmax(axis=0).astype(np.int32)}

    def __repr__(self) -> str:
        return self._describe(k=self.getK(), numFeatures=self.numFeatures)


class GaussianMixtureSummary(ClusteringSummary):
    """How the rows that a `GaussianMixtureModel` was fitted to are clustered."""

    probabilityCol: str

    @property
    def logLikelihood(self) -> float:
        """That of all the rows. As in Spark, it is from before the Gaussians' last move."""
        return self.objectiveHistory[-1]

    @property
    def probability(self) -> DataFrame:
        """Each row's probabilities."""
        return self.predictions.select(self.probabilityCol)
