"""Naive Bayes."""

from __future__ import annotations

import numpy as np

from engine.sql.dataframe import DataFrame
from mllib.algorithms import naive_bayes
from mllib.algorithms.blocks import Features, dense, squared_lengths
from mllib.linalg.matrices import DenseMatrix
from mllib.linalg.vectors import DenseVector
from mllib.ml import columns
from mllib.ml.base import Estimator, learnt
from mllib.ml.predictors import Outputs, Probabilistic, ProbabilisticModel, count_classes
from mllib.ml.settings import choice, number

__all__ = ["NaiveBayes", "NaiveBayesModel"]


class _Bayes(Probabilistic):
    smoothing = number("what is added to every count", 1.0, 0)
    modelType = choice("what the features are taken to be", "multinomial", "bernoulli", "complement", "gaussian")


class NaiveBayes(_Bayes, Estimator):
    """As in Spark, it predicts a label's place among those that it was fitted to, so none should be skipped."""

    def _fit(self, dataset: DataFrame) -> NaiveBayesModel:
        with columns.training_points(dataset, given := self._given, "classes") as points:
            count_classes(points, dataset, given.labelCol)
            if given.modelType == "gaussian":
                _, pi, theta, sigma = naive_bayes.fit_gaussian(points)
            else:
                (theta, pi), sigma = naive_bayes.fit(points, given.smoothing, given.modelType)[1], np.empty((0, 0))
        return NaiveBayesModel._from(
            self, pi=pi, theta=theta, sigma=sigma, numClasses=len(pi), numFeatures=theta.shape[1]
        )


def _by_rows(table: np.ndarray) -> DenseMatrix:
    return DenseMatrix(table.shape[0], table.shape[1], table.ravel(), table.size and 1)  # type: ignore[arg-type]  # as PySpark shows it


class NaiveBayesModel(_Bayes, ProbabilisticModel):
    pi, theta, sigma = learnt("pi", DenseVector), learnt("theta", _by_rows), learnt("sigma", _by_rows)
    _shown = "modelType numClasses numFeatures"

    def _outputs(self, points: Features) -> Outputs:
        (pi, theta, sigma), kind = (self._learnt[name] for name in ("pi", "theta", "sigma")), self._given.modelType
        if kind == "gaussian":
            table = dense(points)
            distances = [
                squared_lengths((table - mean[:, None]) / np.sqrt(it)[:, None]) for mean, it in zip(theta, sigma)
            ]
            return self._decided(pi[:, None] - (np.array(distances) + np.log(sigma).sum(axis=1, keepdims=True)) / 2)
        naive_bayes.require_counts(kind, points)
        theta = np.nan_to_num(theta, neginf=-1e200, posinf=1e200)  # without smoothing, so that 0 times it is 0
        if kind == "bernoulli":
            absent = np.log(np.maximum(-np.expm1(theta), np.finfo(float).tiny))
            return self._decided((theta - absent) @ points + (pi + absent.sum(axis=1))[:, None])
        scores = theta @ points
        return self._decided(scores - np.logaddexp.reduce(scores) if kind == "complement" else scores + pi[:, None])
