"""The parameters of survival regression."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.settings import Setting, flag, integer, number, text
from mllib.ml.stage_params import rules


class AFTSurvivalRegressionParams(BuiltInStage):
    """The parameters of `AFTSurvivalRegression` and its model."""

    featuresCol = text("the column of feature vectors", default="features")
    labelCol = text("the column of labels", default="label")
    predictionCol = text("the column of predictions", default="prediction")
    censorCol = text("the column that is 1 if the event happened, and 0 if it had not yet", default="censor")
    quantilesCol = text("the column of the predicted quantiles")
    quantileProbabilities = Setting(
        "the shares whose quantiles are predicted",
        TypeConverters.toListFloat,
        default=[0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99],
        rule=rules.SHARES,
    )
    fitIntercept = flag("whether the model has an intercept", default=True)
    maxIter = integer("the largest number of iterations", default=100, at_least=0)
    tol = number("the least change for which the search goes on", default=1e-06, at_least=0)
    aggregationDepth = integer("the depth of Spark's tree of sums (no effect here)", default=2, at_least=2)
    maxBlockSizeInMB = number(
        "the size of the blocks in which Spark stacks rows (no effect here)", default=0.0, at_least=0
    )

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        censorCol: str = "censor",
        quantilesCol: str | None = None,
        quantileProbabilities: list[float] | None = None,
        fitIntercept: bool = True,
        maxIter: int = 100,
        tol: float = 1e-06,
        aggregationDepth: int = 2,
        maxBlockSizeInMB: float = 0.0,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        censorCol: str = "censor",
        quantilesCol: str | None = None,
        quantileProbabilities: list[float] | None = None,
        fitIntercept: bool = True,
        maxIter: int = 100,
        tol: float = 1e-06,
        aggregationDepth: int = 2,
        maxBlockSizeInMB: float = 0.0,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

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

    def getCensorCol(self) -> str:
        """The column that is 1 if the event happened, and 0 if it had not yet."""
        return self.getOrDefault(self.censorCol)

    def setCensorCol(self, value: str) -> Self:
        """Set the column that is 1 if the event happened, and 0 if it had not yet."""
        return self._set(censorCol=value)

    def getQuantilesCol(self) -> str:
        """The column of the predicted quantiles."""
        return self.getOrDefault(self.quantilesCol)

    def setQuantilesCol(self, value: str) -> Self:
        """Set the column of the predicted quantiles."""
        return self._set(quantilesCol=value)

    def getQuantileProbabilities(self) -> list[float]:
        """The shares whose quantiles are predicted."""
        return self.getOrDefault(self.quantileProbabilities)

    def setQuantileProbabilities(self, value: list[float]) -> Self:
        """Set the shares whose quantiles are predicted."""
        return self._set(quantileProbabilities=value)

    def getFitIntercept(self) -> bool:
        """Whether the model has an intercept."""
        return self.getOrDefault(self.fitIntercept)

    def setFitIntercept(self, value: bool) -> Self:
        """Set whether the model has an intercept."""
        return self._set(fitIntercept=value)

    def getMaxIter(self) -> int:
        """The largest number of iterations."""
        return self.getOrDefault(self.maxIter)

    def setMaxIter(self, value: int) -> Self:
        """Set the largest number of iterations."""
        return self._set(maxIter=value)

    def getTol(self) -> float:
        """The least change for which the search goes on."""
        return self.getOrDefault(self.tol)

    def setTol(self, value: float) -> Self:
        """Set the least change for which the search goes on."""
        return self._set(tol=value)

    def getAggregationDepth(self) -> int:
        """The depth of Spark's tree of sums (no effect here)."""
        return self.getOrDefault(self.aggregationDepth)

    def setAggregationDepth(self, value: int) -> Self:
        """Set the depth of Spark's tree of sums (no effect here)."""
        return self._set(aggregationDepth=value)

    def getMaxBlockSizeInMB(self) -> float:
        """The size of the blocks in which Spark stacks rows (no effect here)."""
        return self.getOrDefault(self.maxBlockSizeInMB)

    def setMaxBlockSizeInMB(self, value: float) -> Self:
        """Set the size of the blocks in which Spark stacks rows (no effect here)."""
        return self._set(maxBlockSizeInMB=value)
