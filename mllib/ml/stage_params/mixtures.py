"""The parameters of Gaussian mixtures."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import integer, number, text
from mllib.ml.stage_params import rules


class GaussianMixtureParams(BuiltInStage):
    """The parameters of `GaussianMixture` and its model."""

    featuresCol = text("the column of feature vectors", default="features")
    predictionCol = text("the column of predictions", default="prediction")
    probabilityCol = text("the column of each class's probability", default="probability")
    weightCol = text("the column of the rows' weights")
    k = integer("the number of Gaussians", default=2, at_least=2)
    maxIter = integer("the largest number of iterations", default=100, at_least=0)
    tol = number("the least change for which the search goes on", default=0.01, at_least=0)
    seed = integer("the seed of the random numbers", default=rules.default_seed)
    aggregationDepth = integer("the depth of Spark's tree of sums (no effect here)", default=2, at_least=2)

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        probabilityCol: str = "probability",
        weightCol: str | None = None,
        k: int = 2,
        maxIter: int = 100,
        tol: float = 0.01,
        seed: int | None = None,
        aggregationDepth: int = 2,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        probabilityCol: str = "probability",
        weightCol: str | None = None,
        k: int = 2,
        maxIter: int = 100,
        tol: float = 0.01,
        seed: int | None = None,
        aggregationDepth: int = 2,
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

    def getProbabilityCol(self) -> str:
        """The column of each class's probability."""
        return self.getOrDefault(self.probabilityCol)

    def setProbabilityCol(self, value: str) -> Self:
        """Set the column of each class's probability."""
        return self._set(probabilityCol=value)

    def getWeightCol(self) -> str:
        """The column of the rows' weights."""
        return self.getOrDefault(self.weightCol)

    def setWeightCol(self, value: str) -> Self:
        """Set the column of the rows' weights."""
        return self._set(weightCol=value)

    def getK(self) -> int:
        """The number of Gaussians."""
        return self.getOrDefault(self.k)

    def setK(self, value: int) -> Self:
        """Set the number of Gaussians."""
        return self._set(k=value)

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

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)

    def getAggregationDepth(self) -> int:
        """The depth of Spark's tree of sums (no effect here)."""
        return self.getOrDefault(self.aggregationDepth)

    def setAggregationDepth(self, value: int) -> Self:
        """Set the depth of Spark's tree of sums (no effect here)."""
        return self._set(aggregationDepth=value)
