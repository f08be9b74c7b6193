"""The parameters of locality-sensitive hashing."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import integer, number, text
from mllib.ml.stage_params import rules


class MinHashLSHParams(BuiltInStage):
    """The parameters of `MinHashLSH` and its model."""

    inputCol = text("the input column")
    outputCol = text("the output column", default=rules.default_output_column)
    numHashTables = integer("the number of hashes of each vector", default=1, at_least=1)
    seed = integer("the seed of the random numbers", default=rules.default_seed)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        numHashTables: int = 1,
        seed: int | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        numHashTables: int = 1,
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

    def getNumHashTables(self) -> int:
        """The number of hashes of each vector."""
        return self.getOrDefault(self.numHashTables)

    def setNumHashTables(self, value: int) -> Self:
        """Set the number of hashes of each vector."""
        return self._set(numHashTables=value)

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)


class BucketedRandomProjectionLSHParams(BuiltInStage):
    """The parameters of `BucketedRandomProjectionLSH` and its model."""

    inputCol = text("the input column")
    outputCol = text("the output column", default=rules.default_output_column)
    numHashTables = integer("the number of hashes of each vector", default=1, at_least=1)
    bucketLength = number("the width of a bucket", above=0)
    seed = integer("the seed of the random numbers", default=rules.default_seed)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        numHashTables: int = 1,
        bucketLength: float | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        numHashTables: int = 1,
        bucketLength: float | None = None,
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

    def getNumHashTables(self) -> int:
        """The number of hashes of each vector."""
        return self.getOrDefault(self.numHashTables)

    def setNumHashTables(self, value: int) -> Self:
        """Set the number of hashes of each vector."""
        return self._set(numHashTables=value)

    def getBucketLength(self) -> float:
        """The width of a bucket."""
        return self.getOrDefault(self.bucketLength)

    def setBucketLength(self, value: float) -> Self:
        """Set the width of a bucket."""
        return self._set(bucketLength=value)

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)
