"""The parameters of the stages that build vectors."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import choice, integer, text, texts
from mllib.ml.stage_params import rules
from mllib.ml.stage_params.columns import OneColumnParams


class VectorAssemblerParams(BuiltInStage):
    """The parameters of `VectorAssembler`."""

    outputCol = text("the column to add", default=rules.default_output_column)
    inputCols = texts("the columns to read")
    handleInvalid = choice(
        "what to do with a value that is missing or unknown", ["error", "skip", "keep"], default="error"
    )

    @sets_params
    def __init__(
        self, *, outputCol: str | None = None, inputCols: list[str] | None = None, handleInvalid: str = "error"
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self, *, outputCol: str | None = None, inputCols: list[str] | None = None, handleInvalid: str = "error"
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getOutputCol(self) -> str:
        """The column to add."""
        return self.getOrDefault(self.outputCol)

    def setOutputCol(self, value: str) -> Self:
        """Set the column to add."""
        return self._set(outputCol=value)

    def getInputCols(self) -> list[str]:
        """The columns to read."""
        return self.getOrDefault(self.inputCols)

    def setInputCols(self, value: list[str]) -> Self:
        """Set the columns to read."""
        return self._set(inputCols=value)

    def getHandleInvalid(self) -> str:
        """What to do with a value that is missing or unknown."""
        return self.getOrDefault(self.handleInvalid)

    def setHandleInvalid(self, value: str) -> Self:
        """Set what to do with a value that is missing or unknown: "error", "skip" or "keep"."""
        return self._set(handleInvalid=value)


class PolynomialExpansionParams(OneColumnParams):
    """The parameters of `PolynomialExpansion`."""

    degree = integer("the highest degree", default=2, at_least=1)

    @sets_params
    def __init__(self, *, inputCol: str | None = None, outputCol: str | None = None, degree: int = 2) -> None:
        super().__init__()

    @sets_params
    def setParams(self, *, inputCol: str | None = None, outputCol: str | None = None, degree: int = 2) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getDegree(self) -> int:
        """The highest degree."""
        return self.getOrDefault(self.degree)

    def setDegree(self, value: int) -> Self:
        """Set the highest degree: at least 1."""
        return self._set(degree=value)


class PCAParams(OneColumnParams):
    """The parameters of `PCA` and its model."""

    k = integer("the number of components", at_least=1)

    @sets_params
    def __init__(self, *, inputCol: str | None = None, outputCol: str | None = None, k: int | None = None) -> None:
        super().__init__()

    @sets_params
    def setParams(self, *, inputCol: str | None = None, outputCol: str | None = None, k: int | None = None) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getK(self) -> int:
        """The number of components."""
        return self.getOrDefault(self.k)

    def setK(self, value: int) -> Self:
        """Set the number of components: at least 1."""
        return self._set(k=value)
