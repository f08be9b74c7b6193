"""The parameters of isotonic regression."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import flag, integer, text


class IsotonicRegressionParams(BuiltInStage):
    """The parameters of `IsotonicRegression` and its model."""

    featuresCol = text("the column of feature vectors", default="features")
    labelCol = text("the column of labels", default="label")
    predictionCol = text("the column of predictions", default="prediction")
    weightCol = text("the column of the rows' weights")
    isotonic = flag("whether the predictions rise with the feature, and do not fall", default=True)
    featureIndex = integer("the index of the feature, if the column holds vectors", default=0)

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        isotonic: bool = True,
        featureIndex: int = 0,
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
        isotonic: bool = True,
        featureIndex: int = 0,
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

    def getIsotonic(self) -> bool:
        """Whether the predictions rise with the feature, and do not fall."""
        return self.getOrDefault(self.isotonic)

    def setIsotonic(self, value: bool) -> Self:
        """Set whether the predictions rise with the feature, and do not fall."""
        return self._set(isotonic=value)

    def getFeatureIndex(self) -> int:
        """The index of the feature, if the column holds vectors."""
        return self.getOrDefault(self.featureIndex)

    def setFeatureIndex(self, value: int) -> Self:
        """Set the index of the feature, if the column holds vectors."""
        return self._set(featureIndex=value)
