"""The parameters of the linear support vector machine."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import sets_params
from mllib.ml.settings import flag, integer, number, text
from mllib.ml.stage_params.columns import SupervisedParams


class LinearSVCParams(SupervisedParams):
    """The parameters of `LinearSVC` and its model."""

    rawPredictionCol = text("the column of each class's score", default="rawPrediction")
    threshold = number("the score above which 1 is predicted", default=0.0)
    maxIter = integer("the largest number of iterations", default=100, at_least=0)
    regParam = number("the strength of the penalty on large weights", default=0.0, at_least=0)
    tol = number("the change below which the search stops", default=1e-06, at_least=0)
    fitIntercept = flag("whether to fit an intercept", default=True)
    standardization = flag("whether the penalty is on the weights of standardised features", default=True)
    aggregationDepth = integer(
        "the depth of the tree in which Spark sums partial results (no effect here)", default=2, at_least=2
    )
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
        rawPredictionCol: str = "rawPrediction",
        weightCol: str | None = None,
        threshold: float = 0.0,
        maxIter: int = 100,
        regParam: float = 0.0,
        tol: float = 1e-06,
        fitIntercept: bool = True,
        standardization: bool = True,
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
        rawPredictionCol: str = "rawPrediction",
        weightCol: str | None = None,
        threshold: float = 0.0,
        maxIter: int = 100,
        regParam: float = 0.0,
        tol: float = 1e-06,
        fitIntercept: bool = True,
        standardization: bool = True,
        aggregationDepth: int = 2,
        maxBlockSizeInMB: float = 0.0,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getRawPredictionCol(self) -> str:
        """The column of each class's score."""
        return self.getOrDefault(self.rawPredictionCol)

    def setRawPredictionCol(self, value: str) -> Self:
        """Set the column of each class's score."""
        return self._set(rawPredictionCol=value)

    def getThreshold(self) -> float:
        """The score above which 1 is predicted."""
        return self.getOrDefault(self.threshold)

    def setThreshold(self, value: float) -> Self:
        """Set the score above which 1 is predicted."""
        return self._set(threshold=value)

    def getMaxIter(self) -> int:
        """The largest number of iterations."""
        return self.getOrDefault(self.maxIter)

    def setMaxIter(self, value: int) -> Self:
        """Set the largest number of iterations: at least 0."""
        return self._set(maxIter=value)

    def getRegParam(self) -> float:
        """The strength of the penalty on large weights."""
        return self.getOrDefault(self.regParam)

    def setRegParam(self, value: float) -> Self:
        """Set the strength of the penalty on large weights: at least 0."""
        return self._set(regParam=value)

    def getTol(self) -> float:
        """The change below which the search stops."""
        return self.getOrDefault(self.tol)

    def setTol(self, value: float) -> Self:
        """Set the change below which the search stops: at least 0."""
        return self._set(tol=value)

    def getFitIntercept(self) -> bool:
        """Whether to fit an intercept."""
        return self.getOrDefault(self.fitIntercept)

    def setFitIntercept(self, value: bool) -> Self:
        """Set whether to fit an intercept."""
        return self._set(fitIntercept=value)

    def getStandardization(self) -> bool:
        """Whether the penalty is on the weights of standardised features."""
        return self.getOrDefault(self.standardization)

    def setStandardization(self, value: bool) -> Self:
        """Set whether the penalty is on the weights of standardised features."""
        return self._set(standardization=value)

    def getAggregationDepth(self) -> int:
        """The depth of the tree in which Spark sums partial results (no effect here)."""
        return self.getOrDefault(self.aggregationDepth)

    def setAggregationDepth(self, value: int) -> Self:
        """Set the depth of the tree in which Spark sums partial results (no effect here): at least 2."""
        return self._set(aggregationDepth=value)

    def getMaxBlockSizeInMB(self) -> float:
        """The size of the blocks in which Spark stacks rows (no effect here)."""
        return self.getOrDefault(self.maxBlockSizeInMB)

    def setMaxBlockSizeInMB(self, value: float) -> Self:
        """Set the size of the blocks in which Spark stacks rows (no effect here): at least 0."""
        return self._set(maxBlockSizeInMB=value)
