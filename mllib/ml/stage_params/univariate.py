"""The parameters of univariate feature selection."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import choice, number, text
from mllib.ml.stage_params import rules


class UnivariateFeatureSelectorParams(BuiltInStage):
    """The parameters of `UnivariateFeatureSelector` and its model."""

    featuresCol = text("the column of feature vectors", default="features")
    labelCol = text("the column of labels", default="label")
    outputCol = text("the output column", default=rules.default_output_column)
    featureType = text("whether the features are categorical or continuous", rule=rules.VARIABLE_TYPE)
    labelType = text("whether the label is categorical or continuous", rule=rules.VARIABLE_TYPE)
    selectionMode = choice(
        "how p-values choose features", ["numTopFeatures", "percentile", "fpr", "fdr", "fwe"], default="numTopFeatures"
    )
    selectionThreshold = number("the limit that selectionMode goes by")

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        outputCol: str | None = None,
        featureType: str | None = None,
        labelType: str | None = None,
        selectionMode: str = "numTopFeatures",
        selectionThreshold: float | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        outputCol: str | None = None,
        featureType: str | None = None,
        labelType: str | None = None,
        selectionMode: str = "numTopFeatures",
        selectionThreshold: float | None = None,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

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

    def getOutputCol(self) -> str:
        """The output column."""
        return self.getOrDefault(self.outputCol)

    def setOutputCol(self, value: str) -> Self:
        """Set the output column."""
        return self._set(outputCol=value)

    def getFeatureType(self) -> str:
        """Whether the features are categorical or continuous."""
        return self.getOrDefault(self.featureType)

    def setFeatureType(self, value: str) -> Self:
        """Set whether the features are categorical or continuous."""
        return self._set(featureType=value)

    def getLabelType(self) -> str:
        """Whether the label is categorical or continuous."""
        return self.getOrDefault(self.labelType)

    def setLabelType(self, value: str) -> Self:
        """Set whether the label is categorical or continuous."""
        return self._set(labelType=value)

    def getSelectionMode(self) -> str:
        """How p-values choose features."""
        return self.getOrDefault(self.selectionMode)

    def setSelectionMode(self, value: str) -> Self:
        """Set how p-values choose features."""
        return self._set(selectionMode=value)

    def getSelectionThreshold(self) -> float:
        """The limit that selectionMode goes by."""
        return self.getOrDefault(self.selectionThreshold)

    def setSelectionThreshold(self, value: float) -> Self:
        """Set the limit that selectionMode goes by."""
        return self._set(selectionThreshold=value)
