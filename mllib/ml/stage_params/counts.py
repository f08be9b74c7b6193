"""The parameters of the stages that count words."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import sets_params
from mllib.ml.settings import flag, integer, number
from mllib.ml.stage_params.columns import OneColumnParams


class HashingTFParams(OneColumnParams):
    """The parameters of `HashingTF`."""

    binary = flag("whether every count above 0 becomes 1", default=False)
    numFeatures = integer("the length of the vectors", default=262_144, at_least=1)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        binary: bool = False,
        numFeatures: int = 262_144,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        binary: bool = False,
        numFeatures: int = 262_144,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getBinary(self) -> bool:
        """Whether every count above 0 becomes 1."""
        return self.getOrDefault(self.binary)

    def setBinary(self, value: bool) -> Self:
        """Set whether every count above 0 becomes 1."""
        return self._set(binary=value)

    def getNumFeatures(self) -> int:
        """The length of the vectors."""
        return self.getOrDefault(self.numFeatures)

    def setNumFeatures(self, value: int) -> Self:
        """Set the length of the vectors: at least 1."""
        return self._set(numFeatures=value)


class CountVectorizerParams(OneColumnParams):
    """The parameters of `CountVectorizer` and its model."""

    minTF = number(
        "the fewest times that a word must occur in a document to count (a share of its words, if below 1)",
        default=1.0,
        at_least=0,
    )
    minDF = number("the fewest documents that a word must be in (a share of them, if below 1)", default=1.0, at_least=0)
    maxDF = number(
        "the most documents that a word may be in (a share of them, if below 1)", default=2.0**63, at_least=0
    )
    vocabSize = integer("the most words to keep", default=262_144, at_least=1)
    binary = flag("whether every count above 0 becomes 1", default=False)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        minTF: float = 1.0,
        minDF: float = 1.0,
        maxDF: float = 2.0**63,
        vocabSize: int = 262_144,
        binary: bool = False,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        minTF: float = 1.0,
        minDF: float = 1.0,
        maxDF: float = 2.0**63,
        vocabSize: int = 262_144,
        binary: bool = False,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getMinTF(self) -> float:
        """The fewest times that a word must occur in a document to count (a share of its words, if below 1)."""
        return self.getOrDefault(self.minTF)

    def setMinTF(self, value: float) -> Self:
        """Set the fewest times that a word must occur in a document to count (a share of its words, if below 1): at
        least 0.
        """
        return self._set(minTF=value)

    def getMinDF(self) -> float:
        """The fewest documents that a word must be in (a share of them, if below 1)."""
        return self.getOrDefault(self.minDF)

    def setMinDF(self, value: float) -> Self:
        """Set the fewest documents that a word must be in (a share of them, if below 1): at least 0."""
        return self._set(minDF=value)

    def getMaxDF(self) -> float:
        """The most documents that a word may be in (a share of them, if below 1)."""
        return self.getOrDefault(self.maxDF)

    def setMaxDF(self, value: float) -> Self:
        """Set the most documents that a word may be in (a share of them, if below 1): at least 0."""
        return self._set(maxDF=value)

    def getVocabSize(self) -> int:
        """The most words to keep."""
        return self.getOrDefault(self.vocabSize)

    def setVocabSize(self, value: int) -> Self:
        """Set the most words to keep: at least 1."""
        return self._set(vocabSize=value)

    def getBinary(self) -> bool:
        """Whether every count above 0 becomes 1."""
        return self.getOrDefault(self.binary)

    def setBinary(self, value: bool) -> Self:
        """Set whether every count above 0 becomes 1."""
        return self._set(binary=value)


class IDFParams(OneColumnParams):
    """The parameters of `IDF` and its model."""

    minDocFreq = integer("the fewest documents that a word must be in to get a weight above 0", default=0, at_least=0)

    @sets_params
    def __init__(self, *, inputCol: str | None = None, outputCol: str | None = None, minDocFreq: int = 0) -> None:
        super().__init__()

    @sets_params
    def setParams(self, *, inputCol: str | None = None, outputCol: str | None = None, minDocFreq: int = 0) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getMinDocFreq(self) -> int:
        """The fewest documents that a word must be in to get a weight above 0."""
        return self.getOrDefault(self.minDocFreq)

    def setMinDocFreq(self, value: int) -> Self:
        """Set the fewest documents that a word must be in to get a weight above 0: at least 0."""
        return self._set(minDocFreq=value)
