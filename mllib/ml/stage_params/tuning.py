"""The parameters of the stages that choose parameters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from mllib.ml.base import Estimator
from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.evaluation import Evaluator
from mllib.ml.params import Param, ParamMap
from mllib.ml.settings import Setting, flag, integer, number, text
from mllib.ml.stage_params import rules


class SearchParams(BuiltInStage):
    """What is tried, and how it is scored."""

    estimator: Param = Setting("the estimator or pipeline to fit")
    estimatorParamMaps: Param = Setting(
        "the maps of parameters to try, such as a ParamGridBuilder gives", TypeConverters.toList
    )
    evaluator: Param = Setting("the evaluator that scores a model's predictions")
    seed = integer("the seed of the random numbers", default=rules.default_seed)

    def getEstimator(self) -> Estimator[Any]:
        """The estimator or pipeline to fit."""
        return self.getOrDefault(self.estimator)

    def setEstimator(self, value: Estimator[Any]) -> Self:
        """Set the estimator or pipeline to fit."""
        return self._set(estimator=value)

    def getEstimatorParamMaps(self) -> list[ParamMap]:
        """The maps of parameters to try, such as a ParamGridBuilder gives."""
        return self.getOrDefault(self.estimatorParamMaps)

    def setEstimatorParamMaps(self, value: Sequence[ParamMap]) -> Self:
        """Set the maps of parameters to try, such as a ParamGridBuilder gives."""
        return self._set(estimatorParamMaps=value)

    def getEvaluator(self) -> Evaluator:
        """The evaluator that scores a model's predictions."""
        return self.getOrDefault(self.evaluator)

    def setEvaluator(self, value: Evaluator) -> Self:
        """Set the evaluator that scores a model's predictions."""
        return self._set(evaluator=value)

    def getSeed(self) -> int:
        """The seed of the random numbers."""
        return self.getOrDefault(self.seed)

    def setSeed(self, value: int) -> Self:
        """Set the seed of the random numbers."""
        return self._set(seed=value)


class CrossValidatorModelParams(SearchParams):
    """The parameters of `CrossValidatorModel`."""

    numFolds = integer("the number of parts that are each held out once", default=3, at_least=2)
    foldCol = text("the column of each row's fold, from 0, or '' to draw the folds at random", default="")

    @sets_params
    def __init__(
        self,
        *,
        numFolds: int = 3,
        foldCol: str = "",
        estimator: Estimator[Any] | None = None,
        estimatorParamMaps: Sequence[ParamMap] | None = None,
        evaluator: Evaluator | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        numFolds: int = 3,
        foldCol: str = "",
        estimator: Estimator[Any] | None = None,
        estimatorParamMaps: Sequence[ParamMap] | None = None,
        evaluator: Evaluator | None = None,
        seed: int | None = None,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getNumFolds(self) -> int:
        """The number of parts that are each held out once."""
        return self.getOrDefault(self.numFolds)

    def setNumFolds(self, value: int) -> Self:
        """Set the number of parts that are each held out once: at least 2."""
        return self._set(numFolds=value)

    def getFoldCol(self) -> str:
        """The column of each row's fold, from 0, or '' to draw the folds at random."""
        return self.getOrDefault(self.foldCol)

    def setFoldCol(self, value: str) -> Self:
        """Set the column of each row's fold, from 0, or '' to draw the folds at random."""
        return self._set(foldCol=value)


class CrossValidatorParams(SearchParams):
    """The parameters of `CrossValidator`."""

    numFolds = integer("the number of parts that are each held out once", default=3, at_least=2)
    foldCol = text("the column of each row's fold, from 0, or '' to draw the folds at random", default="")
    parallelism = integer("how many models are fitted at once", default=1, at_least=1)
    collectSubModels = flag("whether to keep every model that was tried", default=False)

    @sets_params
    def __init__(
        self,
        *,
        numFolds: int = 3,
        foldCol: str = "",
        estimator: Estimator[Any] | None = None,
        estimatorParamMaps: Sequence[ParamMap] | None = None,
        evaluator: Evaluator | None = None,
        seed: int | None = None,
        parallelism: int = 1,
        collectSubModels: bool = False,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        numFolds: int = 3,
        foldCol: str = "",
        estimator: Estimator[Any] | None = None,
        estimatorParamMaps: Sequence[ParamMap] | None = None,
        evaluator: Evaluator | None = None,
        seed: int | None = None,
        parallelism: int = 1,
        collectSubModels: bool = False,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getNumFolds(self) -> int:
        """The number of parts that are each held out once."""
        return self.getOrDefault(self.numFolds)

    def setNumFolds(self, value: int) -> Self:
        """Set the number of parts that are each held out once: at least 2."""
        return self._set(numFolds=value)

    def getFoldCol(self) -> str:
        """The column of each row's fold, from 0, or '' to draw the folds at random."""
        return self.getOrDefault(self.foldCol)

    def setFoldCol(self, value: str) -> Self:
        """Set the column of each row's fold, from 0, or '' to draw the folds at random."""
        return self._set(foldCol=value)

    def getParallelism(self) -> int:
        """How many models are fitted at once."""
        return self.getOrDefault(self.parallelism)

    def setParallelism(self, value: int) -> Self:
        """Set how many models are fitted at once: at least 1."""
        return self._set(parallelism=value)

    def getCollectSubModels(self) -> bool:
        """Whether to keep every model that was tried."""
        return self.getOrDefault(self.collectSubModels)

    def setCollectSubModels(self, value: bool) -> Self:
        """Set whether to keep every model that was tried."""
        return self._set(collectSubModels=value)


class TrainValidationSplitModelParams(SearchParams):
    """The parameters of `TrainValidationSplitModel`."""

    trainRatio = number("the share of the rows that the candidates are fitted to", default=0.75, at_least=0, at_most=1)

    @sets_params
    def __init__(
        self,
        *,
        trainRatio: float = 0.75,
        estimator: Estimator[Any] | None = None,
        estimatorParamMaps: Sequence[ParamMap] | None = None,
        evaluator: Evaluator | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        trainRatio: float = 0.75,
        estimator: Estimator[Any] | None = None,
        estimatorParamMaps: Sequence[ParamMap] | None = None,
        evaluator: Evaluator | None = None,
        seed: int | None = None,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getTrainRatio(self) -> float:
        """The share of the rows that the candidates are fitted to."""
        return self.getOrDefault(self.trainRatio)

    def setTrainRatio(self, value: float) -> Self:
        """Set the share of the rows that the candidates are fitted to: from 0 to 1."""
        return self._set(trainRatio=value)


class TrainValidationSplitParams(SearchParams):
    """The parameters of `TrainValidationSplit`."""

    trainRatio = number("the share of the rows that the candidates are fitted to", default=0.75, at_least=0, at_most=1)
    parallelism = integer("how many models are fitted at once", default=1, at_least=1)
    collectSubModels = flag("whether to keep every model that was tried", default=False)

    @sets_params
    def __init__(
        self,
        *,
        trainRatio: float = 0.75,
        estimator: Estimator[Any] | None = None,
        estimatorParamMaps: Sequence[ParamMap] | None = None,
        evaluator: Evaluator | None = None,
        seed: int | None = None,
        parallelism: int = 1,
        collectSubModels: bool = False,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        trainRatio: float = 0.75,
        estimator: Estimator[Any] | None = None,
        estimatorParamMaps: Sequence[ParamMap] | None = None,
        evaluator: Evaluator | None = None,
        seed: int | None = None,
        parallelism: int = 1,
        collectSubModels: bool = False,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getTrainRatio(self) -> float:
        """The share of the rows that the candidates are fitted to."""
        return self.getOrDefault(self.trainRatio)

    def setTrainRatio(self, value: float) -> Self:
        """Set the share of the rows that the candidates are fitted to: from 0 to 1."""
        return self._set(trainRatio=value)

    def getParallelism(self) -> int:
        """How many models are fitted at once."""
        return self.getOrDefault(self.parallelism)

    def setParallelism(self, value: int) -> Self:
        """Set how many models are fitted at once: at least 1."""
        return self._set(parallelism=value)

    def getCollectSubModels(self) -> bool:
        """Whether to keep every model that was tried."""
        return self.getOrDefault(self.collectSubModels)

    def setCollectSubModels(self, value: bool) -> Self:
        """Set whether to keep every model that was tried."""
        return self._set(collectSubModels=value)
