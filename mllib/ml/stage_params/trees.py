"""The parameters that trees, forests and boosted trees all have."""

from __future__ import annotations

from typing import Self

from mllib.algorithms.trees.growing import MAX_DEPTH
from mllib.ml.builtin_stage import BuiltInStage
from mllib.ml.converters import TypeConverters
from mllib.ml.params import Param
from mllib.ml.settings import Setting, flag, integer, number, text
from mllib.ml.stage_params import rules


class TreeParams(BuiltInStage):
    """The columns, and the limits within which each tree is grown."""

    featuresCol = text("the column of feature vectors", default="features")
    labelCol = text("the column of labels", default="label")
    predictionCol = text("the column of predictions", default="prediction")
    weightCol = text("the column of the rows' weights")
    maxDepth = integer("the most splits on the way to a leaf", default=5, at_least=0, at_most=MAX_DEPTH)
    maxBins = integer("the most ranges that a feature is cut into, and the most categories", default=32, at_least=2)
    minInstancesPerNode = integer("the fewest rows on each side of a split", default=1, at_least=1)
    minWeightFractionPerNode = number(
        "the least share of all the weight on each side of a split", default=0.0, at_least=0, below=0.5
    )
    minInfoGain = number("the least that a split must lower the impurity by", default=0.0, at_least=0)
    leafCol = text("the column of the leaves that a row ends in", default="")
    seed = integer("the seed of the random numbers", default=rules.default_seed)
    cacheNodeIds = flag("whether Spark caches the node that each row is in (no effect here)", default=False)
    maxMemoryInMB = integer("the memory that Spark gives to histograms (no effect here)", default=256, at_least=0)
    checkpointInterval: Param = Setting(
        "how many rounds Spark runs between checkpoints (no effect here)",
        TypeConverters.toInt,
        default=10,
        rule=rules.CHECKPOINT_INTERVAL,
    )

    def getFeaturesCol(self) -> str:
        """The column of feature vectors."""
        return self.getOrDefault(self.featuresCol)

    def setFeaturesCol(self, value: str) -> Self:
        """Set the column of feature vectors."""
        return self._set(featuresCol=value)

    def getLabelCol(self) -> str:
        """The column of labels."""
        return self.getOrDefault(self.labelCol)

    def setLabelCol(self, value: str) -> Self:
        """Set the column of labels."""
        return self._set(labelCol=value)

    def getPredictionCol(self) -> str:
        """The column of predictions."""
        return self.getOrDefault(self.predictionCol)

    def setPredictionCol(self, value: str) -> Self:
        """Set the column of predictions."""
        return self._set(predictionCol=value)

    def getWeightCol(self) -> str:
        """The column of the rows' weights."""
        return self.getOrDefault(self.weightCol)

    def setWeightCol(self, value: str) -> Self:
        """Set the column of the rows' weights."""
        return self._set(weightCol=value)

    def getMaxDepth(self) -> int:
        """The most splits on the way to a leaf."""
        return self.getOrDefault(self.maxDepth)

    def setMaxDepth(self, value: int) -> Self:
        """Set the most splits on the way to a leaf: from 0 to 30."""
        return self._set(maxDepth=value)

    def getMaxBins(self) -> int:
        """The most ranges that a feature is cut into, and the most categories."""
        return self.getOrDefault(self.maxBins)

    def setMaxBins(self, value: int) -> Self:
        """Set the most ranges that a feature is cut into, and the most categories: at least 2."""
        return self._set(maxBins=value)

    def getMinInstancesPerNode(self) -> int:
        """The fewest rows on each side of a split."""
        return self.getOrDefault(self.minInstancesPerNode)

    def setMinInstancesPerNode(self, value: int) -> Self:
        """Set the fewest rows on each side of a split: at least 1."""
        return self._set(minInstancesPerNode=value)

    def getMinWeightFractionPerNode(self) -> float:
        """The least share of all the weight on each side of a split."""
        return self.getOrDefault(self.minWeightFractionPerNode)

    def setMinWeightFractionPerNode(self, value: float) -> Self:
        """Set the least share of all the weight on each side of a split: at least 0 and below 0.5."""
        return self._set(minWeightFractionPerNode=value)

    def getMinInfoGain(self) -> float:
        """The least that a split must lower the impurity by."""
        return self.getOrDefault(self.minInfoGain)

    def setMinInfoGain(self, value: float) -> Self:
        """Set the least that a split must lower the impurity by: at least 0."""
        return self._set(minInfoGain=value)

    def getLeafCol(self) -> str:
        """The column of the leaves that a row ends in."""
        return self.getOrDefault(self.leafCol)

    def setLeafCol(self, value: str) -> Self:
        """Set the column of the leaves that a row ends in."""
        return self._set(leafCol=value)

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)

    def getCacheNodeIds(self) -> bool:
        """Whether Spark caches the node that each row is in (no effect here)."""
        return self.getOrDefault(self.cacheNodeIds)

    def setCacheNodeIds(self, value: bool) -> Self:
        """Set whether Spark caches the node that each row is in (no effect here)."""
        return self._set(cacheNodeIds=value)

    def getMaxMemoryInMB(self) -> int:
        """The memory that Spark gives to histograms (no effect here)."""
        return self.getOrDefault(self.maxMemoryInMB)

    def setMaxMemoryInMB(self, value: int) -> Self:
        """Set the memory that Spark gives to histograms (no effect here): at least 0."""
        return self._set(maxMemoryInMB=value)

    def getCheckpointInterval(self) -> int:
        """How many rounds Spark runs between checkpoints (no effect here)."""
        return self.getOrDefault(self.checkpointInterval)

    def setCheckpointInterval(self, value: int) -> Self:
        """Set how many rounds Spark runs between checkpoints (no effect here): at least 1, or -1 for never."""
        return self._set(checkpointInterval=value)
