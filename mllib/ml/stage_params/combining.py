"""The parameters of the stages that combine or check columns."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import choice, flag, integer, text, texts
from mllib.ml.stage_params import rules


class InteractionParams(BuiltInStage):
    """The parameters of `Interaction`."""

    inputCols = texts("the input columns")
    outputCol = text("the output column", default=rules.default_output_column)

    @sets_params
    def __init__(
        self,
        *,
        inputCols: list[str] | None = None,
        outputCol: str | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCols: list[str] | None = None,
        outputCol: str | None = None,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getInputCols(self) -> list[str]:
        """The input columns."""
        return self.getOrDefault(self.inputCols)

    def setInputCols(self, value: list[str]) -> Self:
        """Set the input columns."""
        return self._set(inputCols=value)

    def getOutputCol(self) -> str:
        """The output column."""
        return self.getOrDefault(self.outputCol)

    def setOutputCol(self, value: str) -> Self:
        """Set the output column."""
        return self._set(outputCol=value)


class FeatureHasherParams(BuiltInStage):
    """The parameters of `FeatureHasher`."""

    inputCols = texts("the input columns")
    outputCol = text("the output column", default=rules.default_output_column)
    numFeatures = integer("the size of the vectors", default=262144, at_least=1)
    categoricalCols = texts("the columns of numbers that are to count as categories")

    @sets_params
    def __init__(
        self,
        *,
        inputCols: list[str] | None = None,
        outputCol: str | None = None,
        numFeatures: int = 262144,
        categoricalCols: list[str] | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCols: list[str] | None = None,
        outputCol: str | None = None,
        numFeatures: int = 262144,
        categoricalCols: list[str] | None = None,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getInputCols(self) -> list[str]:
        """The input columns."""
        return self.getOrDefault(self.inputCols)

    def setInputCols(self, value: list[str]) -> Self:
        """Set the input columns."""
        return self._set(inputCols=value)

    def getOutputCol(self) -> str:
        """The output column."""
        return self.getOrDefault(self.outputCol)

    def setOutputCol(self, value: str) -> Self:
        """Set the output column."""
        return self._set(outputCol=value)

    def getNumFeatures(self) -> int:
        """The size of the vectors."""
        return self.getOrDefault(self.numFeatures)

    def setNumFeatures(self, value: int) -> Self:
        """Set the size of the vectors."""
        return self._set(numFeatures=value)

    def getCategoricalCols(self) -> list[str]:
        """The columns of numbers that are to count as categories."""
        return self.getOrDefault(self.categoricalCols)

    def setCategoricalCols(self, value: list[str]) -> Self:
        """Set the columns of numbers that are to count as categories."""
        return self._set(categoricalCols=value)


class DCTParams(BuiltInStage):
    """The parameters of `DCT`."""

    inputCol = text("the input column")
    outputCol = text("the output column", default=rules.default_output_column)
    inverse = flag("whether it is the inverse transform", default=False)

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inverse: bool = False,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inverse: bool = False,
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

    def getInverse(self) -> bool:
        """Whether it is the inverse transform."""
        return self.getOrDefault(self.inverse)

    def setInverse(self, value: bool) -> Self:
        """Set whether it is the inverse transform."""
        return self._set(inverse=value)


class VectorSizeHintParams(BuiltInStage):
    """The parameters of `VectorSizeHint`."""

    inputCol = text("the input column")
    size = integer("the size of the vectors", at_least=1)
    handleInvalid = choice(
        "what a vector of another size, or NULL, leads to", ["error", "skip", "optimistic"], default="error"
    )

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        size: int | None = None,
        handleInvalid: str = "error",
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        inputCol: str | None = None,
        size: int | None = None,
        handleInvalid: str = "error",
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getInputCol(self) -> str:
        """The input column."""
        return self.getOrDefault(self.inputCol)

    def setInputCol(self, value: str) -> Self:
        """Set the input column."""
        return self._set(inputCol=value)

    def getSize(self) -> int:
        """The size of the vectors."""
        return self.getOrDefault(self.size)

    def setSize(self, value: int) -> Self:
        """Set the size of the vectors."""
        return self._set(size=value)

    def getHandleInvalid(self) -> str:
        """What a vector of another size, or NULL, leads to."""
        return self.getOrDefault(self.handleInvalid)

    def setHandleInvalid(self, value: str) -> Self:
        """Set what a vector of another size, or NULL, leads to."""
        return self._set(handleInvalid=value)
