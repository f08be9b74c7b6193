"""The parameters of isotonic regression."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import sets_params
from mllib.ml.settings import flag, integer
from mllib.ml.stage_params.columns import SupervisedParams


class IsotonicRegressionParams(SupervisedParams):
    """The parameters of `IsotonicRegression` and its model."""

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
