"""The parameters of gradient-boosted trees."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from mllib.ml.builtin_stage import sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.params import Param
from mllib.ml.settings import Setting, choice, integer, number, text
from mllib.ml.stage_params import rules
from mllib.ml.stage_params.trees import TreeParams


class GBTClassifierParams(TreeParams):
    """The parameters of `GBTClassifier` and its model."""

    rawPredictionCol = text("the column of each class's score", default="rawPrediction")
    probabilityCol = text("the column of each class's probability", default="probability")
    lossType = choice("the loss that each tree lowers", ["logistic"], default="logistic")
    maxIter = integer("the number of trees", default=20, at_least=1)
    stepSize = number("the weight of each tree after the first", default=0.1, above=0, at_most=1)
    featureSubsetStrategy = text("how many features each split tries", default="all", rule=rules.FEATURE_SUBSET)
    subsamplingRate = number("the share of the rows that each tree sees", default=1.0, above=0, at_most=1)
    impurity = choice("the measure of impurity that a split lowers", ["variance"], default="variance")
    thresholds: Param = Setting(
        "the threshold of each class, by which its probability is divided before the highest is chosen",
        TypeConverters.toListFloat,
        rule=rules.CLASS_THRESHOLDS,
    )
    validationIndicatorCol = text("the column that marks the rows for early stopping")
    validationTol = number(
        "the tolerance of early stopping, which only validationIndicatorCol turns on", default=0.01, at_least=0
    )

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        rawPredictionCol: str = "rawPrediction",
        probabilityCol: str = "probability",
        weightCol: str | None = None,
        lossType: str = "logistic",
        maxIter: int = 20,
        stepSize: float = 0.1,
        featureSubsetStrategy: str = "all",
        subsamplingRate: float = 1.0,
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minWeightFractionPerNode: float = 0.0,
        minInfoGain: float = 0.0,
        impurity: str = "variance",
        leafCol: str = "",
        seed: int | None = None,
        thresholds: Sequence[float] | None = None,
        validationIndicatorCol: str | None = None,
        validationTol: float = 0.01,
        cacheNodeIds: bool = False,
        maxMemoryInMB: int = 256,
        checkpointInterval: int = 10,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        rawPredictionCol: str = "rawPrediction",
        probabilityCol: str = "probability",
        weightCol: str | None = None,
        lossType: str = "logistic",
        maxIter: int = 20,
        stepSize: float = 0.1,
        featureSubsetStrategy: str = "all",
        subsamplingRate: float = 1.0,
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minWeightFractionPerNode: float = 0.0,
        minInfoGain: float = 0.0,
        impurity: str = "variance",
        leafCol: str = "",
        seed: int | None = None,
        thresholds: Sequence[float] | None = None,
        validationIndicatorCol: str | None = None,
        validationTol: float = 0.01,
        cacheNodeIds: bool = False,
        maxMemoryInMB: int = 256,
        checkpointInterval: int = 10,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getRawPredictionCol(self) -> str:
        """The column of each class's score."""
        return self.getOrDefault(self.rawPredictionCol)

    def setRawPredictionCol(self, value: str) -> Self:
        """Set the column of each class's score."""
        return self._set(rawPredictionCol=value)

    def getProbabilityCol(self) -> str:
        """The column of each class's probability."""
        return self.getOrDefault(self.probabilityCol)

    def setProbabilityCol(self, value: str) -> Self:
        """Set the column of each class's probability."""
        return self._set(probabilityCol=value)

    def getLossType(self) -> str:
        """The loss that each tree lowers."""
        return self.getOrDefault(self.lossType)

    def setLossType(self, value: str) -> Self:
        """Set the loss that each tree lowers: "logistic"."""
        return self._set(lossType=value)

    def getMaxIter(self) -> int:
        """The number of trees."""
        return self.getOrDefault(self.maxIter)

    def setMaxIter(self, value: int) -> Self:
        """Set the number of trees: at least 1."""
        return self._set(maxIter=value)

    def getStepSize(self) -> float:
        """The weight of each tree after the first."""
        return self.getOrDefault(self.stepSize)

    def setStepSize(self, value: float) -> Self:
        """Set the weight of each tree after the first: above 0 and at most 1."""
        return self._set(stepSize=value)

    def getFeatureSubsetStrategy(self) -> str:
        """How many features each split tries."""
        return self.getOrDefault(self.featureSubsetStrategy)

    def setFeatureSubsetStrategy(self, value: str) -> Self:
        """Set how many features each split tries: auto, all, onethird, sqrt, log2, a whole number above 0, or a share
        up to 1.
        """
        return self._set(featureSubsetStrategy=value)

    def getSubsamplingRate(self) -> float:
        """The share of the rows that each tree sees."""
        return self.getOrDefault(self.subsamplingRate)

    def setSubsamplingRate(self, value: float) -> Self:
        """Set the share of the rows that each tree sees: above 0 and at most 1."""
        return self._set(subsamplingRate=value)

    def getImpurity(self) -> str:
        """The measure of impurity that a split lowers."""
        return self.getOrDefault(self.impurity)

    def setImpurity(self, value: str) -> Self:
        """Set the measure of impurity that a split lowers: "variance"."""
        return self._set(impurity=value)

    def getThresholds(self) -> list[float]:
        """The threshold of each class, by which its probability is divided before the highest is chosen."""
        return self.getOrDefault(self.thresholds)

    def setThresholds(self, value: Sequence[float]) -> Self:
        """Set the threshold of each class, by which its probability is divided before the highest is chosen: numbers
        above 0, of which one may be 0.
        """
        return self._set(thresholds=value)

    def getValidationIndicatorCol(self) -> str:
        """The column that marks the rows for early stopping."""
        return self.getOrDefault(self.validationIndicatorCol)

    def setValidationIndicatorCol(self, value: str) -> Self:
        """Set the column that marks the rows for early stopping."""
        return self._set(validationIndicatorCol=value)

    def getValidationTol(self) -> float:
        """The tolerance of early stopping, which only validationIndicatorCol turns on."""
        return self.getOrDefault(self.validationTol)

    def setValidationTol(self, value: float) -> Self:
        """Set the tolerance of early stopping, which only validationIndicatorCol turns on: at least 0."""
        return self._set(validationTol=value)


class GBTRegressorParams(TreeParams):
    """The parameters of `GBTRegressor` and its model."""

    lossType = choice("the loss that each tree lowers", ["squared", "absolute"], default="squared")
    maxIter = integer("the number of trees", default=20, at_least=1)
    stepSize = number("the weight of each tree after the first", default=0.1, above=0, at_most=1)
    featureSubsetStrategy = text("how many features each split tries", default="all", rule=rules.FEATURE_SUBSET)
    subsamplingRate = number("the share of the rows that each tree sees", default=1.0, above=0, at_most=1)
    impurity = choice("the measure of impurity that a split lowers", ["variance"], default="variance")
    validationIndicatorCol = text("the column that marks the rows for early stopping")
    validationTol = number(
        "the tolerance of early stopping, which only validationIndicatorCol turns on", default=0.01, at_least=0
    )

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        lossType: str = "squared",
        maxIter: int = 20,
        stepSize: float = 0.1,
        featureSubsetStrategy: str = "all",
        subsamplingRate: float = 1.0,
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minWeightFractionPerNode: float = 0.0,
        minInfoGain: float = 0.0,
        impurity: str = "variance",
        leafCol: str = "",
        seed: int | None = None,
        validationIndicatorCol: str | None = None,
        validationTol: float = 0.01,
        cacheNodeIds: bool = False,
        maxMemoryInMB: int = 256,
        checkpointInterval: int = 10,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        lossType: str = "squared",
        maxIter: int = 20,
        stepSize: float = 0.1,
        featureSubsetStrategy: str = "all",
        subsamplingRate: float = 1.0,
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minWeightFractionPerNode: float = 0.0,
        minInfoGain: float = 0.0,
        impurity: str = "variance",
        leafCol: str = "",
        seed: int | None = None,
        validationIndicatorCol: str | None = None,
        validationTol: float = 0.01,
        cacheNodeIds: bool = False,
        maxMemoryInMB: int = 256,
        checkpointInterval: int = 10,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getLossType(self) -> str:
        """The loss that each tree lowers."""
        return self.getOrDefault(self.lossType)

    def setLossType(self, value: str) -> Self:
        """Set the loss that each tree lowers: "squared" or "absolute"."""
        return self._set(lossType=value)

    def getMaxIter(self) -> int:
        """The number of trees."""
        return self.getOrDefault(self.maxIter)

    def setMaxIter(self, value: int) -> Self:
        """Set the number of trees: at least 1."""
        return self._set(maxIter=value)

    def getStepSize(self) -> float:
        """The weight of each tree after the first."""
        return self.getOrDefault(self.stepSize)

    def setStepSize(self, value: float) -> Self:
        """Set the weight of each tree after the first: above 0 and at most 1."""
        return self._set(stepSize=value)

    def getFeatureSubsetStrategy(self) -> str:
        """How many features each split tries."""
        return self.getOrDefault(self.featureSubsetStrategy)

    def setFeatureSubsetStrategy(self, value: str) -> Self:
        """Set how many features each split tries: auto, all, onethird, sqrt, log2, a whole number above 0, or a share
        up to 1.
        """
        return self._set(featureSubsetStrategy=value)

    def getSubsamplingRate(self) -> float:
        """The share of the rows that each tree sees."""
        return self.getOrDefault(self.subsamplingRate)

    def setSubsamplingRate(self, value: float) -> Self:
        """Set the share of the rows that each tree sees: above 0 and at most 1."""
        return self._set(subsamplingRate=value)

    def getImpurity(self) -> str:
        """The measure of impurity that a split lowers."""
        return self.getOrDefault(self.impurity)

    def setImpurity(self, value: str) -> Self:
        """Set the measure of impurity that a split lowers: "variance"."""
        return self._set(impurity=value)

    def getValidationIndicatorCol(self) -> str:
        """The column that marks the rows for early stopping."""
        return self.getOrDefault(self.validationIndicatorCol)

    def setValidationIndicatorCol(self, value: str) -> Self:
        """Set the column that marks the rows for early stopping."""
        return self._set(validationIndicatorCol=value)

    def getValidationTol(self) -> float:
        """The tolerance of early stopping, which only validationIndicatorCol turns on."""
        return self.getOrDefault(self.validationTol)

    def setValidationTol(self, value: float) -> Self:
        """Set the tolerance of early stopping, which only validationIndicatorCol turns on: at least 0."""
        return self._set(validationTol=value)
