"""Trees, forests and boosted trees that predict a class."""

from __future__ import annotations

from functools import reduce

import numpy as np

from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from mllib.algorithms.trees.forest import Forest
from mllib.linalg.vectors import DenseVector, Vector
from mllib.ml import inputs, summaries, tree_growing
from mllib.ml.base import Estimator
from mllib.ml.predictors import Outputs, classify, count_classes, softmax
from mllib.ml.stage_params.boosted_trees import GBTClassifierParams
from mllib.ml.stage_params.decision_trees import DecisionTreeClassifierParams
from mllib.ml.stage_params.random_forests import RandomForestClassifierParams
from mllib.ml.tree_regressors import DecisionTreeRegressionModel
from mllib.ml.trees import SingleTree, TreeEnsemble, losses_by_iteration

__all__ = [
    "DecisionTreeClassificationModel",
    "DecisionTreeClassifier",
    "GBTClassificationModel",
    "GBTClassifier",
    "RandomForestClassificationModel",
    "RandomForestClassifier",
]


def _shares(counts: np.ndarray) -> np.ndarray:
    """Each column divided by its sum, unless that is 0."""
    totals = counts.sum(axis=0)
    return counts / np.where(totals, totals, 1)


class DecisionTreeClassifier(DecisionTreeClassifierParams, Estimator["DecisionTreeClassificationModel"]):
    """Grows a tree whose splits each separate the classes as well as they can.

    >>> rows = [(Vectors.dense([degrees]), iced) for degrees, iced in [(-8, 1), (-2, 1), (3, 0), (9, 0)]]
    >>> ponds = spark.createDataFrame(rows, ["features", "label"])
    >>> print(DecisionTreeClassifier().fit(ponds).toDebugString)
    DecisionTreeClassificationModel: uid=..., depth=1, numNodes=3, numClasses=2, numFeatures=1
      If (feature 0 <= 0.5)
       Predict: 1.0
      Else (feature 0 > 0.5)
       Predict: 0.0
    """

    def _fit(self, dataset: DataFrame) -> DecisionTreeClassificationModel:
        with inputs.training_points(dataset, self, "classes") as points:
            classes = max(2, count_classes(points, dataset, self.getLabelCol()))
            forest = tree_growing.single_tree(self, dataset, points, classes)
        return DecisionTreeClassificationModel._from_forest(self, forest, points.dimensions, numClasses=classes)


class DecisionTreeClassificationModel(DecisionTreeClassifierParams, SingleTree):
    """A tree that scores each class by its number of training rows in the leaf that a row reaches."""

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

    def _predict_from_leaves(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        counts = forest.totals[leaves[0], :-1].T
        return classify(counts, _shares(counts), self._optional(self.thresholds))

    def __repr__(self) -> str:
        return self._describe(
            depth=self.depth, numNodes=self.numNodes, numClasses=self.numClasses, numFeatures=self.numFeatures
        )


class RandomForestClassifier(RandomForestClassifierParams, Estimator["RandomForestClassificationModel"]):
    """Grows many trees, each on a random sample of the rows, and with a random choice of features at each split.

    >>> rows = [(Vectors.dense(height, 1), int(height >= 10)) for height in range(20)]
    >>> model = RandomForestClassifier(numTrees=5, seed=1).fit(spark.createDataFrame(rows, ["features", "label"]))
    >>> model.predict(Vectors.dense(17, 1))
    1.0
    >>> model.featureImportances.toArray().tolist()
    [1.0, 0.0]
    """

    def getNumTrees(self) -> int:
        """The number of trees."""
        return self.getOrDefault(self.numTrees)

    def _fit(self, dataset: DataFrame) -> RandomForestClassificationModel:
        with inputs.training_points(dataset, self, "classes") as points:
            classes = max(2, count_classes(points, dataset, self.getLabelCol()))
            forest = tree_growing.random_forest(self, dataset, points, classes)
        model = RandomForestClassificationModel._from_forest(self, forest, points.dimensions, numClasses=classes)
        model._summary = summaries.of_classifier(model, dataset)
        return model


class RandomForestClassificationModel(RandomForestClassifierParams, TreeEnsemble):
    """A forest that scores each class by the sum of the probabilities that its trees give it."""

    _tree_class = DecisionTreeClassificationModel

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

    @property
    def hasSummary(self) -> bool:
        """Whether it has a `summary`. A model that was loaded has none."""
        return self._summary is not None

    @property
    def summary(self) -> summaries.ClassificationSummary:
        """How it did on the rows that it was fitted to."""
        return self._training_summary()

    def evaluate(self, dataset: DataFrame) -> summaries.ClassificationSummary:
        """How it does on other rows."""
        return summaries.of_classifier(self, dataset)

    def _predict_from_leaves(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        shares_by_node = _shares(forest.totals[:, :-1].T)
        votes = reduce(np.add, (shares_by_node[:, tree_leaves] for tree_leaves in leaves))
        return classify(votes, _shares(votes), self._optional(self.thresholds))

    def __repr__(self) -> str:
        return self._describe(
            numTrees=self.getOrDefault(self.numTrees), numClasses=self.numClasses, numFeatures=self.numFeatures
        )


class GBTClassifier(GBTClassifierParams, Estimator["GBTClassificationModel"]):
    """Gradient-boosted trees for labels 0 and 1: each tree is fitted to what the trees before it got wrong."""

    def _fit(self, dataset: DataFrame) -> GBTClassificationModel:
        with inputs.training_points(dataset, self, "classes") as points:
            classes = count_classes(points, dataset, self.getLabelCol())
            require(classes <= 2, f"GBTClassifier takes two classes, not {classes}.")
            forest = tree_growing.boosted_trees(self, dataset, points, classes=2)
        return GBTClassificationModel._from_forest(self, forest, points.dimensions, numClasses=2)


class GBTClassificationModel(GBTClassifierParams, TreeEnsemble):
    """Boosted trees, whose weighted sum is the score of class 1. Class 0 scores its negative."""

    _tree_class = DecisionTreeRegressionModel
    _normalises_each_tree = False

    @property
    def numTrees(self) -> int:
        """The number of trees."""
        return self.getNumTrees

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

    def evaluateEachIteration(self, dataset: DataFrame, loss: str | None = None) -> list[float]:
        """The mean loss of the first tree, of the first two, and so on. `loss` is by default `lossType`."""
        return losses_by_iteration(self, dataset, loss or self.getLossType())

    def _predict_from_leaves(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        margins = forest.weights @ forest.value[leaves]
        scores = np.vstack([-margins, margins])
        return classify(scores, softmax(scores), self._optional(self.thresholds))

    def __repr__(self) -> str:
        description = self._describe(numTrees=self.numTrees, numClasses=self.numClasses, numFeatures=self.numFeatures)
        return description.replace("uid=", "uid = ")  # as Spark writes it, for this model alone
