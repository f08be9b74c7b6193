"""Word2Vec."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.io.filesystem import Location
from mllib.algorithms import word_vectors
from mllib.linalg.vectors import DenseVector, VectorLike, as_vector
from mllib.rdd_api.models import numpy_seed
from mllib.saving import Saveable

__all__ = ["Word2Vec", "Word2VecModel"]


class Word2VecModel(Saveable):
    """A vector for each word."""

    def __init__(self, words: list[str], vectors: np.ndarray) -> None:
        self._words = words
        self._vectors = vectors

    def transform(self, word: str) -> DenseVector:
        """The word's vector."""
        require(word in self._words, f"{word!r} is not in the vocabulary.")
        return DenseVector(self._vectors[self._words.index(word)])

    def findSynonyms(self, word: str | VectorLike, num: int) -> list[tuple[str, float]]:
        """The words nearest to a word or a vector, each with its cosine similarity."""
        wanted = word if isinstance(word, str) else as_vector(word).toArray()
        return word_vectors.nearest(self._words, self._vectors, wanted, num)

    def getVectors(self) -> dict[str, list[float]]:
        """All the vectors, by word."""
        return dict(zip(self._words, self._vectors.tolist()))

    def stored(self, directory: Location) -> dict[str, Any]:
        return {"words": self._words, "vectors": self._vectors}


class Word2Vec:
    """Learns a vector for each word, so that words which are used alike have vectors which point alike."""

    def __init__(self) -> None:
        self._training = word_vectors.Training(
            size=100,
            least_count=5,
            window=5,
            longest_sentence=1000,
            partitions=1,
            step=0.025,
            passes=1,
            seed=numpy_seed(None),
        )

    def setVectorSize(self, vectorSize: int) -> Self:
        """Set the size of a word's vector."""
        self._training = self._training._replace(size=vectorSize)
        return self

    def setLearningRate(self, learningRate: float) -> Self:
        """Set the size of the first step."""
        self._training = self._training._replace(step=learningRate)
        return self

    def setNumPartitions(self, numPartitions: int) -> Self:
        """Set the number of tasks that learn side by side."""
        self._training = self._training._replace(partitions=numPartitions)
        return self

    def setNumIterations(self, numIterations: int) -> Self:
        """Set the number of passes over the sentences."""
        self._training = self._training._replace(passes=numIterations)
        return self

    def setSeed(self, seed: int) -> Self:
        """Set the seed of the random numbers."""
        self._training = self._training._replace(seed=numpy_seed(seed))
        return self

    def setMinCount(self, minCount: int) -> Self:
        """Set how often a word must occur to get a vector."""
        self._training = self._training._replace(least_count=minCount)
        return self

    def setWindowSize(self, windowSize: int) -> Self:
        """Set how many words on each side are a word's context."""
        self._training = self._training._replace(window=windowSize)
        return self

    def fit(self, data: RDD) -> Word2VecModel:
        """Learn from an RDD of sentences, each a list of words."""
        sizes = self._training.size, self._training.window, self._training.partitions, self._training.step
        require(min(sizes) > 0, "The sizes, the number of partitions and the learning rate must be above 0.")
        return Word2VecModel(*word_vectors.fit(data, self._training))
