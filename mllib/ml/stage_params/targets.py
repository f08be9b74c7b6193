"""The parameters of `TargetEncoder`."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import sets_params
from mllib.ml.settings import choice, number, text
from mllib.ml.stage_params.columns import ManyColumnParams


class TargetEncoderParams(ManyColumnParams):
    """The parameters of `TargetEncoder` and its model."""

    labelCol = text("the column of labels", default="label")
    handleInvalid = choice(
        "what to do with a category that was not seen in training", ["error", "keep"], default="error"
    )
    targetType = choice("what kind of label it is", ["binary", "continuous"], default="binary")
    smoothing = number(
        "the weight, in rows, that the mean of all labels has in each category's", default=0.0, at_least=0
    )

    @sets_params
    def __init__(
        self,
        *,
        inputCol: str | None = None,
        outputCol: str | None = None,
        inputCols: list[str] | None = None,
        outputCols: list[str] | None = None,
        labelCol: str = "label",
        handleInvalid: str = "error",
        targetType: str = "binary",
        smoothing: float = 0.0,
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
        labelCol: str = "label",
        handleInvalid: str = "error",
        targetType: str = "binary",
        smoothing: float = 0.0,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getLabelCol(self) -> str:
        """The column of labels."""
        return self.getOrDefault(self.labelCol)

    def setLabelCol(self, value: str) -> Self:
        """Set the column of labels."""
        return self._set(labelCol=value)

    def getHandleInvalid(self) -> str:
        """What to do with a category that was not seen in training."""
        return self.getOrDefault(self.handleInvalid)

    def setHandleInvalid(self, value: str) -> Self:
        """Set what to do with a category that was not seen in training."""
        return self._set(handleInvalid=value)

    def getTargetType(self) -> str:
        """What kind of label it is."""
        return self.getOrDefault(self.targetType)

    def setTargetType(self, value: str) -> Self:
        """Set what kind of label it is."""
        return self._set(targetType=value)

    def getSmoothing(self) -> float:
        """The weight, in rows, that the mean of all labels has in each category's."""
        return self.getOrDefault(self.smoothing)

    def setSmoothing(self, value: float) -> Self:
        """Set the weight, in rows, that the mean of all labels has in each category's."""
        return self._set(smoothing=value)
