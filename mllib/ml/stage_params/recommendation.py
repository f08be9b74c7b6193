"""The parameters of alternating least squares."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.params import Param
from mllib.ml.settings import Setting, choice, flag, integer, number, text
from mllib.ml.stage_params import rules


class ALSModelParams(BuiltInStage):
    """The parameters of `ALSModel`."""

    predictionCol = text("the column of predictions", default="prediction")
    userCol = text("the column of users' numbers", default="user")
    itemCol = text("the column of items' numbers", default="item")
    coldStartStrategy = choice(
        "whether a row with an unknown user or item gets NaN or is dropped", ["nan", "drop"], default="nan"
    )
    blockSize = integer("how many rows Spark stacks into a matrix (no effect here)", default=4096, at_least=1)

    @sets_params
    def __init__(
        self,
        *,
        predictionCol: str = "prediction",
        userCol: str = "user",
        itemCol: str = "item",
        coldStartStrategy: str = "nan",
        blockSize: int = 4096,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        predictionCol: str = "prediction",
        userCol: str = "user",
        itemCol: str = "item",
        coldStartStrategy: str = "nan",
        blockSize: int = 4096,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getPredictionCol(self) -> str:
        """The column of predictions."""
        return self.getOrDefault(self.predictionCol)

    def setPredictionCol(self, value: str) -> Self:
        """Set the column of predictions."""
        return self._set(predictionCol=value)

    def getUserCol(self) -> str:
        """The column of users' numbers."""
        return self.getOrDefault(self.userCol)

    def setUserCol(self, value: str) -> Self:
        """Set the column of users' numbers."""
        return self._set(userCol=value)

    def getItemCol(self) -> str:
        """The column of items' numbers."""
        return self.getOrDefault(self.itemCol)

    def setItemCol(self, value: str) -> Self:
        """Set the column of items' numbers."""
        return self._set(itemCol=value)

    def getColdStartStrategy(self) -> str:
        """Whether a row with an unknown user or item gets NaN or is dropped."""
        return self.getOrDefault(self.coldStartStrategy)

    def setColdStartStrategy(self, value: str) -> Self:
        """Set whether a row with an unknown user or item gets NaN or is dropped: "nan" or "drop"."""
        return self._set(coldStartStrategy=value)

    def getBlockSize(self) -> int:
        """How many rows Spark stacks into a matrix (no effect here)."""
        return self.getOrDefault(self.blockSize)

    def setBlockSize(self, value: int) -> Self:
        """Set how many rows Spark stacks into a matrix (no effect here): at least 1."""
        return self._set(blockSize=value)


class ALSParams(ALSModelParams):
    """The parameters of `ALS`."""

    rank = integer("the number of factors", default=10, at_least=1)
    maxIter = integer("the number of iterations", default=10, at_least=1)
    regParam = number(
        "the strength of the penalty, which is multiplied by a row's number of ratings", default=0.1, at_least=0
    )
    ratingCol = text("the column of ratings, or '' if each is 1", default="rating")
    implicitPrefs = flag("whether ratings are counts, such as of plays", default=False)
    alpha = number("how fast confidence grows with a count, under implicitPrefs", default=1.0, at_least=0)
    nonnegative = flag("whether factors are kept from being negative", default=False)
    seed = integer("the seed of the random numbers", default=rules.default_seed)
    numUserBlocks = integer("how many blocks Spark divides the users into (no effect here)", default=10, at_least=1)
    numItemBlocks = integer("how many blocks Spark divides the items into (no effect here)", default=10, at_least=1)
    intermediateStorageLevel = choice(
        "where Spark caches what it needs while fitting (no effect here)",
        rules.STORAGE_LEVELS,
        default="MEMORY_AND_DISK",
    )
    finalStorageLevel = choice(
        "where Spark caches the factors (no effect here)", ["NONE", *rules.STORAGE_LEVELS], default="MEMORY_AND_DISK"
    )
    checkpointInterval: Param = Setting(
        "how many rounds Spark runs between checkpoints (no effect here)",
        TypeConverters.toInt,
        default=10,
        rule=rules.CHECKPOINT_INTERVAL,
    )

    @sets_params
    def __init__(
        self,
        *,
        predictionCol: str = "prediction",
        rank: int = 10,
        maxIter: int = 10,
        regParam: float = 0.1,
        ratingCol: str = "rating",
        implicitPrefs: bool = False,
        alpha: float = 1.0,
        nonnegative: bool = False,
        userCol: str = "user",
        itemCol: str = "item",
        coldStartStrategy: str = "nan",
        seed: int | None = None,
        numUserBlocks: int = 10,
        numItemBlocks: int = 10,
        intermediateStorageLevel: str = "MEMORY_AND_DISK",
        finalStorageLevel: str = "MEMORY_AND_DISK",
        blockSize: int = 4096,
        checkpointInterval: int = 10,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        predictionCol: str = "prediction",
        rank: int = 10,
        maxIter: int = 10,
        regParam: float = 0.1,
        ratingCol: str = "rating",
        implicitPrefs: bool = False,
        alpha: float = 1.0,
        nonnegative: bool = False,
        userCol: str = "user",
        itemCol: str = "item",
        coldStartStrategy: str = "nan",
        seed: int | None = None,
        numUserBlocks: int = 10,
        numItemBlocks: int = 10,
        intermediateStorageLevel: str = "MEMORY_AND_DISK",
        finalStorageLevel: str = "MEMORY_AND_DISK",
        blockSize: int = 4096,
        checkpointInterval: int = 10,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getRank(self) -> int:
        """The number of factors."""
        return self.getOrDefault(self.rank)

    def setRank(self, value: int) -> Self:
        """Set the number of factors: at least 1."""
        return self._set(rank=value)

    def getMaxIter(self) -> int:
        """The number of iterations."""
        return self.getOrDefault(self.maxIter)

    def setMaxIter(self, value: int) -> Self:
        """Set the number of iterations: at least 1."""
        return self._set(maxIter=value)

    def getRegParam(self) -> float:
        """The strength of the penalty, which is multiplied by a row's number of ratings."""
        return self.getOrDefault(self.regParam)

    def setRegParam(self, value: float) -> Self:
        """Set the strength of the penalty, which is multiplied by a row's number of ratings: at least 0."""
        return self._set(regParam=value)

    def getRatingCol(self) -> str:
        """The column of ratings, or '' if each is 1."""
        return self.getOrDefault(self.ratingCol)

    def setRatingCol(self, value: str) -> Self:
        """Set the column of ratings, or '' if each is 1."""
        return self._set(ratingCol=value)

    def getImplicitPrefs(self) -> bool:
        """Whether ratings are counts, such as of plays."""
        return self.getOrDefault(self.implicitPrefs)

    def setImplicitPrefs(self, value: bool) -> Self:
        """Set whether ratings are counts, such as of plays."""
        return self._set(implicitPrefs=value)

    def getAlpha(self) -> float:
        """How fast confidence grows with a count, under implicitPrefs."""
        return self.getOrDefault(self.alpha)

    def setAlpha(self, value: float) -> Self:
        """Set how fast confidence grows with a count, under implicitPrefs: at least 0."""
        return self._set(alpha=value)

    def getNonnegative(self) -> bool:
        """Whether factors are kept from being negative."""
        return self.getOrDefault(self.nonnegative)

    def setNonnegative(self, value: bool) -> Self:
        """Set whether factors are kept from being negative."""
        return self._set(nonnegative=value)

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)

    def getNumUserBlocks(self) -> int:
        """How many blocks Spark divides the users into (no effect here)."""
        return self.getOrDefault(self.numUserBlocks)

    def setNumUserBlocks(self, value: int) -> Self:
        """Set how many blocks Spark divides the users into (no effect here): at least 1."""
        return self._set(numUserBlocks=value)

    def getNumItemBlocks(self) -> int:
        """How many blocks Spark divides the items into (no effect here)."""
        return self.getOrDefault(self.numItemBlocks)

    def setNumItemBlocks(self, value: int) -> Self:
        """Set how many blocks Spark divides the items into (no effect here): at least 1."""
        return self._set(numItemBlocks=value)

    def getIntermediateStorageLevel(self) -> str:
        """Where Spark caches what it needs while fitting (no effect here)."""
        return self.getOrDefault(self.intermediateStorageLevel)

    def setIntermediateStorageLevel(self, value: str) -> Self:
        """Set where Spark caches what it needs while fitting (no effect here): the name of a storage level."""
        return self._set(intermediateStorageLevel=value)

    def getFinalStorageLevel(self) -> str:
        """Where Spark caches the factors (no effect here)."""
        return self.getOrDefault(self.finalStorageLevel)

    def setFinalStorageLevel(self, value: str) -> Self:
        """Set where Spark caches the factors (no effect here): the name of a storage level."""
        return self._set(finalStorageLevel=value)

    def getCheckpointInterval(self) -> int:
        """How many rounds Spark runs between checkpoints (no effect here)."""
        return self.getOrDefault(self.checkpointInterval)

    def setCheckpointInterval(self, value: int) -> Self:
        """Set how many rounds Spark runs between checkpoints (no effect here): at least 1, or -1 for never."""
        return self._set(checkpointInterval=value)

    def setNumBlocks(self, value: int) -> Self:
        """Set both `numUserBlocks` and `numItemBlocks`."""
        return self._set(numUserBlocks=value, numItemBlocks=value)
