"""The parameters of naive Bayes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from mllib.ml.builtin_stage import sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.params import Param
from mllib.ml.settings import Setting, choice, number, text
from mllib.ml.stage_params import rules
from mllib.ml.stage_params.columns import SupervisedParams


class NaiveBayesParams(SupervisedParams):
    """The parameters of `NaiveBayes` and its model."""

    rawPredictionCol = text("the column of each class's score", default="rawPrediction")
    probabilityCol = text("the column of each class's probability", default="probability")
    smoothing = number("what is added to every count", default=1.0, at_least=0)
    modelType = choice(
        "what the features are taken to be",
        ["multinomial", "bernoulli", "complement", "gaussian"],
        default="multinomial",
    )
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
        smoothing: float = 1.0,
        modelType: str = "multinomial",
        thresholds: Sequence[float] | None = None,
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
        smoothing: float = 1.0,
        modelType: str = "multinomial",
        thresholds: Sequence[float] | None = None,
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

    def getSmoothing(self) -> float:
        """What is added to every count."""
        return self.getOrDefault(self.smoothing)

    def setSmoothing(self, value: float) -> Self:
        """Set what is added to every count: at least 0."""
        return self._set(smoothing=value)

    def getModelType(self) -> str:
        """What the features are taken to be."""
        return self.getOrDefault(self.modelType)

    def setModelType(self, value: str) -> Self:
        """Set what the features are taken to be: "multinomial", "bernoulli", "complement" or "gaussian"."""
        return self._set(modelType=value)

    def getThresholds(self) -> list[float]:
        """The threshold of each class, by which its probability is divided before the highest is chosen."""
        return self.getOrDefault(self.thresholds)

    def setThresholds(self, value: Sequence[float]) -> Self:
        """Set the threshold of each class, by which its probability is divided before the highest is chosen: numbers
        above 0, of which one may be 0.
        """
        return self._set(thresholds=value)
