"""Decision trees, random forests and boosted trees. `categoricalFeaturesInfo` maps features to category counts."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.core.errors import require
from mllib.algorithms.points import Points
from mllib.algorithms.trees import binning, ensembles
from mllib.algorithms.trees.forest import Forest
from mllib.algorithms.trees.growing import Settings
from mllib.algorithms.trees.splitting import Criterion
from mllib.linalg.vectors import Vector
from mllib.rdd_api.linear_models import Predictor, require_classes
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

Arities = Mapping[int, int]


class TreeModel(Predictor, Saveable):
    def __init__(self, kind: str, **arrays: np.ndarray) -> None:
        self.kind, self.forest = kind, Forest(**arrays)

    def predict_one(self, point: Vector) -> float:
        return float(self.combine(self.forest.value[self.forest.leaves(point.toArray()[:, None])[:, 0]]))

    def combine(self, predictions: np.ndarray) -> Any:
        return np.bincount(predictions.astype(int)).argmax() if self.kind == "classifier" else predictions.mean()

    def stored(self, directory: Location) -> dict[str, Any]:
        arrays = {name: array for name, array in self.forest._asdict().items() if name not in Forest._field_defaults}
        return {"kind": self.kind, **arrays}


class DecisionTreeModel(TreeModel):
    def numNodes(self) -> int:
        return len(self.forest.value)

    def depth(self) -> int:
        return int(self.forest.depth.max())

    def toDebugString(self) -> str:
        return f"{self}\n" + "".join(self.forest.describe(self.forest.roots[0], 2))

    def __repr__(self) -> str:
        return f"DecisionTreeModel {self.kind} of depth {self.depth()} with {self.numNodes()} nodes"


class TreeEnsembleModel(TreeModel):
    def numTrees(self) -> int:
        return len(self.forest.roots)

    def totalNumNodes(self) -> int:
        return len(self.forest.value)

    def toDebugString(self) -> str:
        trees = ("".join(self.forest.describe(root, 4)) for root in self.forest.roots)
        return f"{self}\n" + "".join(f"  Tree {number}:\n{text}" for number, text in enumerate(trees))

    def __repr__(self) -> str:
        return f"TreeEnsembleModel {self.kind} with {self.numTrees()} trees\n"


class RandomForestModel(TreeEnsembleModel):
    pass


class GradientBoostedTreesModel(TreeEnsembleModel):
    def combine(self, predictions: np.ndarray) -> Any:
        total = self.forest.weights @ predictions
        return total > 0 if self.kind == "classifier" else total


def _forest(
    data: RDD,
    classes: int | None,
    arities: Arities,
    criterion: Criterion,
    depth: int,
    max_bins: int,
    trees: int = 1,
    subset: str = "all",
    seed: int | None = 0,
) -> dict[str, Any]:
    allowed = ("variance",) if classes is None else ("gini", "entropy")
    require(criterion.impurity_name in allowed, f"impurity must be {' or '.join(allowed)} here.")
    require(classes is None or classes > 1, f"numClasses must be at least 2, but is {classes}.")
    require(criterion.min_points > 0, "minInstancesPerNode must be at least 1.")
    seed = secrets.randbits(32) if seed is None else seed % 2**64
    with Points.from_records(data, "classes" if classes else "numbers") as points:
        require_classes(points, classes or 0)
        tried = ensembles.features_per_node(subset, points.dimensions, trees, not classes)
        settings = Settings(criterion, classes or 0, depth, seed, trees, tried, resamples=trees > 1)
        forest = ensembles.random_forest(points, binning.choose(points, arities, max_bins, seed), settings)
    return {"kind": "classifier" if classes else "regressor", **forest._asdict()}


def _boosted(
    data: RDD, kind: str, arities: Arities, loss: str, rounds: int, rate: float, depth: int, max_bins: int
) -> GradientBoostedTreesModel:
    with Points.from_records(data, "classes" if kind == "classifier" else "numbers") as points:
        require_classes(points, 2)
        bins, settings = binning.choose(points, arities, max_bins, 0), Settings(Criterion("variance"), 0, depth, 0)
        forest = ensembles.boosted(points, bins, settings, loss, rounds, rate, signed=kind == "classifier")
    return GradientBoostedTreesModel(kind, **forest._asdict())


class DecisionTree:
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
        criterion = Criterion(impurity, minInstancesPerNode, minInfoGain)
        return DecisionTreeModel(**_forest(data, numClasses, categoricalFeaturesInfo, criterion, maxDepth, maxBins))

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
        criterion = Criterion(impurity, minInstancesPerNode, minInfoGain)
        return DecisionTreeModel(**_forest(data, None, categoricalFeaturesInfo, criterion, maxDepth, maxBins))


class RandomForest:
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
        options = Criterion(impurity), maxDepth, maxBins, numTrees, featureSubsetStrategy, seed
        return RandomForestModel(**_forest(data, numClasses, categoricalFeaturesInfo, *options))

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
        options = Criterion(impurity), maxDepth, maxBins, numTrees, featureSubsetStrategy, seed
        return RandomForestModel(**_forest(data, None, categoricalFeaturesInfo, *options))


class GradientBoostedTrees:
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
        """For labels 0 and 1."""
        return _boosted(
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
        return _boosted(
            data, "regressor", categoricalFeaturesInfo, loss, numIterations, learningRate, maxDepth, maxBins
        )
