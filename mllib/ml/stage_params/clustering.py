"""The parameters of k-means."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import choice, integer, number, text
from mllib.ml.stage_params import rules


class KMeansParams(BuiltInStage):
    """The parameters of `KMeans` and its model."""

    featuresCol = text("the column of feature vectors", default="features")
    predictionCol = text("the column of predictions", default="prediction")
    weightCol = text("the column of the rows' weights")
    k = integer("the number of clusters", default=2, at_least=2)
    maxIter = integer("the largest number of iterations", default=20, at_least=0)
    tol = number("the distance that some centre must move for the search to go on", default=0.0001, at_least=0)
    initMode = choice("how the first centres are chosen", ["k-means||", "random"], default="k-means||")
    initSteps = integer("the number of passes that k-means|| makes", default=2, at_least=1)
    distanceMeasure = choice("how distance is measured", ["euclidean", "cosine"], default="euclidean")
    seed = integer("the seed of the random numbers", default=rules.default_seed)
    solver = choice(
        "whether Spark works on rows or on blocks (no effect here)", ["auto", "row", "block"], default="auto"
    )
    intermediateStorageLevel = choice(
        "where Spark caches what it needs while fitting (no effect here)",
        rules.STORAGE_LEVELS,
        default="MEMORY_AND_DISK",
    )
    maxBlockSizeInMB = number(
        "the size of the blocks in which Spark stacks rows (no effect here)", default=0.0, at_least=0
    )

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        k: int = 2,
        maxIter: int = 20,
        tol: float = 0.0001,
        initMode: str = "k-means||",
        initSteps: int = 2,
        distanceMeasure: str = "euclidean",
        seed: int | None = None,
        solver: str = "auto",
        intermediateStorageLevel: str = "MEMORY_AND_DISK",
        maxBlockSizeInMB: float = 0.0,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        k: int = 2,
        maxIter: int = 20,
        tol: float = 0.0001,
        initMode: str = "k-means||",
        initSteps: int = 2,
        distanceMeasure: str = "euclidean",
        seed: int | None = None,
        solver: str = "auto",
        intermediateStorageLevel: str = "MEMORY_AND_DISK",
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

    def getK(self) -> int:
        """The number of clusters."""
        return self.getOrDefault(self.k)

    def setK(self, value: int) -> Self:
        """Set the number of clusters: at least 2."""
        return self._set(k=value)

    def getMaxIter(self) -> int:
        """The largest number of iterations."""
        return self.getOrDefault(self.maxIter)

    def setMaxIter(self, value: int) -> Self:
        """Set the largest number of iterations: at least 0."""
        return self._set(maxIter=value)

    def getTol(self) -> float:
        """The distance that some centre must move for the search to go on."""
        return self.getOrDefault(self.tol)

    def setTol(self, value: float) -> Self:
        """Set the distance that some centre must move for the search to go on: at least 0."""
        return self._set(tol=value)

    def getInitMode(self) -> str:
        """How the first centres are chosen."""
        return self.getOrDefault(self.initMode)

    def setInitMode(self, value: str) -> Self:
        """Set how the first centres are chosen: "k-means||" or "random"."""
        return self._set(initMode=value)

    def getInitSteps(self) -> int:
        """The number of passes that k-means|| makes."""
        return self.getOrDefault(self.initSteps)

    def setInitSteps(self, value: int) -> Self:
        """Set the number of passes that k-means|| makes: at least 1."""
        return self._set(initSteps=value)

    def getDistanceMeasure(self) -> str:
        """How distance is measured."""
        return self.getOrDefault(self.distanceMeasure)

    def setDistanceMeasure(self, value: str) -> Self:
        """Set how distance is measured: "euclidean" or "cosine"."""
        return self._set(distanceMeasure=value)

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)

    def getSolver(self) -> str:
        """Whether Spark works on rows or on blocks (no effect here)."""
        return self.getOrDefault(self.solver)

    def setSolver(self, value: str) -> Self:
        """Set whether Spark works on rows or on blocks (no effect here): "auto", "row" or "block"."""
        return self._set(solver=value)

    def getIntermediateStorageLevel(self) -> str:
        """Where Spark caches what it needs while fitting (no effect here)."""
        return self.getOrDefault(self.intermediateStorageLevel)

    def setIntermediateStorageLevel(self, value: str) -> Self:
        """Set where Spark caches what it needs while fitting (no effect here): the name of a storage level."""
        return self._set(intermediateStorageLevel=value)

    def getMaxBlockSizeInMB(self) -> float:
        """The size of the blocks in which Spark stacks rows (no effect here)."""
        return self.getOrDefault(self.maxBlockSizeInMB)

    def setMaxBlockSizeInMB(self, value: float) -> Self:
        """Set the size of the blocks in which Spark stacks rows (no effect here): at least 0."""
        return self._set(maxBlockSizeInMB=value)
