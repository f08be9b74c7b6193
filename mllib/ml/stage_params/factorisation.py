"""The parameters of factorisation machines."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.settings import Setting, choice, flag, integer, number, text
from mllib.ml.stage_params import rules


class FMRegressorParams(BuiltInStage):
    """The parameters of `FMRegressor` and its model."""

    featuresCol = text("the column of feature vectors", default="features")
    labelCol = text("the column of labels", default="label")
    predictionCol = text("the column of predictions", default="prediction")
    weightCol = text("the column of the rows' weights")
    factorSize = integer("the number of factors of each feature", default=8, at_least=1)
    fitIntercept = flag("whether the model has an intercept", default=True)
    fitLinear = flag("whether each feature has a weight of its own", default=True)
    regParam = number("the strength of the penalty", default=0.0, at_least=0)
    miniBatchFraction = number("the share of the rows in an iteration", default=1.0, above=0, at_most=1)
    initStd = number("the spread of the first factors", default=0.01, above=0)
    maxIter = integer("the largest number of iterations", default=100, at_least=0)
    stepSize = number("the size of a step", default=1.0, above=0)
    tol = number("the least change for which the search goes on", default=1e-06, at_least=0)
    solver = choice("how the weights are searched for", ["adamW", "gd"], default="adamW")
    seed = integer("the seed of the random numbers", default=rules.default_seed)

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        factorSize: int = 8,
        fitIntercept: bool = True,
        fitLinear: bool = True,
        regParam: float = 0.0,
        miniBatchFraction: float = 1.0,
        initStd: float = 0.01,
        maxIter: int = 100,
        stepSize: float = 1.0,
        tol: float = 1e-06,
        solver: str = "adamW",
        seed: int | None = None,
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
        factorSize: int = 8,
        fitIntercept: bool = True,
        fitLinear: bool = True,
        regParam: float = 0.0,
        miniBatchFraction: float = 1.0,
        initStd: float = 0.01,
        maxIter: int = 100,
        stepSize: float = 1.0,
        tol: float = 1e-06,
        solver: str = "adamW",
        seed: int | None = None,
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

    def getWeightCol(self) -> str:
        """The column of the rows' weights."""
        return self.getOrDefault(self.weightCol)

    def setWeightCol(self, value: str) -> Self:
        """Set the column of the rows' weights."""
        return self._set(weightCol=value)

    def getFactorSize(self) -> int:
        """The number of factors of each feature."""
        return self.getOrDefault(self.factorSize)

    def setFactorSize(self, value: int) -> Self:
        """Set the number of factors of each feature."""
        return self._set(factorSize=value)

    def getFitIntercept(self) -> bool:
        """Whether the model has an intercept."""
        return self.getOrDefault(self.fitIntercept)

    def setFitIntercept(self, value: bool) -> Self:
        """Set whether the model has an intercept."""
        return self._set(fitIntercept=value)

    def getFitLinear(self) -> bool:
        """Whether each feature has a weight of its own."""
        return self.getOrDefault(self.fitLinear)

    def setFitLinear(self, value: bool) -> Self:
        """Set whether each feature has a weight of its own."""
        return self._set(fitLinear=value)

    def getRegParam(self) -> float:
        """The strength of the penalty."""
        return self.getOrDefault(self.regParam)

    def setRegParam(self, value: float) -> Self:
        """Set the strength of the penalty."""
        return self._set(regParam=value)

    def getMiniBatchFraction(self) -> float:
        """The share of the rows in an iteration."""
        return self.getOrDefault(self.miniBatchFraction)

    def setMiniBatchFraction(self, value: float) -> Self:
        """Set the share of the rows in an iteration."""
        return self._set(miniBatchFraction=value)

    def getInitStd(self) -> float:
        """The spread of the first factors."""
        return self.getOrDefault(self.initStd)

    def setInitStd(self, value: float) -> Self:
        """Set the spread of the first factors."""
        return self._set(initStd=value)

    def getMaxIter(self) -> int:
        """The largest number of iterations."""
        return self.getOrDefault(self.maxIter)

    def setMaxIter(self, value: int) -> Self:
        """Set the largest number of iterations."""
        return self._set(maxIter=value)

    def getStepSize(self) -> float:
        """The size of a step."""
        return self.getOrDefault(self.stepSize)

    def setStepSize(self, value: float) -> Self:
        """Set the size of a step."""
        return self._set(stepSize=value)

    def getTol(self) -> float:
        """The least change for which the search goes on."""
        return self.getOrDefault(self.tol)

    def setTol(self, value: float) -> Self:
        """Set the least change for which the search goes on."""
        return self._set(tol=value)

    def getSolver(self) -> str:
        """How the weights are searched for."""
        return self.getOrDefault(self.solver)

    def setSolver(self, value: str) -> Self:
        """Set how the weights are searched for."""
        return self._set(solver=value)

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)


class FMClassifierParams(BuiltInStage):
    """The parameters of `FMClassifier` and its model."""

    featuresCol = text("the column of feature vectors", default="features")
    labelCol = text("the column of labels", default="label")
    predictionCol = text("the column of predictions", default="prediction")
    probabilityCol = text("the column of each class's probability", default="probability")
    rawPredictionCol = text("the column of each class's score", default="rawPrediction")
    thresholds = Setting(
        "what each class's probability is divided by", TypeConverters.toListFloat, rule=rules.CLASS_THRESHOLDS
    )
    weightCol = text("the column of the rows' weights")
    factorSize = integer("the number of factors of each feature", default=8, at_least=1)
    fitIntercept = flag("whether the model has an intercept", default=True)
    fitLinear = flag("whether each feature has a weight of its own", default=True)
    regParam = number("the strength of the penalty", default=0.0, at_least=0)
    miniBatchFraction = number("the share of the rows in an iteration", default=1.0, above=0, at_most=1)
    initStd = number("the spread of the first factors", default=0.01, above=0)
    maxIter = integer("the largest number of iterations", default=100, at_least=0)
    stepSize = number("the size of a step", default=1.0, above=0)
    tol = number("the least change for which the search goes on", default=1e-06, at_least=0)
    solver = choice("how the weights are searched for", ["adamW", "gd"], default="adamW")
    seed = integer("the seed of the random numbers", default=rules.default_seed)

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        probabilityCol: str = "probability",
        rawPredictionCol: str = "rawPrediction",
        thresholds: list[float] | None = None,
        weightCol: str | None = None,
        factorSize: int = 8,
        fitIntercept: bool = True,
        fitLinear: bool = True,
        regParam: float = 0.0,
        miniBatchFraction: float = 1.0,
        initStd: float = 0.01,
        maxIter: int = 100,
        stepSize: float = 1.0,
        tol: float = 1e-06,
        solver: str = "adamW",
        seed: int | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        probabilityCol: str = "probability",
        rawPredictionCol: str = "rawPrediction",
        thresholds: list[float] | None = None,
        weightCol: str | None = None,
        factorSize: int = 8,
        fitIntercept: bool = True,
        fitLinear: bool = True,
        regParam: float = 0.0,
        miniBatchFraction: float = 1.0,
        initStd: float = 0.01,
        maxIter: int = 100,
        stepSize: float = 1.0,
        tol: float = 1e-06,
        solver: str = "adamW",
        seed: int | None = None,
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

    def getProbabilityCol(self) -> str:
        """The column of each class's probability."""
        return self.getOrDefault(self.probabilityCol)

    def setProbabilityCol(self, value: str) -> Self:
        """Set the column of each class's probability."""
        return self._set(probabilityCol=value)

    def getRawPredictionCol(self) -> str:
        """The column of each class's score."""
        return self.getOrDefault(self.rawPredictionCol)

    def setRawPredictionCol(self, value: str) -> Self:
        """Set the column of each class's score."""
        return self._set(rawPredictionCol=value)

    def getThresholds(self) -> list[float]:
        """What each class's probability is divided by."""
        return self.getOrDefault(self.thresholds)

    def setThresholds(self, value: list[float]) -> Self:
        """Set what each class's probability is divided by."""
        return self._set(thresholds=value)

    def getWeightCol(self) -> str:
        """The column of the rows' weights."""
        return self.getOrDefault(self.weightCol)

    def setWeightCol(self, value: str) -> Self:
        """Set the column of the rows' weights."""
        return self._set(weightCol=value)

    def getFactorSize(self) -> int:
        """The number of factors of each feature."""
        return self.getOrDefault(self.factorSize)

    def setFactorSize(self, value: int) -> Self:
        """Set the number of factors of each feature."""
        return self._set(factorSize=value)

    def getFitIntercept(self) -> bool:
        """Whether the model has an intercept."""
        return self.getOrDefault(self.fitIntercept)

    def setFitIntercept(self, value: bool) -> Self:
        """Set whether the model has an intercept."""
        return self._set(fitIntercept=value)

    def getFitLinear(self) -> bool:
        """Whether each feature has a weight of its own."""
        return self.getOrDefault(self.fitLinear)

    def setFitLinear(self, value: bool) -> Self:
        """Set whether each feature has a weight of its own."""
        return self._set(fitLinear=value)

    def getRegParam(self) -> float:
        """The strength of the penalty."""
        return self.getOrDefault(self.regParam)

    def setRegParam(self, value: float) -> Self:
        """Set the strength of the penalty."""
        return self._set(regParam=value)

    def getMiniBatchFraction(self) -> float:
        """The share of the rows in an iteration."""
        return self.getOrDefault(self.miniBatchFraction)

    def setMiniBatchFraction(self, value: float) -> Self:
        """Set the share of the rows in an iteration."""
        return self._set(miniBatchFraction=value)

    def getInitStd(self) -> float:
        """The spread of the first factors."""
        return self.getOrDefault(self.initStd)

    def setInitStd(self, value: float) -> Self:
        """Set the spread of the first factors."""
        return self._set(initStd=value)

    def getMaxIter(self) -> int:
        """The largest number of iterations."""
        return self.getOrDefault(self.maxIter)

    def setMaxIter(self, value: int) -> Self:
        """Set the largest number of iterations."""
        return self._set(maxIter=value)

    def getStepSize(self) -> float:
        """The size of a step."""
        return self.getOrDefault(self.stepSize)

    def setStepSize(self, value: float) -> Self:
        """Set the size of a step."""
        return self._set(stepSize=value)

    def getTol(self) -> float:
        """The least change for which the search goes on."""
        return self.getOrDefault(self.tol)

    def setTol(self, value: float) -> Self:
        """Set the least change for which the search goes on."""
        return self._set(tol=value)

    def getSolver(self) -> str:
        """How the weights are searched for."""
        return self.getOrDefault(self.solver)

    def setSolver(self, value: str) -> Self:
        """Set how the weights are searched for."""
        return self._set(solver=value)

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)
