"""Trees, forests and boosted trees that predict a number."""

from __future__ import annotations

import numpy as np

from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.algorithms.trees.forest import Forest
from mllib.algorithms.trees.splitting import Criterion
from mllib.ml import inputs, tree_growing
from mllib.ml.base import Estimator
from mllib.ml.predictors import Outputs, OutputType
from mllib.ml.stage_params.boosted_trees import GBTRegressorParams
from mllib.ml.stage_params.decision_trees import DecisionTreeRegressorParams
from mllib.ml.stage_params.random_forests import RandomForestRegressorParams
from mllib.ml.trees import SingleTree, TreeEnsemble, losses_by_iteration

__all__ = [
    "DecisionTreeRegressionModel",
    "DecisionTreeRegressor",
    "GBTRegressionModel",
    "GBTRegressor",
    "RandomForestRegressionModel",
    "RandomForestRegressor",
]


class DecisionTreeRegressor(DecisionTreeRegressorParams, Estimator["DecisionTreeRegressionModel"]):
    """Grows a tree whose splits each lower the labels' variance as much as they can."""

    def _fit(self, dataset: DataFrame) -> DecisionTreeRegressionModel:
        with inputs.training_points(dataset, self, "numbers") as points:
            forest = tree_growing.single_tree(self, dataset, points, classes=0)
        return DecisionTreeRegressionModel._from_forest(self, forest, points.dimensions)


class DecisionTreeRegressionModel(DecisionTreeRegressorParams, SingleTree):
    """A tree that predicts the mean label of the leaf that a row reaches."""

    def _output_types(self) -> dict[str, OutputType]:
        number = OutputType(t.DOUBLE, {})
        return {"predictionCol": number, "varianceCol": number, "leafCol": number}

    def _predict_from_leaves(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        variances = Criterion("variance").impurity(forest.totals).clip(0)
        return {"predictionCol": forest.value[leaves[0]], "varianceCol": variances[leaves[0]]}

    def __repr__(self) -> str:
        return self._describe(depth=self.depth, numNodes=self.numNodes, numFeatures=self.numFeatures)


class RandomForestRegressor(RandomForestRegressorParams, Estimator["RandomForestRegressionModel"]):
    """Grows many trees, each on a random sample of the rows, and with a random choice of features at each split."""

    def getNumTrees(self) -> int:
        """The number of trees."""
        return self.getOrDefault(self.numTrees)

    def _fit(self, dataset: DataFrame) -> RandomForestRegressionModel:
        with inputs.training_points(dataset, self, "numbers") as points:
            forest = tree_growing.random_forest(self, dataset, points, classes=0)
        return RandomForestRegressionModel._from_forest(self, forest, points.dimensions)


class RandomForestRegressionModel(RandomForestRegressorParams, TreeEnsemble):
    """A forest that predicts the mean of its trees' predictions."""

    _tree_class = DecisionTreeRegressionModel

    def _predict_from_leaves(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        return {"predictionCol": forest.value[leaves].mean(axis=0)}

    def __repr__(self) -> str:
        return self._describe(numTrees=self.getOrDefault(self.numTrees), numFeatures=self.numFeatures)


class GBTRegressor(GBTRegressorParams, Estimator["GBTRegressionModel"]):
    """Gradient-boosted trees: each tree is fitted to what the trees before it got wrong."""

    def _fit(self, dataset: DataFrame) -> GBTRegressionModel:
        with inputs.training_points(dataset, self, "numbers") as points:
            forest = tree_growing.boosted_trees(self, dataset, points, classes=0)
        return GBTRegressionModel._from_forest(self, forest, points.dimensions)


class GBTRegressionModel(GBTRegressorParams, TreeEnsemble):
    """Boosted trees, which predict the weighted sum of their predictions."""

    _tree_class = DecisionTreeRegressionModel
    _normalises_each_tree = False

    @property
    def numTrees(self) -> int:
        """The number of trees."""
        return self.getNumTrees

    def evaluateEachIteration(self, dataset: DataFrame, loss: str | None = None) -> list[float]:
        """The mean loss of the first tree, of the first two, and so on. `loss` is by default `lossType`."""
        return losses_by_iteration(self, dataset, loss or self.getLossType())

    def _predict_from_leaves(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        return {"predictionCol": forest.weights @ forest.value[leaves]}

    def __repr__(self) -> str:
        return self._describe(numTrees=self.numTrees, numFeatures=self.numFeatures)
