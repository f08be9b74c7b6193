"""The parameters of the stages that keep some of a vector's values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.params import Param
from mllib.ml.settings import Setting, choice, integer, number, text, texts
from mllib.ml.stage_params import rules
from mllib.ml.stage_params.columns import OneColumnParams


class VectorSlicerParams(OneColumnParams):
    """The parameters of `VectorSlicer`."""

    indices: Param = Setting(
        "the indices of the values to keep", TypeConverters.toListInt, default=[], rule=rules.INDICES
    )
    names = texts("the names of the values to keep", default=[], rule=rules.NAMES)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        indices: Sequence[int] | None = None,
        names: list[str] | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        indices: Sequence[int] | None = None,
        names: list[str] | None = None,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getIndices(self) -> list[int]:
        """The indices of the values to keep."""
        return self.getOrDefault(self.indices)

    def setIndices(self, value: Sequence[int]) -> Self:
        """Set the indices of the values to keep: at least 0, with none twice."""
        return self._set(indices=value)

    def getNames(self) -> list[str]:
        """The names of the values to keep."""
        return self.getOrDefault(self.names)

    def setNames(self, value: list[str]) -> Self:
        """Set the names of the values to keep: names that are not empty, with none twice."""
        return self._set(names=value)


class ChiSqSelectorParams(BuiltInStage):
    """The parameters of `ChiSqSelector` and its model."""

    outputCol = text("the column to add", default=rules.default_output_column)
    featuresCol = text("the column of feature vectors", default="features")
    labelCol = text("the column of labels", default="label")
    selectorType = choice(
        "which of the other parameters decides what is kept",
        ["numTopFeatures", "percentile", "fpr", "fdr", "fwe"],
        default="numTopFeatures",
    )
    numTopFeatures = integer("the number of features to keep", default=50, at_least=1)
    percentile = number("the share of the features to keep", default=0.1, at_least=0, at_most=1)
    fpr = number("the highest p-value", default=0.05, at_least=0, at_most=1)
    fdr = number("the highest rate of false discoveries", default=0.05, at_least=0, at_most=1)
    fwe = number("the highest chance of any false discovery", default=0.05, at_least=0, at_most=1)

    @sets_params
    def __init__(
        self,
        *,
        outputCol: str | None = None,
        featuresCol: str = "features",
        labelCol: str = "label",
        selectorType: str = "numTopFeatures",
        numTopFeatures: int = 50,
        percentile: float = 0.1,
        fpr: float = 0.05,
        fdr: float = 0.05,
        fwe: float = 0.05,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        outputCol: str | None = None,
        featuresCol: str = "features",
        labelCol: str = "label",
        selectorType: str = "numTopFeatures",
        numTopFeatures: int = 50,
        percentile: float = 0.1,
        fpr: float = 0.05,
        fdr: float = 0.05,
        fwe: float = 0.05,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getOutputCol(self) -> str:
        """The column to add."""
        return self.getOrDefault(self.outputCol)

    def setOutputCol(self, value: str) -> Self:
        """Set the column to add."""
        return self._set(outputCol=value)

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

    def getSelectorType(self) -> str:
        """Which of the other parameters decides what is kept."""
        return self.getOrDefault(self.selectorType)

    def setSelectorType(self, value: str) -> Self:
        """Set which of the other parameters decides what is kept: "numTopFeatures", "percentile", "fpr", "fdr" or
        "fwe".
        """
        return self._set(selectorType=value)

    def getNumTopFeatures(self) -> int:
        """The number of features to keep."""
        return self.getOrDefault(self.numTopFeatures)

    def setNumTopFeatures(self, value: int) -> Self:
        """Set the number of features to keep: at least 1."""
        return self._set(numTopFeatures=value)

    def getPercentile(self) -> float:
        """The share of the features to keep."""
        return self.getOrDefault(self.percentile)

    def setPercentile(self, value: float) -> Self:
        """Set the share of the features to keep: from 0 to 1."""
        return self._set(percentile=value)

    def getFpr(self) -> float:
        """The highest p-value."""
        return self.getOrDefault(self.fpr)

    def setFpr(self, value: float) -> Self:
        """Set the highest p-value: from 0 to 1."""
        return self._set(fpr=value)

    def getFdr(self) -> float:
        """The highest rate of false discoveries."""
        return self.getOrDefault(self.fdr)

    def setFdr(self, value: float) -> Self:
        """Set the highest rate of false discoveries: from 0 to 1."""
        return self._set(fdr=value)

    def getFwe(self) -> float:
        """The highest chance of any false discovery."""
        return self.getOrDefault(self.fwe)

    def setFwe(self, value: float) -> Self:
        """Set the highest chance of any false discovery: from 0 to 1."""
        return self._set(fwe=value)


class VarianceThresholdSelectorParams(BuiltInStage):
    """The parameters of `VarianceThresholdSelector` and its model."""

    outputCol = text("the column to add", default=rules.default_output_column)
    featuresCol = text("the column of feature vectors", default="features")
    varianceThreshold = number("the variance that a feature must be above", default=0.0, at_least=0)

    @sets_params
    def __init__(
        self, *, outputCol: str | None = None, featuresCol: str = "features", varianceThreshold: float = 0.0
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self, *, outputCol: str | None = None, featuresCol: str = "features", varianceThreshold: float = 0.0
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getOutputCol(self) -> str:
        """The column to add."""
        return self.getOrDefault(self.outputCol)

    def setOutputCol(self, value: str) -> Self:
        """Set the column to add."""
        return self._set(outputCol=value)

    def getFeaturesCol(self) -> str:
        """The column of feature vectors."""
        return self.getOrDefault(self.featuresCol)

    def setFeaturesCol(self, value: str) -> Self:
        """Set the column of feature vectors."""
        return self._set(featuresCol=value)

    def getVarianceThreshold(self) -> float:
        """The variance that a feature must be above."""
        return self.getOrDefault(self.varianceThreshold)

    def setVarianceThreshold(self, value: float) -> Self:
        """Set the variance that a feature must be above: at least 0."""
        return self._set(varianceThreshold=value)
