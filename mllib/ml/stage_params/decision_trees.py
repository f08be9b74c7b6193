"""The parameters of single trees."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from mllib.ml.builtin_stage import sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.params import Param
from mllib.ml.settings import Setting, choice, flag, text
from mllib.ml.stage_params import rules
from mllib.ml.stage_params.trees import TreeParams


class DecisionTreeClassifierParams(TreeParams):
    """The parameters of `DecisionTreeClassifier` and its model."""

    rawPredictionCol = text("the column of each class's score", default="rawPrediction")
    probabilityCol = text("the column of each class's probability", default="probability")
    impurity = choice("the measure of impurity that a split lowers", ["gini", "entropy"], default="gini")
    pruneTree = flag("whether two leaves that predict the same become one", default=True)
    thresholds: Param = Setting(
        "the threshold of each class, by which its probability is divided before the highest is chosen",
        TypeConverters.toListFloat,
        rule=rules.CLASS_THRESHOLDS,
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
        impurity: str = "gini",
        pruneTree: bool = True,
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minWeightFractionPerNode: float = 0.0,
        minInfoGain: float = 0.0,
        leafCol: str = "",
        seed: int | None = None,
        thresholds: Sequence[float] | None = None,
        cacheNodeIds: bool = False,
        maxMemoryInMB: int = 256,
        checkpointInterval: int = 10,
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
        impurity: str = "gini",
        pruneTree: bool = True,
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minWeightFractionPerNode: float = 0.0,
        minInfoGain: float = 0.0,
        leafCol: str = "",
        seed: int | None = None,
        thresholds: Sequence[float] | None = None,
        cacheNodeIds: bool = False,
        maxMemoryInMB: int = 256,
        checkpointInterval: int = 10,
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

    def getImpurity(self) -> str:
        """The measure of impurity that a split lowers."""
        return self.getOrDefault(self.impurity)

    def setImpurity(self, value: str) -> Self:
        """Set the measure of impurity that a split lowers: "gini" or "entropy"."""
        return self._set(impurity=value)

    def getPruneTree(self) -> bool:
        """Whether two leaves that predict the same become one."""
        return self.getOrDefault(self.pruneTree)

    def setPruneTree(self, value: bool) -> Self:
        """Set whether two leaves that predict the same become one."""
        return self._set(pruneTree=value)

    def getThresholds(self) -> list[float]:
        """The threshold of each class, by which its probability is divided before the highest is chosen."""
        return self.getOrDefault(self.thresholds)

    def setThresholds(self, value: Sequence[float]) -> Self:
        """Set the threshold of each class, by which its probability is divided before the highest is chosen: numbers
        above 0, of which one may be 0.
        """
        return self._set(thresholds=value)


class DecisionTreeRegressorParams(TreeParams):
    """The parameters of `DecisionTreeRegressor` and its model."""

    varianceCol = text("the column of the variance of the labels in a row's leaf")
    impurity = choice("the measure of impurity that a split lowers", ["variance"], default="variance")

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        varianceCol: str | None = None,
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minWeightFractionPerNode: float = 0.0,
        minInfoGain: float = 0.0,
        impurity: str = "variance",
        leafCol: str = "",
        seed: int | None = None,
        cacheNodeIds: bool = False,
        maxMemoryInMB: int = 256,
        checkpointInterval: int = 10,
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
        varianceCol: str | None = None,
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minWeightFractionPerNode: float = 0.0,
        minInfoGain: float = 0.0,
        impurity: str = "variance",
        leafCol: str = "",
        seed: int | None = None,
        cacheNodeIds: bool = False,
        maxMemoryInMB: int = 256,
        checkpointInterval: int = 10,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getVarianceCol(self) -> str:
        """The column of the variance of the labels in a row's leaf."""
        return self.getOrDefault(self.varianceCol)

    def setVarianceCol(self, value: str) -> Self:
        """Set the column of the variance of the labels in a row's leaf."""
        return self._set(varianceCol=value)

    def getImpurity(self) -> str:
        """The measure of impurity that a split lowers."""
        return self.getOrDefault(self.impurity)

    def setImpurity(self, value: str) -> Self:
        """Set the measure of impurity that a split lowers: "variance"."""
        return self._set(impurity=value)
