"""The parameters of FP-growth."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import integer, number, text


class FPGrowthParams(BuiltInStage):
    """The parameters of `FPGrowth` and its model."""

    predictionCol = text("the column of predictions", default="prediction")
    itemsCol = text("the column of baskets", default="items")
    minSupport = number(
        "the least share of the baskets that a frequent itemset is in", default=0.3, at_least=0, at_most=1
    )
    minConfidence = number(
        "the least share of the baskets with a rule's antecedent that have its consequent",
        default=0.8,
        at_least=0,
        at_most=1,
    )
    numPartitions = integer("the number of tasks that search", at_least=1)

    @sets_params
    def __init__(
        self,
        *,
        predictionCol: str = "prediction",
        itemsCol: str = "items",
        minSupport: float = 0.3,
        minConfidence: float = 0.8,
        numPartitions: int | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        predictionCol: str = "prediction",
        itemsCol: str = "items",
        minSupport: float = 0.3,
        minConfidence: float = 0.8,
        numPartitions: int | None = None,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getPredictionCol(self) -> str:
        """The column of predictions."""
        return self.getOrDefault(self.predictionCol)

    def setPredictionCol(self, value: str) -> Self:
        """Set the column of predictions."""
        return self._set(predictionCol=value)

    def getItemsCol(self) -> str:
        """The column of baskets."""
        return self.getOrDefault(self.itemsCol)

    def setItemsCol(self, value: str) -> Self:
        """Set the column of baskets."""
        return self._set(itemsCol=value)

    def getMinSupport(self) -> float:
        """The least share of the baskets that a frequent itemset is in."""
        return self.getOrDefault(self.minSupport)

    def setMinSupport(self, value: float) -> Self:
        """Set the least share of the baskets that a frequent itemset is in: from 0 to 1."""
        return self._set(minSupport=value)

    def getMinConfidence(self) -> float:
        """The least share of the baskets with a rule's antecedent that have its consequent."""
        return self.getOrDefault(self.minConfidence)

    def setMinConfidence(self, value: float) -> Self:
        """Set the least share of the baskets with a rule's antecedent that have its consequent: from 0 to 1."""
        return self._set(minConfidence=value)

    def getNumPartitions(self) -> int:
        """The number of tasks that search."""
        return self.getOrDefault(self.numPartitions)

    def setNumPartitions(self, value: int) -> Self:
        """Set the number of tasks that search: at least 1."""
        return self._set(numPartitions=value)
