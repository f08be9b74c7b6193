"""What the models of trees, forests and boosted trees have in common, whether they classify or regress."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from engine.core.errors import require
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.algorithms.blocks import Block, Features
from mllib.algorithms.trees.forest import Forest
from mllib.algorithms.trees.splitting import Criterion
from mllib.linalg.vectors import SparseVector, Vector
from mllib.ml import inputs
from mllib.ml.params import Params
from mllib.ml.predictors import Outputs, OutputType, PredictionModel
from mllib.ml.vector_arrays import VECTOR

LOSSES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "logistic": lambda labels, predicted: 2 * np.logaddexp(0, (2 - 4 * labels) * predicted),
    "squared": lambda labels, predicted: (labels - predicted) ** 2,
    "absolute": lambda labels, predicted: np.abs(labels - predicted),
}


class TreeModel(PredictionModel):
    """A model that keeps its trees in a `Forest`, even if there is only one."""

    _normalises_each_tree = True  # whether every tree has an equal say in the features' importances

    @classmethod
    def _from_forest(cls, estimator: Params, forest: Forest, features: int, **learnt: Any) -> Self:
        return cls._fitted_by(estimator, **forest._asdict(), numFeatures=features, **learnt)

    @property
    def _forest(self) -> Forest:
        return Forest(*(self._learnt[name] for name in Forest._fields))

    def predictLeaf(self, value: Vector) -> Any:
        """The leaf that one vector reaches or, in an ensemble, a vector of them. Leaves count from 0, left to right."""
        return self._output_for(value, "leafCol")

    @property
    def featureImportances(self) -> SparseVector:
        """Each feature's share of all the impurity that the splits remove."""
        forest = self._forest
        removed = forest.gain * Criterion(self.getOrDefault("impurity")).weight(forest.totals)
        total = np.zeros(self.numFeatures)
        for tree in range(len(forest.roots)):
            nodes = forest.span(tree)
            by_feature = np.bincount(forest.feature[nodes], removed[nodes], self.numFeatures)
            if self._normalises_each_tree and by_feature.sum():
                by_feature = by_feature / by_feature.sum()
            total += by_feature
        used = np.flatnonzero(total)
        return SparseVector(self.numFeatures, used, total[used] / total.sum())

    def _predict_from_leaves(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        """`leaves` has a row for each tree, with the node that each point reaches."""
        raise NotImplementedError

    def _outputs(self, points: Features) -> Outputs:
        forest = self._forest
        leaves = forest.leaves(points)
        numbers = _leaf_numbers(forest, leaves).astype(float)
        leaf_column = numbers if isinstance(self, TreeEnsemble) else numbers[0]
        return self._predict_from_leaves(forest, leaves) | {"leafCol": leaf_column}

    def _output_types(self) -> dict[str, OutputType]:
        leaf_type = VECTOR if isinstance(self, TreeEnsemble) else t.DOUBLE
        return super()._output_types() | {"leafCol": OutputType(leaf_type, {})}


def _leaf_numbers(forest: Forest, leaves: np.ndarray) -> np.ndarray:
    """From nodes of the forest to each one's position among the leaves of its own tree."""
    is_leaf = forest.children[:, 0] == np.arange(len(forest.value))
    leaves_before = np.append(0, np.cumsum(is_leaf))
    first_nodes = np.append(0, forest.roots[:-1] + 1)  # a tree's root is its last node
    return leaves_before[leaves] - leaves_before[first_nodes][:, None]


class SingleTree(TreeModel):
    """A model of one tree."""

    @property
    def depth(self) -> int:
        """The number of splits on the longest way to a leaf."""
        return int(self._forest.depth.max())

    @property
    def numNodes(self) -> int:
        """The number of splits and leaves."""
        return len(self._forest.value)

    @property
    def toDebugString(self) -> str:
        """The tree, as nested conditions."""
        return f"{self}\n" + "".join(self._forest.describe(self._forest.roots[0], 2))


class TreeEnsemble(TreeModel):
    """A model of several trees."""

    _tree_class: type[SingleTree]

    @property
    def getNumTrees(self) -> int:
        """The number of trees. As in PySpark, it is a property."""
        return len(self._forest.roots)

    @property
    def treeWeights(self) -> list[float]:
        """The weight of each tree."""
        return self._forest.weights.tolist()

    @property
    def totalNumNodes(self) -> int:
        """The number of splits and leaves in all the trees."""
        return len(self._forest.value)

    @property
    def trees(self) -> list[SingleTree]:
        """Each tree, as a model of its own."""
        classes = self._learnt.get("numClasses")
        return [
            self._tree_class._from_forest(self, self._forest.tree(index), self.numFeatures, numClasses=classes)
            for index in range(self.getNumTrees)
        ]

    @property
    def toDebugString(self) -> str:
        """The trees, as nested conditions."""
        forest = self._forest
        lines = [f"{self}\n"]
        for index, root in enumerate(forest.roots):
            lines.append(f"  Tree {index} (weight {forest.weights[index]}):\n")
            lines.extend(forest.describe(root, 4))
        return "".join(lines)


def losses_by_iteration(model: TreeEnsemble, dataset: DataFrame, loss: str) -> list[float]:
    """For boosted trees: the mean loss of the first tree, of the first two, and so on."""
    require(loss.lower() in LOSSES, f"loss must be one of {', '.join(LOSSES)}, not {loss!r}.")
    features, label = model.getOrDefault("featuresCol"), model.getOrDefault("labelCol")
    blocks = inputs.blocks(dataset, features, label, "numbers", model._optional("weightCol"))
    *totals, weight = blocks.map(partial(_total_losses, model._forest, loss.lower())).reduce(np.add).tolist()
    return [total / weight for total in totals]


def _total_losses(forest: Forest, loss: str, block: Block) -> np.ndarray:
    """The block's total loss after each tree, and then its total weight."""
    contributions = forest.weights[:, None] * forest.value[forest.leaves(block.features)]
    losses = LOSSES[loss](block.targets(), np.cumsum(contributions, axis=0))
    weights = block.point_weights()
    return np.append(losses @ weights, weights.sum())
