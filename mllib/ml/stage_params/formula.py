"""The parameters of RFormula."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import choice, flag, text


class RFormulaParams(BuiltInStage):
    """The parameters of `RFormula` and its model."""

    formula = text("the model, as in y ~ a + b + a:b")
    featuresCol = text("the column of feature vectors", default="features")
    labelCol = text("the column of labels", default="label")
    forceIndexLabel = flag("whether a label of numbers is indexed as one of text is", default=False)
    stringIndexerOrderType = choice(
        "the order of categories, whose last is left out",
        ["frequencyDesc", "frequencyAsc", "alphabetDesc", "alphabetAsc"],
        default="frequencyDesc",
    )
    handleInvalid = choice("what an unseen category or NULL leads to", ["error", "skip", "keep"], default="error")

    @sets_params
    def __init__(
        self,
        *,
        formula: str | None = None,
        featuresCol: str = "features",
        labelCol: str = "label",
        forceIndexLabel: bool = False,
        stringIndexerOrderType: str = "frequencyDesc",
        handleInvalid: str = "error",
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        formula: str | None = None,
        featuresCol: str = "features",
        labelCol: str = "label",
        forceIndexLabel: bool = False,
        stringIndexerOrderType: str = "frequencyDesc",
        handleInvalid: str = "error",
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getFormula(self) -> str:
        """The model, as in y ~ a + b + a:b."""
        return self.getOrDefault(self.formula)

    def setFormula(self, value: str) -> Self:
        """Set the model, as in y ~ a + b + a:b."""
        return self._set(formula=value)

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

    def getForceIndexLabel(self) -> bool:
        """Whether a label of numbers is indexed as one of text is."""
        return self.getOrDefault(self.forceIndexLabel)

    def setForceIndexLabel(self, value: bool) -> Self:
        """Set whether a label of numbers is indexed as one of text is."""
        return self._set(forceIndexLabel=value)

    def getStringIndexerOrderType(self) -> str:
        """The order of categories, whose last is left out."""
        return self.getOrDefault(self.stringIndexerOrderType)

    def setStringIndexerOrderType(self, value: str) -> Self:
        """Set the order of categories, whose last is left out."""
        return self._set(stringIndexerOrderType=value)

    def getHandleInvalid(self) -> str:
        """What an unseen category or NULL leads to."""
        return self.getOrDefault(self.handleInvalid)

    def setHandleInvalid(self, value: str) -> Self:
        """Set what an unseen category or NULL leads to."""
        return self._set(handleInvalid=value)
