"""The parameters of the stages that rescale vectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from mllib.linalg.vectors import Vector
from mllib.ml.builtin_stage import sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.params import Param
from mllib.ml.settings import Setting, flag, number
from mllib.ml.stage_params.columns import OneColumnParams


class ElementwiseProductParams(OneColumnParams):
    """The parameters of `ElementwiseProduct`."""

    scalingVec: Param = Setting("the factor of each value", TypeConverters.toVector)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        scalingVec: Vector | Sequence[float] | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        scalingVec: Vector | Sequence[float] | None = None,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getScalingVec(self) -> Vector:
        """The factor of each value."""
        return self.getOrDefault(self.scalingVec)

    def setScalingVec(self, value: Vector | Sequence[float]) -> Self:
        """Set the factor of each value."""
        return self._set(scalingVec=value)


class NormalizerParams(OneColumnParams):
    """The parameters of `Normalizer`."""

    p = number("the power of the norm", default=2.0, at_least=1)

    @sets_params
    def __init__(self, *, inputCol: str | None = None, outputCol: str | None = None, p: float = 2.0) -> None:
        super().__init__()

    @sets_params
    def setParams(self, *, inputCol: str | None = None, outputCol: str | None = None, p: float = 2.0) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getP(self) -> float:
        """The power of the norm."""
        return self.getOrDefault(self.p)

    def setP(self, value: float) -> Self:
        """Set the power of the norm: at least 1."""
        return self._set(p=value)


class StandardScalerParams(OneColumnParams):
    """The parameters of `StandardScaler` and its model."""

    withMean = flag("whether to subtract the mean", default=False)
    withStd = flag("whether to divide by the standard deviation", default=True)

    @sets_params
    def __init__(
        self, *, inputCol: str | None = None, outputCol: str | None = None, withMean: bool = False, withStd: bool = True
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self, *, inputCol: str | None = None, outputCol: str | None = None, withMean: bool = False, withStd: bool = True
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getWithMean(self) -> bool:
        """Whether to subtract the mean."""
        return self.getOrDefault(self.withMean)

    def setWithMean(self, value: bool) -> Self:
        """Set whether to subtract the mean."""
        return self._set(withMean=value)

    def getWithStd(self) -> bool:
        """Whether to divide by the standard deviation."""
        return self.getOrDefault(self.withStd)

    def setWithStd(self, value: bool) -> Self:
        """Set whether to divide by the standard deviation."""
        return self._set(withStd=value)


class RobustScalerParams(OneColumnParams):
    """The parameters of `RobustScaler` and its model."""

    lower = number("the quantile at which the range starts", default=0.25, above=0, below=1)
    upper = number("the quantile at which the range ends", default=0.75, above=0, below=1)
    withCentering = flag("whether to subtract the median", default=False)
    withScaling = flag("whether to divide by the range", default=True)
    relativeError = number("the error that a quantile may have", default=0.001, at_least=0, at_most=1)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        lower: float = 0.25,
        upper: float = 0.75,
        withCentering: bool = False,
        withScaling: bool = True,
        relativeError: float = 0.001,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        lower: float = 0.25,
        upper: float = 0.75,
        withCentering: bool = False,
        withScaling: bool = True,
        relativeError: float = 0.001,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getLower(self) -> float:
        """The quantile at which the range starts."""
        return self.getOrDefault(self.lower)

    def setLower(self, value: float) -> Self:
        """Set the quantile at which the range starts: above 0 and below 1."""
        return self._set(lower=value)

    def getUpper(self) -> float:
        """The quantile at which the range ends."""
        return self.getOrDefault(self.upper)

    def setUpper(self, value: float) -> Self:
        """Set the quantile at which the range ends: above 0 and below 1."""
        return self._set(upper=value)

    def getWithCentering(self) -> bool:
        """Whether to subtract the median."""
        return self.getOrDefault(self.withCentering)

    def setWithCentering(self, value: bool) -> Self:
        """Set whether to subtract the median."""
        return self._set(withCentering=value)

    def getWithScaling(self) -> bool:
        """Whether to divide by the range."""
        return self.getOrDefault(self.withScaling)

    def setWithScaling(self, value: bool) -> Self:
        """Set whether to divide by the range."""
        return self._set(withScaling=value)

    def getRelativeError(self) -> float:
        """The error that a quantile may have."""
        return self.getOrDefault(self.relativeError)

    def setRelativeError(self, value: float) -> Self:
        """Set the error that a quantile may have: from 0 to 1."""
        return self._set(relativeError=value)


class MinMaxScalerParams(OneColumnParams):
    """The parameters of `MinMaxScaler` and its model."""

    min = number("what the lowest value becomes", default=0.0)
    max = number("what the highest value becomes", default=1.0)

    @sets_params
    def __init__(
        self, *, inputCol: str | None = None, outputCol: str | None = None, min: float = 0.0, max: float = 1.0
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self, *, inputCol: str | None = None, outputCol: str | None = None, min: float = 0.0, max: float = 1.0
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getMin(self) -> float:
        """What the lowest value becomes."""
        return self.getOrDefault(self.min)

    def setMin(self, value: float) -> Self:
        """Set what the lowest value becomes."""
        return self._set(min=value)

    def getMax(self) -> float:
        """What the highest value becomes."""
        return self.getOrDefault(self.max)

    def setMax(self, value: float) -> Self:
        """Set what the highest value becomes."""
        return self._set(max=value)
