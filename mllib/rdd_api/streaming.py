"""Models that go on learning from each batch of a DStream."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Self

import numpy as np

from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.streaming.dstream import DStream
from mllib.linalg.vectors import VectorLike, as_vector
from mllib.rdd_api.classification import LogisticRegressionModel, LogisticRegressionWithSGD
from mllib.rdd_api.clustering import StreamingKMeansModel
from mllib.rdd_api.regression import LinearRegressionModel, LinearRegressionWithSGD

__all__ = [
    "StreamingKMeans",
    "StreamingLinearAlgorithm",
    "StreamingLinearRegressionWithSGD",
    "StreamingLogisticRegressionWithSGD",
]


class _Learner:
    _model: Any = None

    def latestModel(self) -> Any:
        """The model as the last batch has left it."""
        return self._model

    def _learn(self, batch: RDD) -> None:
        raise NotImplementedError

    def _require_model(self) -> None:
        require(self._model is not None, "Set the initial weights or centres first.")

    def trainOn(self, dstream: DStream) -> None:
        """Learn from each batch of the stream."""
        self._require_model()
        dstream.foreachRDD(self._learn)

    def predictOn(self, dstream: DStream) -> DStream:
        """A stream of the predictions for a stream of vectors, each by the model as it is at that batch."""
        self._require_model()
        return dstream.transform(lambda batch: batch.map(self._model.predict))

    def predictOnValues(self, dstream: DStream) -> DStream:
        """The same for the values of a stream of pairs."""
        self._require_model()
        return dstream.transform(lambda batch: batch.mapValues(self._model.predict))


class StreamingKMeans(_Learner):
    """k-means whose centres follow the stream. With a `decayFactor` under 1, old points count less and less."""

    def __init__(self, k: int = 2, decayFactor: float = 1.0, timeUnit: str = "batches") -> None:
        require(timeUnit in ("batches", "points"), f"timeUnit must be 'batches' or 'points', not {timeUnit!r}.")
        self._k = k
        self._decay = decayFactor
        self._time_unit = timeUnit

    def setK(self, k: int) -> Self:
        """Set the number of clusters."""
        self._k = k
        return self

    def setDecayFactor(self, decayFactor: float) -> Self:
        """Set what the old points' weights are multiplied by, for each batch or each point."""
        self._decay = decayFactor
        return self

    def setHalfLife(self, halfLife: float, timeUnit: str) -> Self:
        """Have a point count half as much after so many "batches" or "points"."""
        self._time_unit = timeUnit
        return self.setDecayFactor(0.5 ** (1 / halfLife))

    def setInitialCenters(self, centers: Iterable[VectorLike], weights: Iterable[float]) -> Self:
        """Set the centres to start from, and how many points each stands for."""
        self._model = StreamingKMeansModel(centers, weights)
        return self

    def setRandomCenters(self, dim: int, weight: float, seed: int) -> Self:
        """Start from k centres of that many features, drawn from the normal distribution."""
        return self.setInitialCenters(np.random.RandomState(seed).randn(self._k, dim), [weight] * self._k)

    def _learn(self, batch: RDD) -> None:
        self._model.update(batch, self._decay, self._time_unit)


class StreamingLinearAlgorithm(_Learner):
    """A linear model that takes some steps of gradient descent on each batch of `LabeledPoint`s."""

    def __init__(self, train: Callable[..., Any]) -> None:
        self._train = train

    def _learn(self, batch: RDD) -> None:
        if not batch.isEmpty():
            self._model = self._train(batch, initialWeights=self._model.weights)


class StreamingLinearRegressionWithSGD(StreamingLinearAlgorithm):
    """Linear regression that follows the stream."""

    def __init__(
        self,
        stepSize: float = 0.1,
        numIterations: int = 50,
        miniBatchFraction: float = 1.0,
        convergenceTol: float = 0.001,
    ) -> None:
        super().__init__(
            partial(
                LinearRegressionWithSGD.train,
                iterations=numIterations,
                step=stepSize,
                miniBatchFraction=miniBatchFraction,
                convergenceTol=convergenceTol,
            )
        )

    def setInitialWeights(self, initialWeights: VectorLike) -> Self:
        """Set the weights to start from, which also says how many features there are."""
        self._model = LinearRegressionModel(initialWeights, 0)
        return self


class StreamingLogisticRegressionWithSGD(StreamingLinearAlgorithm):
    """Logistic regression of the labels 0 and 1 that follows the stream."""

    def __init__(
        self,
        stepSize: float = 0.1,
        numIterations: int = 50,
        miniBatchFraction: float = 1.0,
        regParam: float = 0.0,
        convergenceTol: float = 0.001,
    ) -> None:
        super().__init__(
            partial(
                LogisticRegressionWithSGD.train,
                iterations=numIterations,
                step=stepSize,
                miniBatchFraction=miniBatchFraction,
                regParam=regParam,
                convergenceTol=convergenceTol,
            )
        )

    def setInitialWeights(self, initialWeights: VectorLike) -> Self:
        """Set the weights to start from, which also says how many features there are."""
        self._model = LogisticRegressionModel(initialWeights, 0, len(as_vector(initialWeights)), 2)
        return self
