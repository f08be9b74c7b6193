"""The parameters of the stages for categories."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import sets_params
from mllib.ml.settings import choice, flag, integer, texts
from mllib.ml.stage_params.columns import ManyColumnParams, OneColumnParams


class StringIndexerParams(ManyColumnParams):
    """The parameters of `StringIndexer` and its model."""

    stringOrderType = choice(
        "which label gets 0", ["frequencyDesc", "frequencyAsc", "alphabetDesc", "alphabetAsc"], default="frequencyDesc"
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
        stringOrderType: str = "frequencyDesc",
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
        stringOrderType: str = "frequencyDesc",
        handleInvalid: str = "error",
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getStringOrderType(self) -> str:
        """Which label gets 0."""
        return self.getOrDefault(self.stringOrderType)

    def setStringOrderType(self, value: str) -> Self:
        """Set which label gets 0: "frequencyDesc", "frequencyAsc", "alphabetDesc" or "alphabetAsc"."""
        return self._set(stringOrderType=value)

    def getHandleInvalid(self) -> str:
        """What to do with a value that is missing or unknown."""
        return self.getOrDefault(self.handleInvalid)

    def setHandleInvalid(self, value: str) -> Self:
        """Set what to do with a value that is missing or unknown: "error", "skip" or "keep"."""
        return self._set(handleInvalid=value)


class OneHotEncoderParams(ManyColumnParams):
    """The parameters of `OneHotEncoder` and its model."""

    dropLast = flag("whether the last category has no flag of its own, and is all zeros", default=True)
    handleInvalid = choice("what to do with an unknown category", ["error", "keep"], default="error")

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inputCols: list[str] | None = None,
        outputCols: list[str] | None = None,
        dropLast: bool = True,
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
        dropLast: bool = True,
        handleInvalid: str = "error",
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getDropLast(self) -> bool:
        """Whether the last category has no flag of its own, and is all zeros."""
        return self.getOrDefault(self.dropLast)

    def setDropLast(self, value: bool) -> Self:
        """Set whether the last category has no flag of its own, and is all zeros."""
        return self._set(dropLast=value)

    def getHandleInvalid(self) -> str:
        """What to do with an unknown category."""
        return self.getOrDefault(self.handleInvalid)

    def setHandleInvalid(self, value: str) -> Self:
        """Set what to do with an unknown category: "error" or "keep"."""
        return self._set(handleInvalid=value)


class IndexToStringParams(OneColumnParams):
    """The parameters of `IndexToString`."""

    labels = texts("the label of each index, if not those that a StringIndexer has recorded on the column")

    @sets_params
    def __init__(
        self, *, inputCol: str | None = None, outputCol: str | None = None, labels: list[str] | None = None
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self, *, inputCol: str | None = None, outputCol: str | None = None, labels: list[str] | None = None
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getLabels(self) -> list[str]:
        """The label of each index, if not those that a StringIndexer has recorded on the column."""
        return self.getOrDefault(self.labels)

    def setLabels(self, value: list[str]) -> Self:
        """Set the label of each index, if not those that a StringIndexer has recorded on the column."""
        return self._set(labels=value)


class VectorIndexerParams(OneColumnParams):
    """The parameters of `VectorIndexer` and its model."""

    maxCategories = integer("the most different values that a categorical feature has", default=20, at_least=2)
    handleInvalid = choice(
        "what to do with a value that is missing or unknown", ["error", "skip", "keep"], default="error"
    )

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        maxCategories: int = 20,
        handleInvalid: str = "error",
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        maxCategories: int = 20,
        handleInvalid: str = "error",
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getMaxCategories(self) -> int:
        """The most different values that a categorical feature has."""
        return self.getOrDefault(self.maxCategories)

    def setMaxCategories(self, value: int) -> Self:
        """Set the most different values that a categorical feature has: at least 2."""
        return self._set(maxCategories=value)

    def getHandleInvalid(self) -> str:
        """What to do with a value that is missing or unknown."""
        return self.getOrDefault(self.handleInvalid)

    def setHandleInvalid(self, value: str) -> Self:
        """Set what to do with a value that is missing or unknown: "error", "skip" or "keep"."""
        return self._set(handleInvalid=value)
