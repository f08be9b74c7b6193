"""Mixins for users' own stages. Each adds one parameter, with its getter and its setter."""

from __future__ import annotations

from abc import ABC
from collections.abc import Sequence
from typing import Self

from mllib.ml.builtin_stage import BuiltInStage
from mllib.ml.converters import TypeConverters
from mllib.ml.params import Param, Params
from mllib.ml.settings import Setting, choice, flag, integer, number, text, texts
from mllib.ml.stage_params import rules

__all__ = [
    "HasAggregationDepth",
    "HasBlockSize",
    "HasCheckpointInterval",
    "HasCollectSubModels",
    "HasElasticNetParam",
    "HasFeaturesCol",
    "HasFitIntercept",
    "HasHandleInvalid",
    "HasInputCol",
    "HasInputCols",
    "HasLabelCol",
    "HasMaxBlockSizeInMB",
    "HasMaxIter",
    "HasNumFeatures",
    "HasOutputCol",
    "HasOutputCols",
    "HasParallelism",
    "HasPredictionCol",
    "HasProbabilityCol",
    "HasRawPredictionCol",
    "HasRegParam",
    "HasRelativeError",
    "HasSeed",
    "HasStandardization",
    "HasStepSize",
    "HasThreshold",
    "HasThresholds",
    "HasTol",
    "HasWeightCol",
    "Param",
    "Params",
    "TypeConverters",
]


class _Mixin(Params, ABC):
    @classmethod
    def __subclasshook__(cls, other: type) -> bool:
        """Our stages inherit no mixin, but `isinstance(stage, HasInputCol)` is true of one that has the parameter."""
        is_our_mixin = cls.__module__ == __name__
        if is_our_mixin and issubclass(other, BuiltInStage) and cls._declared().keys() <= other._declared().keys():
            return True
        return NotImplemented


class HasAggregationDepth(_Mixin):
    """Gives a stage the parameter `aggregationDepth`."""

    aggregationDepth = integer("the depth of the tree in which partial results are summed", default=2)

    def getAggregationDepth(self) -> int:
        """The depth of the tree in which partial results are summed."""
        return self.getOrDefault(self.aggregationDepth)

    def setAggregationDepth(self, value: int) -> Self:
        """Set the depth of the tree in which partial results are summed."""
        return self._set(aggregationDepth=value)


class HasBlockSize(_Mixin):
    """Gives a stage the parameter `blockSize`."""

    blockSize = integer("how many rows are stacked into a matrix", default=4096)

    def getBlockSize(self) -> int:
        """How many rows are stacked into a matrix."""
        return self.getOrDefault(self.blockSize)

    def setBlockSize(self, value: int) -> Self:
        """Set how many rows are stacked into a matrix."""
        return self._set(blockSize=value)


class HasCheckpointInterval(_Mixin):
    """Gives a stage the parameter `checkpointInterval`."""

    checkpointInterval = integer("how many rounds run between checkpoints", default=10)

    def getCheckpointInterval(self) -> int:
        """How many rounds run between checkpoints."""
        return self.getOrDefault(self.checkpointInterval)

    def setCheckpointInterval(self, value: int) -> Self:
        """Set how many rounds run between checkpoints."""
        return self._set(checkpointInterval=value)


class HasCollectSubModels(_Mixin):
    """Gives a stage the parameter `collectSubModels`."""

    collectSubModels = flag("whether to keep every model that was tried", default=False)

    def getCollectSubModels(self) -> bool:
        """Whether to keep every model that was tried."""
        return self.getOrDefault(self.collectSubModels)

    def setCollectSubModels(self, value: bool) -> Self:
        """Set whether to keep every model that was tried."""
        return self._set(collectSubModels=value)


class HasElasticNetParam(_Mixin):
    """Gives a stage the parameter `elasticNetParam`."""

    elasticNetParam = number("the share of the penalty that is L1 rather than L2", default=0.0, at_least=0, at_most=1)

    def getElasticNetParam(self) -> float:
        """The share of the penalty that is L1 rather than L2."""
        return self.getOrDefault(self.elasticNetParam)

    def setElasticNetParam(self, value: float) -> Self:
        """Set the share of the penalty that is L1 rather than L2: from 0 to 1."""
        return self._set(elasticNetParam=value)


class HasFeaturesCol(_Mixin):
    """Gives a stage the parameter `featuresCol`."""

    featuresCol = text("the column of feature vectors", default="features")

    def getFeaturesCol(self) -> str:
        """The column of feature vectors."""
        return self.getOrDefault(self.featuresCol)

    def setFeaturesCol(self, value: str) -> Self:
        """Set the column of feature vectors."""
        return self._set(featuresCol=value)


class HasFitIntercept(_Mixin):
    """Gives a stage the parameter `fitIntercept`."""

    fitIntercept = flag("whether to fit an intercept", default=True)

    def getFitIntercept(self) -> bool:
        """Whether to fit an intercept."""
        return self.getOrDefault(self.fitIntercept)

    def setFitIntercept(self, value: bool) -> Self:
        """Set whether to fit an intercept."""
        return self._set(fitIntercept=value)


class HasHandleInvalid(_Mixin):
    """Gives a stage the parameter `handleInvalid`."""

    handleInvalid = choice(
        "what to do with a value that is missing or unknown", ["error", "skip", "keep"], default="error"
    )

    def getHandleInvalid(self) -> str:
        """What to do with a value that is missing or unknown."""
        return self.getOrDefault(self.handleInvalid)

    def setHandleInvalid(self, value: str) -> Self:
        """Set what to do with a value that is missing or unknown: "error", "skip" or "keep"."""
        return self._set(handleInvalid=value)


class HasInputCol(_Mixin):
    """Gives a stage the parameter `inputCol`."""

    inputCol = text("the column to read")

    def getInputCol(self) -> str:
        """The column to read."""
        return self.getOrDefault(self.inputCol)

    def setInputCol(self, value: str) -> Self:
        """Set the column to read."""
        return self._set(inputCol=value)


class HasInputCols(_Mixin):
    """Gives a stage the parameter `inputCols`."""

    inputCols = texts("the columns to read")

    def getInputCols(self) -> list[str]:
        """The columns to read."""
        return self.getOrDefault(self.inputCols)

    def setInputCols(self, value: list[str]) -> Self:
        """Set the columns to read."""
        return self._set(inputCols=value)


class HasLabelCol(_Mixin):
    """Gives a stage the parameter `labelCol`."""

    labelCol = text("the column of labels", default="label")

    def getLabelCol(self) -> str:
        """The column of labels."""
        return self.getOrDefault(self.labelCol)

    def setLabelCol(self, value: str) -> Self:
        """Set the column of labels."""
        return self._set(labelCol=value)


class HasMaxBlockSizeInMB(_Mixin):
    """Gives a stage the parameter `maxBlockSizeInMB`."""

    maxBlockSizeInMB = number("the size of the blocks in which rows are stacked", default=0.0)

    def getMaxBlockSizeInMB(self) -> float:
        """The size of the blocks in which rows are stacked."""
        return self.getOrDefault(self.maxBlockSizeInMB)

    def setMaxBlockSizeInMB(self, value: float) -> Self:
        """Set the size of the blocks in which rows are stacked."""
        return self._set(maxBlockSizeInMB=value)


class HasMaxIter(_Mixin):
    """Gives a stage the parameter `maxIter`."""

    maxIter = integer("the largest number of iterations", at_least=0)

    def getMaxIter(self) -> int:
        """The largest number of iterations."""
        return self.getOrDefault(self.maxIter)

    def setMaxIter(self, value: int) -> Self:
        """Set the largest number of iterations: at least 0."""
        return self._set(maxIter=value)


class HasNumFeatures(_Mixin):
    """Gives a stage the parameter `numFeatures`."""

    numFeatures = integer("the length of the vectors", default=262_144, at_least=1)

    def getNumFeatures(self) -> int:
        """The length of the vectors."""
        return self.getOrDefault(self.numFeatures)

    def setNumFeatures(self, value: int) -> Self:
        """Set the length of the vectors: at least 1."""
        return self._set(numFeatures=value)


class HasOutputCol(_Mixin):
    """Gives a stage the parameter `outputCol`."""

    outputCol = text("the column to add", default=rules.default_output_column)

    def getOutputCol(self) -> str:
        """The column to add."""
        return self.getOrDefault(self.outputCol)

    def setOutputCol(self, value: str) -> Self:
        """Set the column to add."""
        return self._set(outputCol=value)


class HasOutputCols(_Mixin):
    """Gives a stage the parameter `outputCols`."""

    outputCols = texts("the columns to add")

    def getOutputCols(self) -> list[str]:
        """The columns to add."""
        return self.getOrDefault(self.outputCols)

    def setOutputCols(self, value: list[str]) -> Self:
        """Set the columns to add."""
        return self._set(outputCols=value)


class HasParallelism(_Mixin):
    """Gives a stage the parameter `parallelism`."""

    parallelism = integer("how many models are fitted at once", default=1, at_least=1)

    def getParallelism(self) -> int:
        """How many models are fitted at once."""
        return self.getOrDefault(self.parallelism)

    def setParallelism(self, value: int) -> Self:
        """Set how many models are fitted at once: at least 1."""
        return self._set(parallelism=value)


class HasPredictionCol(_Mixin):
    """Gives a stage the parameter `predictionCol`."""

    predictionCol = text("the column of predictions", default="prediction")

    def getPredictionCol(self) -> str:
        """The column of predictions."""
        return self.getOrDefault(self.predictionCol)

    def setPredictionCol(self, value: str) -> Self:
        """Set the column of predictions."""
        return self._set(predictionCol=value)


class HasProbabilityCol(_Mixin):
    """Gives a stage the parameter `probabilityCol`."""

    probabilityCol = text("the column of each class's probability", default="probability")

    def getProbabilityCol(self) -> str:
        """The column of each class's probability."""
        return self.getOrDefault(self.probabilityCol)

    def setProbabilityCol(self, value: str) -> Self:
        """Set the column of each class's probability."""
        return self._set(probabilityCol=value)


class HasRawPredictionCol(_Mixin):
    """Gives a stage the parameter `rawPredictionCol`."""

    rawPredictionCol = text("the column of each class's score", default="rawPrediction")

    def getRawPredictionCol(self) -> str:
        """The column of each class's score."""
        return self.getOrDefault(self.rawPredictionCol)

    def setRawPredictionCol(self, value: str) -> Self:
        """Set the column of each class's score."""
        return self._set(rawPredictionCol=value)


class HasRegParam(_Mixin):
    """Gives a stage the parameter `regParam`."""

    regParam = number("the strength of the penalty on large weights", default=0.0, at_least=0)

    def getRegParam(self) -> float:
        """The strength of the penalty on large weights."""
        return self.getOrDefault(self.regParam)

    def setRegParam(self, value: float) -> Self:
        """Set the strength of the penalty on large weights: at least 0."""
        return self._set(regParam=value)


class HasRelativeError(_Mixin):
    """Gives a stage the parameter `relativeError`."""

    relativeError = number("the error that a quantile may have", default=0.001, at_least=0, at_most=1)

    def getRelativeError(self) -> float:
        """The error that a quantile may have."""
        return self.getOrDefault(self.relativeError)

    def setRelativeError(self, value: float) -> Self:
        """Set the error that a quantile may have: from 0 to 1."""
        return self._set(relativeError=value)


class HasSeed(_Mixin):
    """Gives a stage the parameter `seed`."""

    seed = integer("the seed of the random numbers", default=rules.default_seed)

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)


class HasStandardization(_Mixin):
    """Gives a stage the parameter `standardization`."""

    standardization = flag("whether the penalty is on the weights of standardised features", default=True)

    def getStandardization(self) -> bool:
        """Whether the penalty is on the weights of standardised features."""
        return self.getOrDefault(self.standardization)

    def setStandardization(self, value: bool) -> Self:
        """Set whether the penalty is on the weights of standardised features."""
        return self._set(standardization=value)


class HasStepSize(_Mixin):
    """Gives a stage the parameter `stepSize`."""

    stepSize = number("the size of each iteration's step", at_least=0)

    def getStepSize(self) -> float:
        """The size of each iteration's step."""
        return self.getOrDefault(self.stepSize)

    def setStepSize(self, value: float) -> Self:
        """Set the size of each iteration's step: at least 0."""
        return self._set(stepSize=value)


class HasThreshold(_Mixin):
    """Gives a stage the parameter `threshold`."""

    threshold = number("the score above which 1 is predicted", default=0.5)

    def getThreshold(self) -> float:
        """The score above which 1 is predicted."""
        return self.getOrDefault(self.threshold)

    def setThreshold(self, value: float) -> Self:
        """Set the score above which 1 is predicted."""
        return self._set(threshold=value)


class HasThresholds(_Mixin):
    """Gives a stage the parameter `thresholds`."""

    thresholds: Param = Setting(
        "the threshold of each class, by which its probability is divided before the highest is chosen",
        TypeConverters.toListFloat,
    )

    def getThresholds(self) -> list[float]:
        """The threshold of each class, by which its probability is divided before the highest is chosen."""
        return self.getOrDefault(self.thresholds)

    def setThresholds(self, value: Sequence[float]) -> Self:
        """Set the threshold of each class, by which its probability is divided before the highest is chosen."""
        return self._set(thresholds=value)


class HasTol(_Mixin):
    """Gives a stage the parameter `tol`."""

    tol = number("the change below which the search stops", default=1e-06, at_least=0)

    def getTol(self) -> float:
        """The change below which the search stops."""
        return self.getOrDefault(self.tol)

    def setTol(self, value: float) -> Self:
        """Set the change below which the search stops: at least 0."""
        return self._set(tol=value)


class HasWeightCol(_Mixin):
    """Gives a stage the parameter `weightCol`."""

    weightCol = text("the column of the rows' weights")

    def getWeightCol(self) -> str:
        """The column of the rows' weights."""
        return self.getOrDefault(self.weightCol)

    def setWeightCol(self, value: str) -> Self:
        """Set the column of the rows' weights."""
        return self._set(weightCol=value)
