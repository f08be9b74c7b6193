"""What the trees, forests and boosted trees have in common, whether they classify or regress."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from engine.core.errors import require
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.algorithms.blocks import Block, Features
from mllib.algorithms.points import Points
from mllib.algorithms.trees import binning, ensembles
from mllib.algorithms.trees.forest import Forest
from mllib.algorithms.trees.growing import MAX_DEPTH, Settings
from mllib.algorithms.trees.splitting import Criterion
from mllib.linalg.vectors import SparseVector
from mllib.ml import attributes, columns
from mllib.ml.predictors import Outputs, PredictionModel, Supervised
from mllib.ml.settings import choice, flag, number, share, text, tuning, whole
from mllib.ml.shared import HasCheckpointInterval, HasSeed
from mllib.ml.vector_arrays import VECTOR

# Each loss, by its name in mllib, and its value from the labels and the predictions.
LOSSES: dict[str, tuple[str, Callable[[np.ndarray, np.ndarray], np.ndarray]]] = {
    "logistic": ("logLoss", lambda labels, predicted: 2 * np.logaddexp(0, (2 - 4 * labels) * predicted)),
    "squared": ("leastSquaresError", lambda labels, predicted: (labels - predicted) ** 2),
    "absolute": ("leastAbsoluteError", lambda labels, predicted: np.abs(labels - predicted)),
}


class Growing(Supervised, HasSeed, HasCheckpointInterval):
    maxDepth = whole("the most splits on the way to a leaf", 5, 0, MAX_DEPTH)
    maxBins = whole("the most ranges that a feature is cut into, and the most categories", 32, 2)
    minInstancesPerNode = whole("the fewest rows on each side of a split", 1, 1)
    minWeightFractionPerNode = number("the least share of all the weight on each side of a split", 0.0, 0, 0.5)
    minInfoGain = number("the least that a split must lower the impurity by", 0.0, 0)
    impurity = choice("what a split lowers", "variance")
    leafCol = text("the column of the leaves that a row ends in", "")
    cacheNodeIds, maxMemoryInMB = tuning(False), tuning(256)

    def _plan(self, dataset: DataFrame, points: Points, classes: int) -> tuple[binning.Bins, Settings]:
        given = self._given
        described = attributes.of_vector(columns.metadata_named(dataset, given.featuresCol))
        arities = {feature: count for feature, it in described.items() if (count := attributes.categories(it))}
        widest = max(arities.values(), default=0)
        require(
            widest <= given.maxBins,
            f"A feature has {widest} categories. Raise maxBins from {given.maxBins} to that many.",
        )
        lightest, seed = given.minWeightFractionPerNode * points.summary.weight, given.seed % 2**64
        criterion = Criterion(given.impurity, given.minInstancesPerNode, given.minInfoGain, lightest)
        settings = Settings(criterion, classes, given.maxDepth, seed, prunes=getattr(given, "pruneTree", True))
        return binning.choose(points, arities, given.maxBins, seed), settings

    def _grown(self, dataset: DataFrame, points: Points, classes: int = 0) -> Forest:
        return ensembles.random_forest(points, *self._plan(dataset, points, classes))


class _Sampling(Growing):
    subsamplingRate = share("the share of the rows that each tree sees", 1.0)

    def _tried(self, points: Points, trees: int, classes: int) -> int:
        return ensembles.features_per_node(
            self._given.featureSubsetStrategy.lower(), points.dimensions, trees, not classes
        )


_SUBSETS = "how many features each split tries: auto, all, onethird, sqrt, log2, a number or a share"


class Bagging(_Sampling):
    numTrees = whole("the number of trees", 20, 1)
    bootstrap = flag("whether a tree's rows are drawn with replacement", True)
    featureSubsetStrategy = text(_SUBSETS, "auto")

    def _grown(self, dataset: DataFrame, points: Points, classes: int = 0) -> Forest:
        (bins, settings), given = self._plan(dataset, points, classes), self._given
        tried = self._tried(points, given.numTrees, classes)
        settings = settings._replace(
            trees=given.numTrees, features_per_node=tried, resamples=given.bootstrap, share=given.subsamplingRate
        )
        return ensembles.random_forest(points, bins, settings)


class Boosting(_Sampling):
    maxIter = whole("the number of trees", 20, 1)
    stepSize = share("the weight of each tree after the first", 0.1)
    featureSubsetStrategy = text(_SUBSETS, "all")
    validationIndicatorCol = text("not supported")
    validationTol = number("only for validationIndicatorCol", 0.01, 0)

    def _grown(self, dataset: DataFrame, points: Points, classes: int = 0) -> Forest:
        self._refuse("validationIndicatorCol")
        (bins, settings), given = self._plan(dataset, points, 0), self._given
        settings = settings._replace(features_per_node=self._tried(points, 1, 0), share=given.subsamplingRate)
        return ensembles.boosted(
            points, bins, settings, LOSSES[given.lossType][0], given.maxIter, given.stepSize, signed=bool(classes)
        )


class TreeModel(Growing, PredictionModel):
    _importance_is_per_tree = True

    @classmethod
    def _of(cls, estimator: Growing, forest: Forest, features: int, **more: Any) -> Self:
        return cls._from(estimator, **forest._asdict(), numFeatures=features, **more)

    @property
    def _forest(self) -> Forest:
        return Forest(*(self._learnt[name] for name in Forest._fields))

    def _predicted(self, forest: Forest, leaves: np.ndarray) -> Outputs:
        raise NotImplementedError

    def _outputs(self, points: Features) -> Outputs:
        leaves = (forest := self._forest).leaves(points)
        before = np.append(0, np.cumsum(forest.children[:, 0] == np.arange(len(forest.value))))  # how many leaves are
        numbers = before[leaves] - before[np.append(0, forest.roots[:-1] + 1)][:, None]
        return self._predicted(forest, leaves) | {
            "leafCol": (numbers if isinstance(self, Ensemble) else numbers[0]).astype(float)
        }

    def _fields(self) -> dict[str, tuple[t.DataType, attributes.Metadata]]:
        kind = VECTOR if isinstance(self, Ensemble) else t.DOUBLE
        return super()._fields() | ({"leafCol": (kind, {})} if self._given.leafCol else {})

    def predictLeaf(self, value: Any) -> Any:
        """A tree's leaves are numbered from 0, from left to right."""
        return self._for_one(value, "leafCol")

    @property
    def featureImportances(self) -> SparseVector:
        """Each feature's share of all the impurity that the splits remove."""
        forest, total = self._forest, np.zeros(self.numFeatures)
        removed = forest.gain * Criterion(self._given.impurity).weight(forest.totals)
        for span in map(forest.span, range(len(forest.roots))):
            own = np.bincount(forest.feature[span], removed[span], self.numFeatures)
            total += own / (own.sum() or 1) if self._importance_is_per_tree else own
        return SparseVector(self.numFeatures, used := np.flatnonzero(total), total[used] / total.sum())


class SingleTree(TreeModel):
    @property
    def depth(self) -> int:
        return int(self._forest.depth.max())

    @property
    def numNodes(self) -> int:
        return len(self._forest.value)

    @property
    def toDebugString(self) -> str:
        return f"{self}\n" + "".join(self._forest.describe(self._forest.roots[0], 2))


class Ensemble(TreeModel):
    _tree_class: type[SingleTree]

    @property
    def getNumTrees(self) -> int:
        return len(self._forest.roots)

    @property
    def treeWeights(self) -> list[float]:
        return self._forest.weights.tolist()

    @property
    def totalNumNodes(self) -> int:
        return len(self._forest.value)

    @property
    def trees(self) -> list[SingleTree]:
        more = {"numClasses": self._learnt.get("numClasses")}
        return [
            self._tree_class._of(self, self._forest.tree(at), self.numFeatures, **more)
            for at in range(self.getNumTrees)
        ]

    @property
    def toDebugString(self) -> str:
        forest = self._forest
        texts = ("".join(forest.describe(root, 4)) for root in forest.roots)
        return f"{self}\n" + "".join(
            f"  Tree {at} (weight {forest.weights[at]}):\n{text}" for at, text in enumerate(texts)
        )


class Boosted(Boosting, Ensemble):
    _importance_is_per_tree = False
    numTrees = Ensemble.getNumTrees

    def evaluateEachIteration(self, dataset: DataFrame, loss: str | None = None) -> list[float]:
        """The mean loss of the first tree, of the first two, and so on."""
        given, name = self._given, (loss or self._given.lossType).lower()
        require(name in LOSSES, f"loss must be one of {', '.join(LOSSES)}, not {loss!r}.")
        blocks = columns.blocks(dataset, given.featuresCol, given.labelCol, "numbers", given.weightCol)
        *sums, weight = blocks.map(partial(_losses, self._forest, name)).reduce(np.add).tolist()
        return [total / weight for total in sums]


def _losses(forest: Forest, loss: str, block: Block) -> np.ndarray:
    so_far = np.cumsum(forest.weights[:, None] * forest.value[forest.leaves(block.features)], axis=0)
    return np.append(LOSSES[loss][1](block.targets(), so_far) @ block.weights_of(), block.weights_of().sum())
