"""The parameters of generalised linear regression."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import sets_params
from mllib.ml.settings import choice, flag, integer, number, text
from mllib.ml.stage_params import rules
from mllib.ml.stage_params.columns import SupervisedParams


class GeneralizedLinearRegressionParams(SupervisedParams):
    """The parameters of `GeneralizedLinearRegression` and its model."""

    offsetCol = text("the column that is added to the linear predictor")
    linkPredictionCol = text("the column of the linear predictor")
    family = choice(
        "the labels' distribution", ["gaussian", "binomial", "poisson", "gamma", "tweedie"], default="gaussian"
    )
    link = text("the function from the mean to the linear predictor", rule=rules.LINK)
    variancePower = number("the power of the mean that the tweedie family's variance is", default=0.0, at_least=0)
    linkPower = number("the power of the mean that the tweedie family's link is")
    fitIntercept = flag("whether the model has an intercept", default=True)
    regParam = number("the strength of the penalty", default=0.0, at_least=0)
    maxIter = integer("the largest number of iterations", default=25, at_least=0)
    tol = number("the least change for which the search goes on", default=1e-06, at_least=0)
    solver = choice("how the coefficients are found", ["irls"], default="irls")
    aggregationDepth = integer("the depth of Spark's tree of sums (no effect here)", default=2, at_least=2)

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        offsetCol: str | None = None,
        linkPredictionCol: str | None = None,
        family: str = "gaussian",
        link: str | None = None,
        variancePower: float = 0.0,
        linkPower: float | None = None,
        fitIntercept: bool = True,
        regParam: float = 0.0,
        maxIter: int = 25,
        tol: float = 1e-06,
        solver: str = "irls",
        aggregationDepth: int = 2,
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
        offsetCol: str | None = None,
        linkPredictionCol: str | None = None,
        family: str = "gaussian",
        link: str | None = None,
        variancePower: float = 0.0,
        linkPower: float | None = None,
        fitIntercept: bool = True,
        regParam: float = 0.0,
        maxIter: int = 25,
        tol: float = 1e-06,
        solver: str = "irls",
        aggregationDepth: int = 2,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getOffsetCol(self) -> str:
        """The column that is added to the linear predictor."""
        return self.getOrDefault(self.offsetCol)

    def setOffsetCol(self, value: str) -> Self:
        """Set the column that is added to the linear predictor."""
        return self._set(offsetCol=value)

    def getLinkPredictionCol(self) -> str:
        """The column of the linear predictor."""
        return self.getOrDefault(self.linkPredictionCol)

    def setLinkPredictionCol(self, value: str) -> Self:
        """Set the column of the linear predictor."""
        return self._set(linkPredictionCol=value)

    def getFamily(self) -> str:
        """The labels' distribution."""
        return self.getOrDefault(self.family)

    def setFamily(self, value: str) -> Self:
        """Set the labels' distribution."""
        return self._set(family=value)

    def getLink(self) -> str:
        """The function from the mean to the linear predictor."""
        return self.getOrDefault(self.link)

    def setLink(self, value: str) -> Self:
        """Set the function from the mean to the linear predictor."""
        return self._set(link=value)

    def getVariancePower(self) -> float:
        """The power of the mean that the tweedie family's variance is."""
        return self.getOrDefault(self.variancePower)

    def setVariancePower(self, value: float) -> Self:
        """Set the power of the mean that the tweedie family's variance is."""
        return self._set(variancePower=value)

    def getLinkPower(self) -> float:
        """The power of the mean that the tweedie family's link is."""
        return self.getOrDefault(self.linkPower)

    def setLinkPower(self, value: float) -> Self:
        """Set the power of the mean that the tweedie family's link is."""
        return self._set(linkPower=value)

    def getFitIntercept(self) -> bool:
        """Whether the model has an intercept."""
        return self.getOrDefault(self.fitIntercept)

    def setFitIntercept(self, value: bool) -> Self:
        """Set whether the model has an intercept."""
        return self._set(fitIntercept=value)

    def getRegParam(self) -> float:
        """The strength of the penalty."""
        return self.getOrDefault(self.regParam)

    def setRegParam(self, value: float) -> Self:
        """Set the strength of the penalty."""
        return self._set(regParam=value)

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

    def getSolver(self) -> str:
        """How the coefficients are found."""
        return self.getOrDefault(self.solver)

    def setSolver(self, value: str) -> Self:
        """Set how the coefficients are found."""
        return self._set(solver=value)

    def getAggregationDepth(self) -> int:
        """The depth of Spark's tree of sums (no effect here)."""
        return self.getOrDefault(self.aggregationDepth)

    def setAggregationDepth(self, value: int) -> Self:
        """Set the depth of Spark's tree of sums (no effect here)."""
        return self._set(aggregationDepth=value)
