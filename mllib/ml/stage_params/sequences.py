"""The parameters of PrefixSpan."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import integer, number, text


class PrefixSpanParams(BuiltInStage):
    """The parameters of `PrefixSpan`."""

    sequenceCol = text("the column of sequences, each an array of arrays of items", default="sequence")
    minSupport = number("the least share of the sequences that a pattern must be in", default=0.1, at_least=0)
    maxPatternLength = integer("the most items in a pattern", default=10, at_least=1)
    maxLocalProjDBSize = integer(
        "the size from which Spark divides a prefix's work further (no effect here)", default=32000000, at_least=1
    )

    @sets_params
    def __init__(
        self,
        *,
        sequenceCol: str = "sequence",
        minSupport: float = 0.1,
        maxPatternLength: int = 10,
        maxLocalProjDBSize: int = 32000000,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        sequenceCol: str = "sequence",
        minSupport: float = 0.1,
        maxPatternLength: int = 10,
        maxLocalProjDBSize: int = 32000000,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getSequenceCol(self) -> str:
        """The column of sequences, each an array of arrays of items."""
        return self.getOrDefault(self.sequenceCol)

    def setSequenceCol(self, value: str) -> Self:
        """Set the column of sequences, each an array of arrays of items."""
        return self._set(sequenceCol=value)

    def getMinSupport(self) -> float:
        """The least share of the sequences that a pattern must be in."""
        return self.getOrDefault(self.minSupport)

    def setMinSupport(self, value: float) -> Self:
        """Set the least share of the sequences that a pattern must be in."""
        return self._set(minSupport=value)

    def getMaxPatternLength(self) -> int:
        """The most items in a pattern."""
        return self.getOrDefault(self.maxPatternLength)

    def setMaxPatternLength(self, value: int) -> Self:
        """Set the most items in a pattern."""
        return self._set(maxPatternLength=value)

    def getMaxLocalProjDBSize(self) -> int:
        """The size from which Spark divides a prefix's work further (no effect here)."""
        return self.getOrDefault(self.maxLocalProjDBSize)

    def setMaxLocalProjDBSize(self, value: int) -> Self:
        """Set the size from which Spark divides a prefix's work further (no effect here)."""
        return self._set(maxLocalProjDBSize=value)
