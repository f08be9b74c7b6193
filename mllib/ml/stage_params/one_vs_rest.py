"""The parameters of the reduction from many classes to two."""

from __future__ import annotations

from typing import Any, Self

from mllib.ml.base import Estimator
from mllib.ml.builtin_stage import sets_params
from mllib.ml.params import Param
from mllib.ml.settings import Setting, integer, text
from mllib.ml.stage_params.columns import SupervisedParams


class OneVsRestModelParams(SupervisedParams):
    """The parameters of `OneVsRestModel`."""

    rawPredictionCol = text("the column of each class's score", default="rawPrediction")
    classifier: Param = Setting("the estimator for two classes")

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        rawPredictionCol: str = "rawPrediction",
        weightCol: str | None = None,
        classifier: Estimator[Any] | None = None,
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
        weightCol: str | None = None,
        classifier: Estimator[Any] | None = None,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getRawPredictionCol(self) -> str:
        """The column of each class's score."""
        return self.getOrDefault(self.rawPredictionCol)

    def setRawPredictionCol(self, value: str) -> Self:
        """Set the column of each class's score."""
        return self._set(rawPredictionCol=value)

    def getClassifier(self) -> Estimator[Any]:
        """The estimator for two classes."""
        return self.getOrDefault(self.classifier)

    def setClassifier(self, value: Estimator[Any]) -> Self:
        """Set the estimator for two classes."""
        return self._set(classifier=value)


class OneVsRestParams(OneVsRestModelParams):
    """The parameters of `OneVsRest`."""

    parallelism = integer("how many models are fitted at once", default=1, at_least=1)

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        labelCol: str = "label",
        predictionCol: str = "prediction",
        rawPredictionCol: str = "rawPrediction",
        weightCol: str | None = None,
        classifier: Estimator[Any] | None = None,
        parallelism: int = 1,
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
        weightCol: str | None = None,
        classifier: Estimator[Any] | None = None,
        parallelism: int = 1,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getParallelism(self) -> int:
        """How many models are fitted at once."""
        return self.getOrDefault(self.parallelism)

    def setParallelism(self, value: int) -> Self:
        """Set how many models are fitted at once: at least 1."""
        return self._set(parallelism=value)
