"""Naive Bayes."""

from __future__ import annotations

import numpy as np

from engine.sql.dataframe import DataFrame
from mllib.algorithms import naive_bayes
from mllib.algorithms.blocks import Features, dense, squared_lengths
from mllib.linalg.matrices import DenseMatrix
from mllib.linalg.vectors import DenseVector, Vector
from mllib.ml import inputs
from mllib.ml.base import Estimator
from mllib.ml.predictors import Outputs, PredictionModel, classify, count_classes, softmax
from mllib.ml.stage_params.bayes import NaiveBayesParams

__all__ = ["NaiveBayes", "NaiveBayesModel"]


class NaiveBayes(NaiveBayesParams, Estimator["NaiveBayesModel"]):
    """A classifier that takes the features to be independent within each class.

    As in Spark, it predicts a label's position among the labels that it was fitted to, so none should be skipped.

    >>> rows = [(Vectors.dense(4, 0), 0), (Vectors.dense(3, 1), 0), (Vectors.dense(0, 5), 1)]
    >>> word_counts = spark.createDataFrame(rows, ["features", "label"])
    >>> NaiveBayes().fit(word_counts).predict(Vectors.dense(1, 6))
    1.0
    """

    def _fit(self, dataset: DataFrame) -> NaiveBayesModel:
        with inputs.training_points(dataset, self, "classes") as points:
            count_classes(points, dataset, self.getLabelCol())  # only to check the labels
            if self.getModelType() == "gaussian":
                _, pi, theta, sigma = naive_bayes.fit_gaussian(points)
            else:
                _, (theta, pi) = naive_bayes.fit(points, self.getSmoothing(), self.getModelType())
                sigma = np.empty((0, 0))
        return NaiveBayesModel._fitted_by(
            self, pi=pi, theta=theta, sigma=sigma, numClasses=len(pi), numFeatures=theta.shape[1]
        )


def _row_major(table: np.ndarray) -> DenseMatrix:
    rows, columns = table.shape
    return DenseMatrix(rows, columns, table.ravel(), isTransposed=table.size > 0)


class NaiveBayesModel(NaiveBayesParams, PredictionModel):
    """What `NaiveBayes` has learnt. Its matrices have a row for each class and a column for each feature."""

    @property
    def pi(self) -> DenseVector:
        """The logarithm of each class's prior probability."""
        return DenseVector(self._learnt["pi"])

    @property
    def theta(self) -> DenseMatrix:
        """The logarithms of the features' probabilities or, for the gaussian type, their means."""
        return _row_major(self._learnt["theta"])

    @property
    def sigma(self) -> DenseMatrix:
        """The features' variances for the gaussian type, and otherwise an empty matrix."""
        return _row_major(self._learnt["sigma"])

    @property
    def numClasses(self) -> int:
        """The number of classes."""
        return self._learnt["numClasses"]

    def predictRaw(self, value: Vector) -> DenseVector:
        """Each class's score for one vector."""
        return self._output_for(value, "rawPredictionCol")

    def predictProbability(self, value: Vector) -> DenseVector:
        """Each class's probability for one vector."""
        return self._output_for(value, "probabilityCol")

    def _outputs(self, points: Features) -> Outputs:
        is_gaussian = self.getModelType() == "gaussian"
        scores = self._gaussian_scores(points) if is_gaussian else self._count_scores(points)
        return classify(scores, softmax(scores), self._optional(self.thresholds))

    def _gaussian_scores(self, points: Features) -> np.ndarray:
        means, variances = self._learnt["theta"], self._learnt["sigma"]
        table = dense(points)
        distances = [
            squared_lengths((table - mean[:, None]) / np.sqrt(variance)[:, None])
            for mean, variance in zip(means, variances)
        ]
        return self._learnt["pi"][:, None] - (np.array(distances) + np.log(variances).sum(axis=1, keepdims=True)) / 2

    def _count_scores(self, points: Features) -> np.ndarray:
        model_type = self.getModelType()
        naive_bayes.require_counts(model_type, points)
        pi = self._learnt["pi"]
        # Without smoothing, a logarithm may be infinite. It is made finite so that 0 times it is 0.
        theta = np.nan_to_num(self._learnt["theta"], neginf=-1e200, posinf=1e200)
        if model_type == "bernoulli":
            log_absent = np.log(np.maximum(-np.expm1(theta), np.finfo(float).tiny))
            return (theta - log_absent) @ points + (pi + log_absent.sum(axis=1))[:, None]
        scores = theta @ points
        if model_type == "complement":
            return scores - np.logaddexp.reduce(scores)
        return scores + pi[:, None]

    def __repr__(self) -> str:
        return self._describe(modelType=self.getModelType(), numClasses=self.numClasses, numFeatures=self.numFeatures)
