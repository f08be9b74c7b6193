"""The parameters of the stages for columns of numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Self

from mllib.ml.builtin_stage import sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.params import Param
from mllib.ml.settings import Setting, choice, integer, number
from mllib.ml.stage_params import rules
from mllib.ml.stage_params.columns import ManyColumnParams


class BinarizerParams(ManyColumnParams):
    """The parameters of `Binarizer`."""

    threshold = number("the number above which a value becomes 1", default=0.0)
    thresholds: Param = Setting("the threshold of each input column", TypeConverters.toListFloat)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inputCols: list[str] | None = None,
        outputCols: list[str] | None = None,
        threshold: float = 0.0,
        thresholds: Sequence[float] | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inputCols: list[str] | None = None,
        outputCols: list[str] | None = None,
        threshold: float = 0.0,
        thresholds: Sequence[float] | None = None,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getThreshold(self) -> float:
        """The number above which a value becomes 1."""
        return self.getOrDefault(self.threshold)

    def setThreshold(self, value: float) -> Self:
        """Set the number above which a value becomes 1."""
        return self._set(threshold=value)

    def getThresholds(self) -> list[float]:
        """The threshold of each input column."""
        return self.getOrDefault(self.thresholds)

    def setThresholds(self, value: Sequence[float]) -> Self:
        """Set the threshold of each input column."""
        return self._set(thresholds=value)


class BucketizerParams(ManyColumnParams):
    """The parameters of `Bucketizer`."""

    splits: Param = Setting("the boundaries of the buckets", TypeConverters.toListFloat, rule=rules.SPLITS)
    splitsArray: Param = Setting(
        "the splits of each input column", TypeConverters.toListListFloat, rule=rules.LISTS_OF_SPLITS
    )
    handleInvalid = choice(
        "what to do with a value that is missing or unknown", ["error", "skip", "keep"], default="error"
    )

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inputCols: list[str] | None = None,
        outputCols: list[str] | None = None,
        splits: Sequence[float] | None = None,
        splitsArray: Sequence[Sequence[float]] | None = None,
        handleInvalid: str = "error",
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inputCols: list[str] | None = None,
        outputCols: list[str] | None = None,
        splits: Sequence[float] | None = None,
        splitsArray: Sequence[Sequence[float]] | None = None,
        handleInvalid: str = "error",
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getSplits(self) -> list[float]:
        """The boundaries of the buckets."""
        return self.getOrDefault(self.splits)

    def setSplits(self, value: Sequence[float]) -> Self:
        """Set the boundaries of the buckets: three or more rising numbers."""
        return self._set(splits=value)

    def getSplitsArray(self) -> list[list[float]]:
        """The splits of each input column."""
        return self.getOrDefault(self.splitsArray)

    def setSplitsArray(self, value: Sequence[Sequence[float]]) -> Self:
        """Set the splits of each input column: lists of three or more rising numbers."""
        return self._set(splitsArray=value)

    def getHandleInvalid(self) -> str:
        """What to do with a value that is missing or unknown."""
        return self.getOrDefault(self.handleInvalid)

    def setHandleInvalid(self, value: str) -> Self:
        """Set what to do with a value that is missing or unknown: "error", "skip" or "keep"."""
        return self._set(handleInvalid=value)


class QuantileDiscretizerParams(ManyColumnParams):
    """The parameters of `QuantileDiscretizer`."""

    numBuckets = integer("the number of buckets", default=2, at_least=2)
    numBucketsArray: Param = Setting(
        "the number of buckets for each input column", TypeConverters.toListInt, rule=rules.BUCKET_COUNTS
    )
    handleInvalid = choice(
        "what to do with a value that is missing or unknown", ["error", "skip", "keep"], default="error"
    )
    relativeError = number("the error that a quantile may have", default=0.001, at_least=0, at_most=1)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inputCols: list[str] | None = None,
        outputCols: list[str] | None = None,
        numBuckets: int = 2,
        numBucketsArray: Sequence[int] | None = None,
        handleInvalid: str = "error",
        relativeError: float = 0.001,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inputCols: list[str] | None = None,
        outputCols: list[str] | None = None,
        numBuckets: int = 2,
        numBucketsArray: Sequence[int] | None = None,
        handleInvalid: str = "error",
        relativeError: float = 0.001,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getNumBuckets(self) -> int:
        """The number of buckets."""
        return self.getOrDefault(self.numBuckets)

    def setNumBuckets(self, value: int) -> Self:
        """Set the number of buckets: at least 2."""
        return self._set(numBuckets=value)

    def getNumBucketsArray(self) -> list[int]:
        """The number of buckets for each input column."""
        return self.getOrDefault(self.numBucketsArray)

    def setNumBucketsArray(self, value: Sequence[int]) -> Self:
        """Set the number of buckets for each input column: at least 2."""
        return self._set(numBucketsArray=value)

    def getHandleInvalid(self) -> str:
        """What to do with a value that is missing or unknown."""
        return self.getOrDefault(self.handleInvalid)

    def setHandleInvalid(self, value: str) -> Self:
        """Set what to do with a value that is missing or unknown: "error", "skip" or "keep"."""
        return self._set(handleInvalid=value)

    def getRelativeError(self) -> float:
        """The error that a quantile may have."""
        return self.getOrDefault(self.relativeError)

    def setRelativeError(self, value: float) -> Self:
        """Set the error that a quantile may have: from 0 to 1."""
        return self._set(relativeError=value)


class ImputerParams(ManyColumnParams):
    """The parameters of `Imputer` and its model."""

    strategy = choice("what takes the place of a missing value", ["mean", "median", "mode"], default="mean")
    missingValue = number("the value that, like NULL, stands for a missing one", default=math.nan)
    relativeError = number("the error that a quantile may have", default=0.001, at_least=0, at_most=1)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inputCols: list[str] | None = None,
        outputCols: list[str] | None = None,
        strategy: str = "mean",
        missingValue: float = math.nan,
        relativeError: float = 0.001,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inputCols: list[str] | None = None,
        outputCols: list[str] | None = None,
        strategy: str = "mean",
        missingValue: float = math.nan,
        relativeError: float = 0.001,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getStrategy(self) -> str:
        """What takes the place of a missing value."""
        return self.getOrDefault(self.strategy)

    def setStrategy(self, value: str) -> Self:
        """Set what takes the place of a missing value: "mean", "median" or "mode"."""
        return self._set(strategy=value)

    def getMissingValue(self) -> float:
        """The value that, like NULL, stands for a missing one."""
        return self.getOrDefault(self.missingValue)

    def setMissingValue(self, value: float) -> Self:
        """Set the value that, like NULL, stands for a missing one."""
        return self._set(missingValue=value)

    def getRelativeError(self) -> float:
        """The error that a quantile may have."""
        return self.getOrDefault(self.relativeError)

    def setRelativeError(self, value: float) -> Self:
        """Set the error that a quantile may have: from 0 to 1."""
        return self._set(relativeError=value)
