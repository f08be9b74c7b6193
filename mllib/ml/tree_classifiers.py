"""Trees, forests and boosted trees that predict a class."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np

from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from mllib.algorithms.trees.forest import Forest
from mllib.ml import columns, summaries
from mllib.ml.base import Estimator, Summarised
from mllib.ml.predictors import Outputs, Probabilistic, ProbabilisticModel, count_classes
from mllib.ml.settings import choice, flag
from mllib.ml.tree_regressors import DecisionTreeRegressionModel
from mllib.ml.trees import Bagging, Boosted, Boosting, Ensemble, Growing, SingleTree, TreeModel

__all__ = [
    "DecisionTreeClassificationModel",
    "DecisionTreeClassifier",
    "GBTClassificationModel",
    "GBTClassifier",
    "RandomForestClassificationModel",
    "RandomForestClassifier",
]


class _Classifier(Growing, Probabilistic, Estimator):
    _model_class: type[TreeModel]

    def _fit(self, dataset: DataFrame) -> Any:
        with columns.training_points(dataset, self._given, "classes") as points:
            classes = max(2, count_classes(points, dataset, self._given.labelCol))
            require(classes == 2 or not isinstance(self, Boosting), f"GBTClassifier takes two classes, not {classes}.")
            model = self._model_class._of(
                self, self._grown(dataset, points, classes), points.dimensions, numClasses=classes
            )
        if isinstance(model, Summarised):
            model._summary = summaries.of_classifier(model, dataset)
        return model


class _ByCounts(Growing):
    impurity = choice("what a split lowers", "gini", "entropy")
    pruneTree = flag("whether two leaves that predict the same become one", True)


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / np.where(totals := counts.sum(axis=0), totals, 1)


class DecisionTreeClassificationModel(_ByCounts, SingleTree, ProbabilisticModel):
    _shown = "depth numNodes numClasses numFeatures"

    def _predicted(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        return self._decided(forest.totals[leaves[0], :-1].T, _shares)


class DecisionTreeClassifier(_ByCounts, _Classifier):
    _model_class = DecisionTreeClassificationModel


class RandomForestClassificationModel(_ByCounts, Ensemble, Bagging, ProbabilisticModel, Summarised):
    _tree_class, _shown = DecisionTreeClassificationModel, "numTrees numClasses numFeatures"

    def _predicted(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        shares = _shares(forest.totals[:, :-1].T)
        return self._decided(reduce(np.add, (shares[:, own] for own in leaves)), _shares)

    def evaluate(self, dataset: DataFrame) -> summaries.ClassificationSummary:
        return summaries.of_classifier(self, dataset)


class RandomForestClassifier(_ByCounts, Bagging, _Classifier):
    _model_class = RandomForestClassificationModel


class _Boosting(Boosting):
    lossType = choice("what each tree lowers", "logistic")


class GBTClassificationModel(_Boosting, Boosted, ProbabilisticModel):
    _tree_class, _shown = DecisionTreeRegressionModel, "numTrees numClasses numFeatures"

    def _predicted(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        return self._decided(np.outer([-1, 1], forest.weights @ forest.value[leaves]))

    def __repr__(self) -> str:
        return super().__repr__().replace("uid=", "uid = ")  # as Spark writes it


class GBTClassifier(_Boosting, _Classifier):
    _model_class = GBTClassificationModel
