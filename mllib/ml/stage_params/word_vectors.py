"""The parameters of Word2Vec."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import integer, number, text
from mllib.ml.stage_params import rules


class Word2VecParams(BuiltInStage):
    """The parameters of `Word2Vec` and its model."""

    inputCol = text("the input column")
    outputCol = text("the output column", default=rules.default_output_column)
    vectorSize = integer("the size of a word's vector", default=100, at_least=1)
    minCount = integer("how often a word must occur to get a vector", default=5, at_least=0)
    windowSize = integer("how many words on each side are a word's context", default=5, at_least=1)
    maxSentenceLength = integer("the length into which longer sentences are cut", default=1000, at_least=1)
    numPartitions = integer("the number of tasks that learn side by side", default=1, at_least=1)
    stepSize = number("the size of the first step", default=0.025, above=0)
    maxIter = integer("the largest number of iterations", default=1, at_least=0)
    seed = integer("the seed of the random numbers", default=rules.default_seed)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        vectorSize: int = 100,
        minCount: int = 5,
        windowSize: int = 5,
        maxSentenceLength: int = 1000,
        numPartitions: int = 1,
        stepSize: float = 0.025,
        maxIter: int = 1,
        seed: int | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        vectorSize: int = 100,
        minCount: int = 5,
        windowSize: int = 5,
        maxSentenceLength: int = 1000,
        numPartitions: int = 1,
        stepSize: float = 0.025,
        maxIter: int = 1,
        seed: int | None = None,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getInputCol(self) -> str:
        """The input column."""
        return self.getOrDefault(self.inputCol)

    def setInputCol(self, value: str) -> Self:
        """Set the input column."""
        return self._set(inputCol=value)

    def getOutputCol(self) -> str:
        """The output column."""
        return self.getOrDefault(self.outputCol)

    def setOutputCol(self, value: str) -> Self:
        """Set the output column."""
        return self._set(outputCol=value)

    def getVectorSize(self) -> int:
        """The size of a word's vector."""
        return self.getOrDefault(self.vectorSize)

    def setVectorSize(self, value: int) -> Self:
        """Set the size of a word's vector."""
        return self._set(vectorSize=value)

    def getMinCount(self) -> int:
        """How often a word must occur to get a vector."""
        return self.getOrDefault(self.minCount)

    def setMinCount(self, value: int) -> Self:
        """Set how often a word must occur to get a vector."""
        return self._set(minCount=value)

    def getWindowSize(self) -> int:
        """How many words on each side are a word's context."""
        return self.getOrDefault(self.windowSize)

    def setWindowSize(self, value: int) -> Self:
        """Set how many words on each side are a word's context."""
        return self._set(windowSize=value)

    def getMaxSentenceLength(self) -> int:
        """The length into which longer sentences are cut."""
        return self.getOrDefault(self.maxSentenceLength)

    def setMaxSentenceLength(self, value: int) -> Self:
        """Set the length into which longer sentences are cut."""
        return self._set(maxSentenceLength=value)

    def getNumPartitions(self) -> int:
        """The number of tasks that learn side by side."""
        return self.getOrDefault(self.numPartitions)

    def setNumPartitions(self, value: int) -> Self:
        """Set the number of tasks that learn side by side."""
        return self._set(numPartitions=value)

    def getStepSize(self) -> float:
        """The size of the first step."""
        return self.getOrDefault(self.stepSize)

    def setStepSize(self, value: float) -> Self:
        """Set the size of the first step."""
        return self._set(stepSize=value)

    def getMaxIter(self) -> int:
        """The largest number of iterations."""
        return self.getOrDefault(self.maxIter)

    def setMaxIter(self, value: int) -> Self:
        """Set the largest number of iterations."""
        return self._set(maxIter=value)

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)
