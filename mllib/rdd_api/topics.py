"""Latent Dirichlet allocation."""

from __future__ import annotations

from typing import Any

import numpy as np

from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.io.filesystem import Location
from mllib.algorithms import topics
from mllib.algorithms.points import Points
from mllib.rdd_api.models import numpy_seed
from mllib.saving import Saveable

__all__ = ["LDA", "LDAModel"]


class LDAModel(Saveable):
    """The topics that `LDA` has found."""

    def __init__(self, word_weights: np.ndarray, document_prior: np.ndarray, topic_prior: float) -> None:
        self._topics = topics.Topics(word_weights, document_prior, topic_prior)

    def vocabSize(self) -> int:
        """The number of words."""
        return len(self._topics.word_weights)

    def topicsMatrix(self) -> np.ndarray:
        """A column for each topic, with each word's weight in it."""
        return self._topics.word_weights.copy()

    def describeTopics(self, maxTermsPerTopic: int | None = None) -> list[tuple[list[int], list[float]]]:
        """For each topic, its likeliest words' indices, and their probabilities."""
        return topics.main_words(self._topics, maxTermsPerTopic or self.vocabSize())

    def stored(self, directory: Location) -> dict[str, Any]:
        return self._topics._asdict()


class LDA:
    """Finds topics in documents."""

    @classmethod
    def train(
        cls,
        rdd: RDD,
        k: int = 10,
        maxIterations: int = 20,
        docConcentration: float = -1.0,
        topicConcentration: float = -1.0,
        seed: int | None = None,
        checkpointInterval: int = 10,
        optimizer: str = "em",
    ) -> LDAModel:
        """Learn from an RDD of `(id, vector of word counts)`. A concentration of -1 is the optimizer's usual one."""
        require(optimizer in ("em", "online"), f"optimizer must be 'em' or 'online', not {optimizer!r}.")
        given = [None if value == -1 else value for value in (docConcentration, topicConcentration)]
        priors = topics.priors(k, optimizer == "online", *given)
        schedule = topics.Schedule(share=0.05, offset=1024, decay=0.51) if optimizer == "online" else topics.Schedule()
        with Points.from_records(rdd.map(lambda document: document[1])) as points:
            return LDAModel(*topics.fit(points, priors, maxIterations, schedule, numpy_seed(seed)))
