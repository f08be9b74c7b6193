"""Latent Dirichlet allocation."""

from __future__ import annotations

import pyarrow as pa

from engine.core.errors import require
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.algorithms import topics
from mllib.algorithms.points import Points
from mllib.linalg.matrices import DenseMatrix
from mllib.linalg.vectors import DenseVector
from mllib.ml import attributes, inputs, outputs
from mllib.ml.base import Estimator, Model
from mllib.ml.stage_params.topics import LDAParams
from mllib.ml.vector_arrays import (
    VECTOR,
    VectorBatch,
)

__all__ = ["LDA", "DistributedLDAModel", "LDAModel", "LocalLDAModel"]


class LDA(LDAParams, Estimator["LDAModel"]):
    """Finds k topics in documents that are vectors of word counts, as `CountVectorizer` makes them."""

    def _fit(self, dataset: DataFrame) -> LDAModel:
        is_online = self.getOptimizer() == "online"
        concentrations = self._optional(self.docConcentration), self._optional(self.topicConcentration)
        priors = topics.priors(self.getK(), is_online, *concentrations)
        schedule = topics.Schedule()
        if is_online:
            steps = self.getLearningOffset(), self.getLearningDecay()
            schedule = topics.Schedule(self.getSubsamplingRate(), *steps, self.getOptimizeDocConcentration())
        with Points.cached(inputs.blocks(dataset, self.getFeaturesCol())) as points:
            found = topics.fit(points, priors, self.getMaxIter(), schedule, self.getSeed() % 2**64)
        return (LocalLDAModel if is_online else DistributedLDAModel)._fitted_by(self, **found._asdict())


class LDAModel(LDAParams, Model):
    """The topics that `LDA` has found. It adds a column with each topic's share of each document."""

    @property
    def _topics(self) -> topics.Topics:
        return topics.Topics(**self._learnt)

    def isDistributed(self) -> bool:
        """Whether it came from the optimizer "em". Its topics are on the driver either way."""
        return self.getOptimizer() == "em"

    def vocabSize(self) -> int:
        """The number of words."""
        return len(self._topics.word_weights)

    def topicsMatrix(self) -> DenseMatrix:
        """A column for each topic, with each word's weight in it. They do not add up to 1."""
        return DenseMatrix.of(self._topics.word_weights)

    def estimatedDocConcentration(self) -> DenseVector:
        """`docConcentration`, as it was given or has been learnt."""
        return DenseVector(self._topics.document_prior + self.isDistributed())

    def describeTopics(self, maxTermsPerTopic: int = 10) -> DataFrame:
        """A row for each topic: its likeliest words' indices, and their probabilities."""
        rows = [(number, *words) for number, words in enumerate(topics.main_words(self._topics, maxTermsPerTopic))]
        schema = "topic int, termIndices array<int>, termWeights array<double>"
        return inputs.active_session().createDataFrame(rows, schema)

    def logLikelihood(self, dataset: DataFrame) -> float:
        """A lower bound on the log-likelihood of these documents."""
        return self._bound(dataset)[0]

    def logPerplexity(self, dataset: DataFrame) -> float:
        """The negative of that for each word. Lower is better."""
        bound, words = self._bound(dataset)
        return -bound / words

    def _bound(self, dataset: DataFrame) -> tuple[float, float]:
        with Points.cached(inputs.blocks(dataset, self.getFeaturesCol())) as points:
            require(points.dimensions == self.vocabSize(), f"It has {self.vocabSize()} words, not {points.dimensions}.")
            return topics.likelihood_bound(points, self._topics)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        inference, size = topics.Inference(self._topics), self.vocabSize()

        def shares(vectors: pa.Array) -> pa.Array:
            return VectorBatch.all_dense(inference.shares(VectorBatch.from_arrow(vectors, size).features)).to_arrow()

        field = t.StructField(self.getTopicDistributionCol(), VECTOR, True, attributes.vector_metadata(self.getK()))
        return outputs.with_column(dataset, self, field, shares, inputs.vector_column(dataset, self.getFeaturesCol()))

    def __repr__(self) -> str:
        return self._describe(k=self.getK(), numFeatures=self.vocabSize())


class LocalLDAModel(LDAModel):
    """The model of the optimizer "online"."""


class DistributedLDAModel(LDAModel):
    """The model of the optimizer "em". It keeps nothing of the documents that it was fitted to."""

    def toLocal(self) -> LocalLDAModel:
        """The same topics."""
        return LocalLDAModel._fitted_by(self, **self._learnt).setOptimizer("online")
