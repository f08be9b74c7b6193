"""Decision trees, random forests and boosted trees.

Each trains on an RDD of `LabeledPoint`s. `categoricalFeaturesInfo` maps each categorical feature to its number of
categories, which are numbered from 0. Other features are continuous, and are cut into at most `maxBins` bins.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from engine.core.errors import require
from mllib.algorithms.points import Points
from mllib.algorithms.trees import binning, ensembles
from mllib.algorithms.trees.forest import Forest
from mllib.algorithms.trees.growing import Settings
from mllib.algorithms.trees.splitting import Criterion
from mllib.linalg.vectors import Vector
from mllib.rdd_api.models import Predictor, numpy_seed, require_classes
from mllib.saving import Saveable

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD
    from engine.io.filesystem import Location

__all__ = [
    "DecisionTree",
    "DecisionTreeModel",
    "GradientBoostedTrees",
    "GradientBoostedTreesModel",
    "RandomForest",
    "RandomForestModel",
]

Arities = Mapping[int, int]  # for each categorical feature, its number of categories
Kind = Literal["classifier", "regressor"]


class TreeModel(Predictor, Saveable):
    """One or more trees. `arrays` are the fields of a `Forest`."""

    def __init__(self, kind: Kind, **arrays: np.ndarray) -> None:
        self.kind = kind
        self.forest = Forest(**arrays)

    def predict_one(self, point: Vector) -> float:
        as_column = point.toArray()[:, None]
        leaves = self.forest.leaves(as_column)[:, 0]
        return float(self._combine(self.forest.value[leaves]))

    def _combine(self, predictions: np.ndarray) -> float:
        """From each tree's prediction: the class with most votes, or the mean."""
        if self.kind == "classifier":
            return float(np.bincount(predictions.astype(int)).argmax())
        return predictions.mean()

    def stored(self, directory: Location) -> dict[str, Any]:
        arrays = self.forest._asdict()
        del arrays["totals"], arrays["gain"]  # only pyspark.ml's models need them
        return {"kind": self.kind, **arrays}


class DecisionTreeModel(TreeModel):
    """One decision tree."""

    def numNodes(self) -> int:
        """The number of nodes, leaves included."""
        return len(self.forest.value)

    def depth(self) -> int:
        """The most tests on the way to any leaf. A tree that is a single leaf has the depth 0."""
        return int(self.forest.depth.max())

    def toDebugString(self) -> str:
        """The whole tree as text, with a line for each test and leaf."""
        return f"{self}\n" + "".join(self.forest.describe(self.forest.roots[0], 2))

    def __repr__(self) -> str:
        return f"DecisionTreeModel {self.kind} of depth {self.depth()} with {self.numNodes()} nodes"


class TreeEnsembleModel(TreeModel):
    """Several trees, whose predictions are combined."""

    def numTrees(self) -> int:
        """The number of trees."""
        return len(self.forest.roots)

    def totalNumNodes(self) -> int:
        """The number of nodes in all the trees, leaves included."""
        return len(self.forest.value)

    def toDebugString(self) -> str:
        """All the trees as text, with a line for each test and leaf."""
        lines = [f"{self}\n"]
        for number, root in enumerate(self.forest.roots):
            lines.append(f"  Tree {number}:\n")
            lines.extend(self.forest.describe(root, indent=4))
        return "".join(lines)

    def __repr__(self) -> str:
        return f"TreeEnsembleModel {self.kind} with {self.numTrees()} trees\n"


class RandomForestModel(TreeEnsembleModel):
    """A random forest. It predicts the class that most trees vote for, or the mean of their numbers."""


class GradientBoostedTreesModel(TreeEnsembleModel):
    """Boosted trees. A regressor predicts their weighted sum, and a classifier predicts 1 where that is positive."""

    def _combine(self, predictions: np.ndarray) -> float:
        total = float(self.forest.weights @ predictions)
        if self.kind == "classifier":
            return 1.0 if total > 0 else 0.0
        return total


def _train_forest(
    data: RDD,
    classes: int | None,
    arities: Arities,
    criterion: Criterion,
    max_depth: int,
    max_bins: int,
    trees: int = 1,
    subset_strategy: str = "all",
    seed: int | None = 0,
) -> Forest:
    """`classes` is None for regression."""
    is_regression = classes is None
    impurities = ("variance",) if is_regression else ("gini", "entropy")
    require(criterion.impurity_name in impurities, f"impurity must be {' or '.join(impurities)} here.")
    require(classes is None or classes > 1, f"numClasses must be at least 2, but is {classes}.")
    require(criterion.min_points > 0, "minInstancesPerNode must be at least 1.")
    seed = numpy_seed(seed)
    with Points.from_records(data, "numbers" if is_regression else "classes") as points:
        require_classes(points, classes or 0)
        features_per_node = ensembles.features_per_node(subset_strategy, points.dimensions, trees, is_regression)
        settings = Settings(criterion, classes or 0, max_depth, seed, trees, features_per_node, resamples=trees > 1)
        bins = binning.choose(points, arities, max_bins, seed)
        return ensembles.random_forest(points, bins, settings)


def _train_boosted(
    data: RDD, kind: Kind, arities: Arities, loss: str, rounds: int, rate: float, max_depth: int, max_bins: int
) -> GradientBoostedTreesModel:
    is_classifier = kind == "classifier"
    with Points.from_records(data, "classes" if is_classifier else "numbers") as points:
        require_classes(points, 2)
        bins = binning.choose(points, arities, max_bins, seed=0)
        settings = Settings(Criterion("variance"), classes=0, max_depth=max_depth, seed=0)  # each tree fits numbers
        forest = ensembles.boosted(points, bins, settings, loss, rounds, rate, signed=is_classifier)
    return GradientBoostedTreesModel(kind, **forest._asdict())


class DecisionTree:
    """A decision tree, in which each node takes the split that lowers the impurity of the labels most."""

    @classmethod
    def trainClassifier(
        cls,
        data: RDD,
        numClasses: int,
        categoricalFeaturesInfo: Arities,
        impurity: str = "gini",
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minInfoGain: float = 0.0,
    ) -> DecisionTreeModel:
        """Train a tree for the labels 0 to `numClasses - 1`. `impurity` is "gini" or "entropy".

        >>> from pyspark.mllib.regression import LabeledPoint
        >>> freezes = sc.parallelize([LabeledPoint(degrees < 0, [degrees]) for degrees in (-9, -2, 2, 15)])
        >>> print(DecisionTree.trainClassifier(freezes, 2, {}).toDebugString(), end="")
        DecisionTreeModel classifier of depth 1 with 3 nodes
          If (feature 0 <= 0.0)
           Predict: 1.0
          Else (feature 0 > 0.0)
           Predict: 0.0
        """
        criterion = Criterion(impurity, minInstancesPerNode, minInfoGain)
        forest = _train_forest(data, numClasses, categoricalFeaturesInfo, criterion, maxDepth, maxBins)
        return DecisionTreeModel("classifier", **forest._asdict())

    @classmethod
    def trainRegressor(
        cls,
        data: RDD,
        categoricalFeaturesInfo: Arities,
        impurity: str = "variance",
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minInfoGain: float = 0.0,
    ) -> DecisionTreeModel:
        """Train a tree whose leaves predict the mean label of their points. The only impurity is "variance"."""
        criterion = Criterion(impurity, minInstancesPerNode, minInfoGain)
        forest = _train_forest(data, None, categoricalFeaturesInfo, criterion, maxDepth, maxBins)
        return DecisionTreeModel("regressor", **forest._asdict())


class RandomForest:
    """Many decision trees. Each sees its own resample of the points, and at each node a random few of the features."""

    supportedFeatureSubsetStrategies = ("auto", "all", "sqrt", "log2", "onethird")

    @classmethod
    def trainClassifier(
        cls,
        data: RDD,
        numClasses: int,
        categoricalFeaturesInfo: Arities,
        numTrees: int,
        featureSubsetStrategy: str = "auto",
        impurity: str = "gini",
        maxDepth: int = 4,
        maxBins: int = 32,
        seed: int | None = None,
    ) -> RandomForestModel:
        """Train a forest for the labels 0 to `numClasses - 1`.

        With the strategy "auto", a node chooses among √n of the n features, or among all if there is only one tree.
        """
        criterion = Criterion(impurity)
        forest = _train_forest(
            data,
            numClasses,
            categoricalFeaturesInfo,
            criterion,
            maxDepth,
            maxBins,
            numTrees,
            featureSubsetStrategy,
            seed,
        )
        return RandomForestModel("classifier", **forest._asdict())

    @classmethod
    def trainRegressor(
        cls,
        data: RDD,
        categoricalFeaturesInfo: Arities,
        numTrees: int,
        featureSubsetStrategy: str = "auto",
        impurity: str = "variance",
        maxDepth: int = 4,
        maxBins: int = 32,
        seed: int | None = None,
    ) -> RandomForestModel:
        """Train a forest that predicts numbers.

        With the strategy "auto", a node chooses among a third of the features, or among all if there is only one tree.
        """
        criterion = Criterion(impurity)
        forest = _train_forest(
            data, None, categoricalFeaturesInfo, criterion, maxDepth, maxBins, numTrees, featureSubsetStrategy, seed
        )
        return RandomForestModel("regressor", **forest._asdict())


class GradientBoostedTrees:
    """A sum of small trees, each of which is fitted to the errors of those before it."""

    @classmethod
    def trainClassifier(
        cls,
        data: RDD,
        categoricalFeaturesInfo: Arities,
        loss: str = "logLoss",
        numIterations: int = 100,
        learningRate: float = 0.1,
        maxDepth: int = 3,
        maxBins: int = 32,
    ) -> GradientBoostedTreesModel:
        """Train `numIterations` trees for the labels 0 and 1. All but the first are weighted by `learningRate`.

        `loss` is "logLoss", "leastSquaresError" or "leastAbsoluteError".
        """
        return _train_boosted(
            data, "classifier", categoricalFeaturesInfo, loss, numIterations, learningRate, maxDepth, maxBins
        )

    @classmethod
    def trainRegressor(
        cls,
        data: RDD,
        categoricalFeaturesInfo: Arities,
        loss: str = "leastSquaresError",
        numIterations: int = 100,
        learningRate: float = 0.1,
        maxDepth: int = 3,
        maxBins: int = 32,
    ) -> GradientBoostedTreesModel:
        """Train `numIterations` trees that predict numbers. All but the first are weighted by `learningRate`."""
        return _train_boosted(
            data, "regressor", categoricalFeaturesInfo, loss, numIterations, learningRate, maxDepth, maxBins
        )
