"""The parameters of bisecting k-means."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import choice, integer, number, text
from mllib.ml.stage_params import rules


class BisectingKMeansParams(BuiltInStage):
    """The parameters of `BisectingKMeans` and its model."""

    featuresCol = text("the column of feature vectors", default="features")
    predictionCol = text("the column of predictions", default="prediction")
    weightCol = text("the column of the rows' weights")
    k = integer("the number of clusters", default=4, at_least=2)
    maxIter = integer("the largest number of iterations", default=20, at_least=0)
    minDivisibleClusterSize = number(
        "the fewest points, or under 1 their least share, that can be split", default=1.0, above=0
    )
    distanceMeasure = choice("how distance is measured", ["euclidean", "cosine"], default="euclidean")
    seed = integer("the seed of the random numbers", default=rules.default_seed)

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        k: int = 4,
        maxIter: int = 20,
        minDivisibleClusterSize: float = 1.0,
        distanceMeasure: str = "euclidean",
        seed: int | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        k: int = 4,
        maxIter: int = 20,
        minDivisibleClusterSize: float = 1.0,
        distanceMeasure: str = "euclidean",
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
        """Set the number of clusters."""
        return self._set(k=value)

    def getMaxIter(self) -> int:
        """The largest number of iterations."""
        return self.getOrDefault(self.maxIter)

    def setMaxIter(self, value: int) -> Self:
        """Set the largest number of iterations."""
        return self._set(maxIter=value)

    def getMinDivisibleClusterSize(self) -> float:
        """The fewest points, or under 1 their least share, that can be split."""
        return self.getOrDefault(self.minDivisibleClusterSize)

    def setMinDivisibleClusterSize(self, value: float) -> Self:
        """Set the fewest points, or under 1 their least share, that can be split."""
        return self._set(minDivisibleClusterSize=value)

    def getDistanceMeasure(self) -> str:
        """How distance is measured."""
        return self.getOrDefault(self.distanceMeasure)

    def setDistanceMeasure(self, value: str) -> Self:
        """Set how distance is measured."""
        return self._set(distanceMeasure=value)

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)
