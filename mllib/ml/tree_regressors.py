"""Trees, forests and boosted trees that predict a number."""

from __future__ import annotations

from typing import Any

import numpy as np

from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.algorithms.trees.forest import Forest
from mllib.algorithms.trees.splitting import Criterion
from mllib.ml import attributes, columns
from mllib.ml.base import Estimator
from mllib.ml.predictors import Outputs
from mllib.ml.settings import choice, text
from mllib.ml.trees import Bagging, Boosted, Boosting, Ensemble, Growing, SingleTree, TreeModel

__all__ = [
    "DecisionTreeRegressionModel",
    "DecisionTreeRegressor",
    "GBTRegressionModel",
    "GBTRegressor",
    "RandomForestRegressionModel",
    "RandomForestRegressor",
]


class _Regressor(Growing, Estimator):
    _model_class: type[TreeModel]

    def _fit(self, dataset: DataFrame) -> Any:
        with columns.training_points(dataset, self._given, "numbers") as points:
            return self._model_class._of(self, self._grown(dataset, points), points.dimensions)


class _Tree(Growing):
    varianceCol = text("the column of the variance of the labels in a row's leaf")


class DecisionTreeRegressionModel(_Tree, SingleTree):
    _shown = "depth numNodes numFeatures"

    def _fields(self) -> dict[str, tuple[t.DataType, attributes.Metadata]]:
        return {"predictionCol": (t.DOUBLE, {}), "varianceCol": (t.DOUBLE, {})} | super()._fields()

    def _predicted(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        variances = Criterion("variance").impurity(forest.totals).clip(0)
        return {"predictionCol": forest.value[leaves[0]], "varianceCol": variances[leaves[0]]}


class DecisionTreeRegressor(_Tree, _Regressor):
    _model_class = DecisionTreeRegressionModel


class RandomForestRegressionModel(Ensemble, Bagging):
    _tree_class, _shown = DecisionTreeRegressionModel, "numTrees numFeatures"

    def _predicted(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        return {"predictionCol": forest.value[leaves].mean(axis=0)}


class RandomForestRegressor(Bagging, _Regressor):
    _model_class = RandomForestRegressionModel


class _Boosting(Boosting):
    lossType = choice("what each tree lowers", "squared", "absolute")


class GBTRegressionModel(_Boosting, Boosted):
    _tree_class, _shown = DecisionTreeRegressionModel, "numTrees numFeatures"

    def _predicted(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        return {"predictionCol": forest.weights @ forest.value[leaves]}


class GBTRegressor(_Boosting, _Regressor):
    _model_class = GBTRegressionModel
