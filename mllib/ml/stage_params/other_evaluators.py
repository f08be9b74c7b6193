"""The parameters of the evaluators of regressions, rankings and clusterings."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import choice, flag, integer, text


class RegressionEvaluatorParams(BuiltInStage):
    """The parameters of `RegressionEvaluator`."""

    labelCol = text("the column of labels", default="label")
    predictionCol = text("the column of predictions", default="prediction")
    weightCol = text("the column of the rows' weights")
    metricName = choice("the metric to compute", ["rmse", "mse", "r2", "mae", "var"], default="rmse")
    throughOrigin = flag("whether r2 compares with predicting 0, rather than the mean", default=False)

    @sets_params
    def __init__(
        self,
        *,
        labelCol: str = "label",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        metricName: str = "rmse",
        throughOrigin: bool = False,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        labelCol: str = "label",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        metricName: str = "rmse",
        throughOrigin: bool = False,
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
        """Set the metric to compute: "rmse", "mse", "r2", "mae" or "var"."""
        return self._set(metricName=value)

    def getThroughOrigin(self) -> bool:
        """Whether r2 compares with predicting 0, rather than the mean."""
        return self.getOrDefault(self.throughOrigin)

    def setThroughOrigin(self, value: bool) -> Self:
        """Set whether r2 compares with predicting 0, rather than the mean."""
        return self._set(throughOrigin=value)


class RankingEvaluatorParams(BuiltInStage):
    """The parameters of `RankingEvaluator`."""

    labelCol = text("the column of labels", default="label")
    predictionCol = text("the column of predictions", default="prediction")
    metricName = choice(
        "the metric to compute",
        ["meanAveragePrecision", "meanAveragePrecisionAtK", "precisionAtK", "ndcgAtK", "recallAtK"],
        default="meanAveragePrecision",
    )
    k = integer(
        "how many of the first predictions count, in the metrics whose names end in AtK", default=10, at_least=1
    )

    @sets_params
    def __init__(
        self,
        *,
        labelCol: str = "label",
        predictionCol: str = "prediction",
        metricName: str = "meanAveragePrecision",
        k: int = 10,
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        labelCol: str = "label",
        predictionCol: str = "prediction",
        metricName: str = "meanAveragePrecision",
        k: int = 10,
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
        """Set the metric to compute: "meanAveragePrecision", "meanAveragePrecisionAtK", "precisionAtK", "ndcgAtK" or
        "recallAtK".
        """
        return self._set(metricName=value)

    def getK(self) -> int:
        """How many of the first predictions count, in the metrics whose names end in AtK."""
        return self.getOrDefault(self.k)

    def setK(self, value: int) -> Self:
        """Set how many of the first predictions count, in the metrics whose names end in AtK: at least 1."""
        return self._set(k=value)


class ClusteringEvaluatorParams(BuiltInStage):
    """The parameters of `ClusteringEvaluator`."""

    featuresCol = text("the column of feature vectors", default="features")
    predictionCol = text("the column of predictions", default="prediction")
    weightCol = text("the column of the rows' weights")
    metricName = choice("the metric to compute", ["silhouette"], default="silhouette")
    distanceMeasure = choice("how distance is measured", ["squaredEuclidean", "cosine"], default="squaredEuclidean")

    @sets_params
    def __init__(
        self,
        *,
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        metricName: str = "silhouette",
        distanceMeasure: str = "squaredEuclidean",
    ) -> None:
        super().__init__()

    @sets_params
    def setParams(
        self,
        *,
        featuresCol: str = "features",
        predictionCol: str = "prediction",
        weightCol: str | None = None,
        metricName: str = "silhouette",
        distanceMeasure: str = "squaredEuclidean",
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

    def getMetricName(self) -> str:
        """The metric to compute."""
        return self.getOrDefault(self.metricName)

    def setMetricName(self, value: str) -> Self:
        """Set the metric to compute: "silhouette"."""
        return self._set(metricName=value)

    def getDistanceMeasure(self) -> str:
        """How distance is measured."""
        return self.getOrDefault(self.distanceMeasure)

    def setDistanceMeasure(self, value: str) -> Self:
        """Set how distance is measured: "squaredEuclidean" or "cosine"."""
        return self._set(distanceMeasure=value)
