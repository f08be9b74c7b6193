"""The parameters of logistic regression."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from engine.core.errors import require
from mllib.linalg.matrices import Matrix
from mllib.linalg.vectors import Vector
from mllib.ml.builtin_stage import sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.params import Param
from mllib.ml.settings import Setting, choice, flag, integer, number, text
from mllib.ml.stage_params import rules
from mllib.ml.stage_params.columns import SupervisedParams


class LogisticRegressionParams(SupervisedParams):
    """The parameters of `LogisticRegression` and its model."""

    rawPredictionCol = text("the column of each class's score", default="rawPrediction")
    probabilityCol = text("the column of each class's probability", default="probability")
    family = choice(
        "whether there is one row of weights, or one for each class",
        ["auto", "binomial", "multinomial"],
        default="auto",
    )
    threshold = number(
        "the probability above which the second of two classes is predicted", default=0.5, at_least=0, at_most=1
    )
    maxIter = integer("the largest number of iterations", default=100, at_least=0)
    regParam = number("the strength of the penalty on large weights", default=0.0, at_least=0)
    tol = number("the change below which the search stops", default=1e-06, at_least=0)
    fitIntercept = flag("whether to fit an intercept", default=True)
    standardization = flag("whether the penalty is on the weights of standardised features", default=True)
    thresholds: Param = Setting(
        "the threshold of each class, by which its probability is divided before the highest is chosen",
        TypeConverters.toListFloat,
        rule=rules.CLASS_THRESHOLDS,
    )
    elasticNetParam = number("the share of the penalty that is L1 rather than L2", default=0.0, at_least=0, at_most=1)
    lowerBoundsOnCoefficients: Param = Setting("the least that each coefficient may be", TypeConverters.toMatrix)
    upperBoundsOnCoefficients: Param = Setting("the most that each coefficient may be", TypeConverters.toMatrix)
    lowerBoundsOnIntercepts: Param = Setting("the least that each intercept may be", TypeConverters.toVector)
    upperBoundsOnIntercepts: Param = Setting("the most that each intercept may be", TypeConverters.toVector)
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
        probabilityCol: str = "probability",
        weightCol: str | None = None,
        family: str = "auto",
        threshold: float = 0.5,
        maxIter: int = 100,
        regParam: float = 0.0,
        tol: float = 1e-06,
        fitIntercept: bool = True,
        standardization: bool = True,
        thresholds: Sequence[float] | None = None,
        elasticNetParam: float = 0.0,
        lowerBoundsOnCoefficients: Matrix | None = None,
        upperBoundsOnCoefficients: Matrix | None = None,
        lowerBoundsOnIntercepts: Vector | Sequence[float] | None = None,
        upperBoundsOnIntercepts: Vector | Sequence[float] | None = None,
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
        probabilityCol: str = "probability",
        weightCol: str | None = None,
        family: str = "auto",
        threshold: float = 0.5,
        maxIter: int = 100,
        regParam: float = 0.0,
        tol: float = 1e-06,
        fitIntercept: bool = True,
        standardization: bool = True,
        thresholds: Sequence[float] | None = None,
        elasticNetParam: float = 0.0,
        lowerBoundsOnCoefficients: Matrix | None = None,
        upperBoundsOnCoefficients: Matrix | None = None,
        lowerBoundsOnIntercepts: Vector | Sequence[float] | None = None,
        upperBoundsOnIntercepts: Vector | Sequence[float] | None = None,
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

    def getProbabilityCol(self) -> str:
        """The column of each class's probability."""
        return self.getOrDefault(self.probabilityCol)

    def setProbabilityCol(self, value: str) -> Self:
        """Set the column of each class's probability."""
        return self._set(probabilityCol=value)

    def getFamily(self) -> str:
        """Whether there is one row of weights, or one for each class."""
        return self.getOrDefault(self.family)

    def setFamily(self, value: str) -> Self:
        """Set whether there is one row of weights, or one for each class: "auto", "binomial" or "multinomial"."""
        return self._set(family=value)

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

    def getLowerBoundsOnCoefficients(self) -> Matrix:
        """The least that each coefficient may be."""
        return self.getOrDefault(self.lowerBoundsOnCoefficients)

    def setLowerBoundsOnCoefficients(self, value: Matrix) -> Self:
        """Set the least that each coefficient may be."""
        return self._set(lowerBoundsOnCoefficients=value)

    def getUpperBoundsOnCoefficients(self) -> Matrix:
        """The most that each coefficient may be."""
        return self.getOrDefault(self.upperBoundsOnCoefficients)

    def setUpperBoundsOnCoefficients(self, value: Matrix) -> Self:
        """Set the most that each coefficient may be."""
        return self._set(upperBoundsOnCoefficients=value)

    def getLowerBoundsOnIntercepts(self) -> Vector:
        """The least that each intercept may be."""
        return self.getOrDefault(self.lowerBoundsOnIntercepts)

    def setLowerBoundsOnIntercepts(self, value: Vector | Sequence[float]) -> Self:
        """Set the least that each intercept may be."""
        return self._set(lowerBoundsOnIntercepts=value)

    def getUpperBoundsOnIntercepts(self) -> Vector:
        """The most that each intercept may be."""
        return self.getOrDefault(self.upperBoundsOnIntercepts)

    def setUpperBoundsOnIntercepts(self, value: Vector | Sequence[float]) -> Self:
        """Set the most that each intercept may be."""
        return self._set(upperBoundsOnIntercepts=value)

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

    def getThreshold(self) -> float:
        """The probability above which the second of two classes is predicted. `thresholds` decides it, if it is set."""
        thresholds = self._optional(self.thresholds)
        if not thresholds:
            return self.getOrDefault(self.threshold)
        require(len(thresholds) == 2, "There is one threshold only where there are two classes. Use getThresholds().")
        return thresholds[1] / sum(thresholds)

    def setThreshold(self, value: float) -> Self:
        """Set the probability above which the second of two classes is predicted, and clear `thresholds`."""
        self.clear(self.thresholds)
        return self._set(threshold=value)

    def getThresholds(self) -> list[float]:
        """The threshold of each class. If they are not set, they are the two that `threshold` stands for."""
        threshold = self.getOrDefault(self.threshold)
        return self._optional(self.thresholds) or [1 - threshold, threshold]

    def setThresholds(self, value: Sequence[float]) -> Self:
        """Set the threshold of each class, by which its probability is divided, and clear `threshold`."""
        self.clear(self.threshold)
        return self._set(thresholds=value)
