"""The parameters of the multilayer perceptron."""

from __future__ import annotations

from typing import Self

from mllib.linalg.vectors import Vector
from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.settings import Setting, choice, integer, number, text
from mllib.ml.stage_params import rules


class MultilayerPerceptronClassifierParams(BuiltInStage):
    """The parameters of `MultilayerPerceptronClassifier` and its model."""

    featuresCol = text("the column of feature vectors", default="features")
    labelCol = text("the column of labels", default="label")
    predictionCol = text("the column of predictions", default="prediction")
    probabilityCol = text("the column of each class's probability", default="probability")
    rawPredictionCol = text("the column of each class's score", default="rawPrediction")
    thresholds = Setting(
        "what each class's probability is divided by", TypeConverters.toListFloat, rule=rules.CLASS_THRESHOLDS
    )
    layers = Setting(
        "the size of each layer, from the features to the classes", TypeConverters.toListInt, rule=rules.LAYERS
    )
    maxIter = integer("the largest number of iterations", default=100, at_least=0)
    tol = number("the least change for which the search goes on", default=1e-06, at_least=0)
    solver = choice("how the weights are searched for", ["l-bfgs", "gd"], default="l-bfgs")
    stepSize = number("the size of gradient descent's first step", default=0.03, above=0)
    initialWeights = Setting("the weights to start from", TypeConverters.toVector)
    blockSize = integer("the number of rows that Spark stacks (no effect here)", default=128, at_least=1)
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
        layers: list[int] | None = None,
        maxIter: int = 100,
        tol: float = 1e-06,
        solver: str = "l-bfgs",
        stepSize: float = 0.03,
        initialWeights: Vector | None = None,
        blockSize: int = 128,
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
        layers: list[int] | None = None,
        maxIter: int = 100,
        tol: float = 1e-06,
        solver: str = "l-bfgs",
        stepSize: float = 0.03,
        initialWeights: Vector | None = None,
        blockSize: int = 128,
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

    def getLayers(self) -> list[int]:
        """The size of each layer, from the features to the classes."""
        return self.getOrDefault(self.layers)

    def setLayers(self, value: list[int]) -> Self:
        """Set the size of each layer, from the features to the classes."""
        return self._set(layers=value)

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
        """How the weights are searched for."""
        return self.getOrDefault(self.solver)

    def setSolver(self, value: str) -> Self:
        """Set how the weights are searched for."""
        return self._set(solver=value)

    def getStepSize(self) -> float:
        """The size of gradient descent's first step."""
        return self.getOrDefault(self.stepSize)

    def setStepSize(self, value: float) -> Self:
        """Set the size of gradient descent's first step."""
        return self._set(stepSize=value)

    def getInitialWeights(self) -> Vector:
        """The weights to start from."""
        return self.getOrDefault(self.initialWeights)

    def setInitialWeights(self, value: Vector) -> Self:
        """Set the weights to start from."""
        return self._set(initialWeights=value)

    def getBlockSize(self) -> int:
        """The number of rows that Spark stacks (no effect here)."""
        return self.getOrDefault(self.blockSize)

    def setBlockSize(self, value: int) -> Self:
        """Set the number of rows that Spark stacks (no effect here)."""
        return self._set(blockSize=value)

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)
