"""The parameters of the evaluators of classifiers."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import choice, integer, number, text


class BinaryClassificationEvaluatorParams(BuiltInStage):
    """The parameters of `BinaryClassificationEvaluator`."""

    labelCol = text("the column of labels", default="label")
    rawPredictionCol = text("the column of each class's score", default="rawPrediction")
    weightCol = text("the column of the rows' weights")
    metricName = choice("the metric to compute", ["areaUnderROC", "areaUnderPR"], default="areaUnderROC")
    numBins = integer("roughly how many points of the curve are used, where 0 means all", default=1000, at_least=0)

    @sets_params
    def __init__(
        self,
        *,
        labelCol: str = "label",
        rawPredictionCol: str = "rawPrediction",
        weightCol: str | None = None,
        metricName: str = "areaUnderROC",
        numBins: int = 1000,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        labelCol: str = "label",
        rawPredictionCol: str = "rawPrediction",
        weightCol: str | None = None,
        metricName: str = "areaUnderROC",
        numBins: int = 1000,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getLabelCol(self) -> str:
        """The column of labels."""
        return self.getOrDefault(self.labelCol)

    def setLabelCol(self, value: str) -> Self:
        """Set the column of labels."""
        return self._set(labelCol=value)

    def getRawPredictionCol(self) -> str:
        """The column of each class's score."""
        return self.getOrDefault(self.rawPredictionCol)

    def setRawPredictionCol(self, value: str) -> Self:
        """Set the column of each class's score."""
        return self._set(rawPredictionCol=value)

    def getWeightCol(self) -> str:
        """The column of the rows' weights."""
        return self.getOrDefault(self.weightCol)

    def setWeightCol(self, value: str) -> Self:
        """Set the column of the rows' weights."""
        return self._set(weightCol=value)

    def getMetricName(self) -> str:
        """The metric to compute."""
        return self.getOrDefault(self.metricName)

    def setMetricName(self, value: str) -> Self:
        """Set the metric to compute: "areaUnderROC" or "areaUnderPR"."""
        return self._set(metricName=value)

    def getNumBins(self) -> int:
        """Roughly how many points of the curve are used, where 0 means all."""
        return self.getOrDefault(self.numBins)

    def setNumBins(self, value: int) -> Self:
        """Set roughly how many points of the curve are used, where 0 means all: at least 0."""
        return self._set(numBins=value)


class MulticlassClassificationEvaluatorParams(BuiltInStage):
    """The parameters of `MulticlassClassificationEvaluator`."""

    labelCol = text("the column of labels", default="label")
    predictionCol = text("the column of predictions", default="prediction")
    probabilityCol = text("the column of each class's probability", default="probability")
    weightCol = text("the column of the rows' weights")
    metricName = choice(
        "the metric to compute",
        [
            "f1",
            "accuracy",
            "logLoss",
            "hammingLoss",
            "weightedPrecision",
            "weightedRecall",
            "weightedTruePositiveRate",
            "weightedFalsePositiveRate",
            "weightedFMeasure",
            "precisionByLabel",
            "recallByLabel",
            "truePositiveRateByLabel",
            "falsePositiveRateByLabel",
            "fMeasureByLabel",
        ],
        default="f1",
    )
    metricLabel = number("the class that the metrics whose names end in ByLabel are about", default=0.0, at_least=0)
    beta = number("how many times as much recall matters as precision, in an F-measure", default=1.0, above=0)
    eps = number("how near to 0 and 1 a probability may come in logLoss", default=1e-15, above=0, below=0.5)

    @sets_params
    def __init__(
        self,
        *,
        labelCol: str = "label",
        predictionCol: str = "prediction",
        probabilityCol: str = "probability",
        weightCol: str | None = None,
        metricName: str = "f1",
        metricLabel: float = 0.0,
        beta: float = 1.0,
        eps: float = 1e-15,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        labelCol: str = "label",
        predictionCol: str = "prediction",
        probabilityCol: str = "probability",
        weightCol: str | None = None,
        metricName: str = "f1",
        metricLabel: float = 0.0,
        beta: float = 1.0,
        eps: float = 1e-15,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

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

    def getWeightCol(self) -> str:
        """The column of the rows' weights."""
        return self.getOrDefault(self.weightCol)

    def setWeightCol(self, value: str) -> Self:
        """Set the column of the rows' weights."""
        return self._set(weightCol=value)

    def getMetricName(self) -> str:
        """The metric to compute."""
        return self.getOrDefault(self.metricName)

    def setMetricName(self, value: str) -> Self:
        """Set the metric to compute: "f1", "accuracy", "logLoss", "hammingLoss", "weightedPrecision", "weightedRecall",
        "weightedTruePositiveRate", "weightedFalsePositiveRate", "weightedFMeasure", "precisionByLabel",
        "recallByLabel", "truePositiveRateByLabel", "falsePositiveRateByLabel" or "fMeasureByLabel".
        """
        return self._set(metricName=value)

    def getMetricLabel(self) -> float:
        """The class that the metrics whose names end in ByLabel are about."""
        return self.getOrDefault(self.metricLabel)

    def setMetricLabel(self, value: float) -> Self:
        """Set the class that the metrics whose names end in ByLabel are about: at least 0."""
        return self._set(metricLabel=value)

    def getBeta(self) -> float:
        """How many times as much recall matters as precision, in an F-measure."""
        return self.getOrDefault(self.beta)

    def setBeta(self, value: float) -> Self:
        """Set how many times as much recall matters as precision, in an F-measure: above 0."""
        return self._set(beta=value)

    def getEps(self) -> float:
        """How near to 0 and 1 a probability may come in logLoss."""
        return self.getOrDefault(self.eps)

    def setEps(self, value: float) -> Self:
        """Set how near to 0 and 1 a probability may come in logLoss: above 0 and below 0.5."""
        return self._set(eps=value)


class MultilabelClassificationEvaluatorParams(BuiltInStage):
    """The parameters of `MultilabelClassificationEvaluator`."""

    labelCol = text("the column of labels", default="label")
    predictionCol = text("the column of predictions", default="prediction")
    metricName = choice(
        "the metric to compute",
        [
            "f1Measure",
            "precision",
            "recall",
            "accuracy",
            "subsetAccuracy",
            "hammingLoss",
            "precisionByLabel",
            "recallByLabel",
            "f1MeasureByLabel",
            "microPrecision",
            "microRecall",
            "microF1Measure",
        ],
        default="f1Measure",
    )
    metricLabel = number("the class that the metrics whose names end in ByLabel are about", default=0.0, at_least=0)

    @sets_params
    def __init__(
        self,
        *,
        labelCol: str = "label",
        predictionCol: str = "prediction",
        metricName: str = "f1Measure",
        metricLabel: float = 0.0,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        labelCol: str = "label",
        predictionCol: str = "prediction",
        metricName: str = "f1Measure",
        metricLabel: float = 0.0,
    ) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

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

    def getMetricName(self) -> str:
        """The metric to compute."""
        return self.getOrDefault(self.metricName)

    def setMetricName(self, value: str) -> Self:
        """Set the metric to compute: "f1Measure", "precision", "recall", "accuracy", "subsetAccuracy", "hammingLoss",
        "precisionByLabel", "recallByLabel", "f1MeasureByLabel", "microPrecision", "microRecall" or "microF1Measure".
        """
        return self._set(metricName=value)

    def getMetricLabel(self) -> float:
        """The class that the metrics whose names end in ByLabel are about."""
        return self.getOrDefault(self.metricLabel)

    def setMetricLabel(self, value: float) -> Self:
        """Set the class that the metrics whose names end in ByLabel are about: at least 0."""
        return self._set(metricLabel=value)
