"""The parameters of linear regression."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import sets_params
from mllib.ml.settings import choice, flag, integer, number
from mllib.ml.stage_params.columns import SupervisedParams


class LinearRegressionParams(SupervisedParams):
    """The parameters of `LinearRegression` and its model."""

    solver = choice("how the weights are found", ["auto", "normal", "l-bfgs"], default="auto")
    loss = choice("the loss", ["squaredError", "huber"], default="squaredError")
    epsilon = number("where the huber loss turns from squared to linear", default=1.35, above=1)
    maxIter = integer("the largest number of iterations", default=100, at_least=0)
    regParam = number("the strength of the penalty on large weights", default=0.0, at_least=0)
    tol = number("the change below which the search stops", default=1e-06, at_least=0)
    fitIntercept = flag("whether to fit an intercept", default=True)
    standardization = flag("whether the penalty is on the weights of standardised features", default=True)
    elasticNetParam = number("the share of the penalty that is L1 rather than L2", default=0.0, at_least=0, at_most=1)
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
        weightCol: str | None = None,
        solver: str = "auto",
        loss: str = "squaredError",
        epsilon: float = 1.35,
        maxIter: int = 100,
        regParam: float = 0.0,
        tol: float = 1e-06,
        fitIntercept: bool = True,
        standardization: bool = True,
        elasticNetParam: float = 0.0,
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
        weightCol: str | None = None,
        solver: str = "auto",
        loss: str = "squaredError",
        epsilon: float = 1.35,
        maxIter: int = 100,
        regParam: float = 0.0,
        tol: float = 1e-06,
        fitIntercept: bool = True,
        standardization: bool = True,
        elasticNetParam: float = 0.0,
        aggregationDepth: int = 2,
        maxBlockSizeInMB: float = 0.0,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getSolver(self) -> str:
        """How the weights are found."""
        return self.getOrDefault(self.solver)

    def setSolver(self, value: str) -> Self:
        """Set how the weights are found: "auto", "normal" or "l-bfgs"."""
        return self._set(solver=value)

    def getLoss(self) -> str:
        """The loss."""
        return self.getOrDefault(self.loss)

    def setLoss(self, value: str) -> Self:
        """Set the loss: "squaredError" or "huber"."""
        return self._set(loss=value)

    def getEpsilon(self) -> float:
        """Where the huber loss turns from squared to linear."""
        return self.getOrDefault(self.epsilon)

    def setEpsilon(self, value: float) -> Self:
        """Set where the huber loss turns from squared to linear: above 1."""
        return self._set(epsilon=value)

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

    def getElasticNetParam(self) -> float:
        """The share of the penalty that is L1 rather than L2."""
        return self.getOrDefault(self.elasticNetParam)

    def setElasticNetParam(self, value: float) -> Self:
        """Set the share of the penalty that is L1 rather than L2: from 0 to 1."""
        return self._set(elasticNetParam=value)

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
