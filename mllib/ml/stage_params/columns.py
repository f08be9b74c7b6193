"""The parameters that name a stage's input and output columns."""

from __future__ import annotations

from typing import Any, Self

from engine.sql.errors import IllegalArgumentException
from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.params import Param
from mllib.ml.settings import text, texts
from mllib.ml.stage_params import rules


class OneColumnParams(BuiltInStage):
    """For a stage that makes one column from another."""

    inputCol = text("the column to read")
    outputCol = text("the column to add", default=rules.default_output_column)

    @sets_params
    def __init__(self, *, inputCol: str | None = None, outputCol: str | None = None) -> None:
        super().__init__()

    @sets_params
    def setParams(self, *, inputCol: str | None = None, outputCol: str | None = None) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getInputCol(self) -> str:
        """The column to read."""
        return self.getOrDefault(self.inputCol)

    def setInputCol(self, value: str) -> Self:
        """Set the column to read."""
        return self._set(inputCol=value)

    def getOutputCol(self) -> str:
        """The column to add."""
        return self.getOrDefault(self.outputCol)

    def setOutputCol(self, value: str) -> Self:
        """Set the column to add."""
        return self._set(outputCol=value)


class ManyColumnParams(OneColumnParams):
    """For a stage that takes `inputCol` and `outputCol`, or lists of them."""

    inputCols = texts("the columns to read")
    outputCols = texts("the columns to add")

    def getInputCols(self) -> list[str]:
        """The columns to read."""
        return self.getOrDefault(self.inputCols)

    def setInputCols(self, value: list[str]) -> Self:
        """Set the columns to read."""
        return self._set(inputCols=value)

    def getOutputCols(self) -> list[str]:
        """The columns to add."""
        return self.getOrDefault(self.outputCols)

    def setOutputCols(self, value: list[str]) -> Self:
        """Set the columns to add."""
        return self._set(outputCols=value)

    def _column_pairs(self) -> list[tuple[str, str]]:
        """The name of each input column, with that of its output."""
        single = self._optional(self.inputCol)
        inputs = self._optional(self.inputCols)
        if (single is None) == (inputs is None):
            raise IllegalArgumentException(f"{type(self).__name__} needs either inputCol or inputCols, and not both.")
        if single is not None:
            return [(single, self.getOutputCol())]
        outputs = self._optional(self.outputCols) or []
        if len(inputs) != len(outputs):
            raise IllegalArgumentException(f"{type(self).__name__} needs as many outputCols as inputCols.")
        return list(zip(inputs, outputs))

    def _input_columns(self) -> list[str]:
        return [input_name for input_name, _ in self._column_pairs()]

    def _for_each_column(self, single: Param, several: Param) -> list[Any]:
        """A value for each input column: the list in `several` if there is one, or else `single`'s for them all."""
        values = self._optional(several)
        if not values:
            return [self._required(single)] * len(self._column_pairs())
        if len(values) != len(self._column_pairs()):
            raise IllegalArgumentException(f"{several.name} needs an item for each input column.")
        return values


class SupervisedParams(BuiltInStage):
    """For a stage that learns to predict a label from features."""

    featuresCol = text("the column of feature vectors", default="features")
    labelCol = text("the column of labels", default="label")
    predictionCol = text("the column of predictions", default="prediction")
    weightCol = text("the column of the rows' weights")

    def getFeaturesCol(self) -> str:
        """The column of feature vectors."""
        return self.getOrDefault(self.featuresCol)

    def setFeaturesCol(self, value: str) -> Self:
        """Set the column of feature vectors."""
        return self._set(featuresCol=value)

    def getLabelCol(self) -> str:
        """The column of labels."""
        return self.getOrDefault(self.labelCol)

    def setLabelCol(self, value: str) -> Self:
        """Set the column of labels."""
        return self._set(labelCol=value)

    def getPredictionCol(self) -> str:
        """The column of predictions."""
        return self.getOrDefault(self.predictionCol)

    def setPredictionCol(self, value: str) -> Self:
        """Set the column of predictions."""
        return self._set(predictionCol=value)

    def getWeightCol(self) -> str:
        """The column of the rows' weights."""
        return self.getOrDefault(self.weightCol)

    def setWeightCol(self, value: str) -> Self:
        """Set the column of the rows' weights."""
        return self._set(weightCol=value)
