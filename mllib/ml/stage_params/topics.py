"""The parameters of latent Dirichlet allocation."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.settings import Setting, choice, flag, integer, number, text
from mllib.ml.stage_params import rules


class LDAParams(BuiltInStage):
    """The parameters of `LDA` and its model."""

    featuresCol = text("the column of feature vectors", default="features")
    topicDistributionCol = text("the column of each topic's share of a document", default="topicDistribution")
    k = integer("the number of topics", default=10, at_least=2)
    maxIter = integer("the largest number of iterations", default=20, at_least=0)
    optimizer = choice(
        "whether an iteration reads a sample of the documents, or all", ["online", "em"], default="online"
    )
    subsamplingRate = number("the share of the documents in an online iteration", default=0.05, above=0, at_most=1)
    learningOffset = number("how much less the first online iterations count", default=1024.0, above=0)
    learningDecay = number("how fast the online steps shrink", default=0.51, above=0)
    docConcentration = Setting(
        "the prior of a document's topics: the higher, the more it mixes", TypeConverters.toListFloat
    )
    topicConcentration = number("the prior of a topic's words: the higher, the more it has")
    optimizeDocConcentration = flag("whether online iterations also learn docConcentration", default=True)
    seed = integer("the seed of the random numbers", default=rules.default_seed)
    checkpointInterval = Setting(
        "how often Spark cuts the lineage (no effect here)",
        TypeConverters.toInt,
        default=10,
        rule=rules.CHECKPOINT_INTERVAL,
    )
    keepLastCheckpoint = flag("whether Spark keeps its last checkpoint (no effect here)", default=True)

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        topicDistributionCol: str = "topicDistribution",
        k: int = 10,
        maxIter: int = 20,
        optimizer: str = "online",
        subsamplingRate: float = 0.05,
        learningOffset: float = 1024.0,
        learningDecay: float = 0.51,
        docConcentration: list[float] | None = None,
        topicConcentration: float | None = None,
        optimizeDocConcentration: bool = True,
        seed: int | None = None,
        checkpointInterval: int = 10,
        keepLastCheckpoint: bool = True,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        topicDistributionCol: str = "topicDistribution",
        k: int = 10,
        maxIter: int = 20,
        optimizer: str = "online",
        subsamplingRate: float = 0.05,
        learningOffset: float = 1024.0,
        learningDecay: float = 0.51,
        docConcentration: list[float] | None = None,
        topicConcentration: float | None = None,
        optimizeDocConcentration: bool = True,
        seed: int | None = None,
        checkpointInterval: int = 10,
        keepLastCheckpoint: bool = True,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getFeaturesCol(self) -> str:
        """The column of feature vectors."""
        return self.getOrDefault(self.featuresCol)

    def setFeaturesCol(self, value: str) -> Self:
        """Set the column of feature vectors."""
        return self._set(featuresCol=value)

    def getTopicDistributionCol(self) -> str:
        """The column of each topic's share of a document."""
        return self.getOrDefault(self.topicDistributionCol)

    def setTopicDistributionCol(self, value: str) -> Self:
        """Set the column of each topic's share of a document."""
        return self._set(topicDistributionCol=value)

    def getK(self) -> int:
        """The number of topics."""
        return self.getOrDefault(self.k)

    def setK(self, value: int) -> Self:
        """Set the number of topics."""
        return self._set(k=value)

    def getMaxIter(self) -> int:
        """The largest number of iterations."""
        return self.getOrDefault(self.maxIter)

    def setMaxIter(self, value: int) -> Self:
        """Set the largest number of iterations."""
        return self._set(maxIter=value)

    def getOptimizer(self) -> str:
        """Whether an iteration reads a sample of the documents, or all."""
        return self.getOrDefault(self.optimizer)

    def setOptimizer(self, value: str) -> Self:
        """Set whether an iteration reads a sample of the documents, or all."""
        return self._set(optimizer=value)

    def getSubsamplingRate(self) -> float:
        """The share of the documents in an online iteration."""
        return self.getOrDefault(self.subsamplingRate)

    def setSubsamplingRate(self, value: float) -> Self:
        """Set the share of the documents in an online iteration."""
        return self._set(subsamplingRate=value)

    def getLearningOffset(self) -> float:
        """How much less the first online iterations count."""
        return self.getOrDefault(self.learningOffset)

    def setLearningOffset(self, value: float) -> Self:
        """Set how much less the first online iterations count."""
        return self._set(learningOffset=value)

    def getLearningDecay(self) -> float:
        """How fast the online steps shrink."""
        return self.getOrDefault(self.learningDecay)

    def setLearningDecay(self, value: float) -> Self:
        """Set how fast the online steps shrink."""
        return self._set(learningDecay=value)

    def getDocConcentration(self) -> list[float]:
        """The prior of a document's topics: the higher, the more it mixes."""
        return self.getOrDefault(self.docConcentration)

    def setDocConcentration(self, value: list[float]) -> Self:
        """Set the prior of a document's topics: the higher, the more it mixes."""
        return self._set(docConcentration=value)

    def getTopicConcentration(self) -> float:
        """The prior of a topic's words: the higher, the more it has."""
        return self.getOrDefault(self.topicConcentration)

    def setTopicConcentration(self, value: float) -> Self:
        """Set the prior of a topic's words: the higher, the more it has."""
        return self._set(topicConcentration=value)

    def getOptimizeDocConcentration(self) -> bool:
        """Whether online iterations also learn docConcentration."""
        return self.getOrDefault(self.optimizeDocConcentration)

    def setOptimizeDocConcentration(self, value: bool) -> Self:
        """Set whether online iterations also learn docConcentration."""
        return self._set(optimizeDocConcentration=value)

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)

    def getCheckpointInterval(self) -> int:
        """How often Spark cuts the lineage (no effect here)."""
        return self.getOrDefault(self.checkpointInterval)

    def setCheckpointInterval(self, value: int) -> Self:
        """Set how often Spark cuts the lineage (no effect here)."""
        return self._set(checkpointInterval=value)

    def getKeepLastCheckpoint(self) -> bool:
        """Whether Spark keeps its last checkpoint (no effect here)."""
        return self.getOrDefault(self.keepLastCheckpoint)

    def setKeepLastCheckpoint(self, value: bool) -> Self:
        """Set whether Spark keeps its last checkpoint (no effect here)."""
        return self._set(keepLastCheckpoint=value)
