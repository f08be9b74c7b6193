"""Word2Vec."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from engine.core.errors import require
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.algorithms import word_vectors
from mllib.linalg.vectors import DenseVector, VectorLike, as_vector
from mllib.ml import attributes, inputs, outputs
from mllib.ml.base import Estimator, Model
from mllib.ml.stage_params.word_vectors import Word2VecParams
from mllib.ml.vector_arrays import (
    VECTOR,
    VectorBatch,
    sparse_matrix,
    to_numpy,
)

__all__ = ["Word2Vec", "Word2VecModel"]


class Word2Vec(Word2VecParams, Estimator["Word2VecModel"]):
    """Learns a vector for each word, so that words which are used alike have vectors which point alike."""

    def _fit(self, dataset: DataFrame) -> Word2VecModel:
        batches = inputs.batches(dataset, inputs.word_column(dataset, self._required(self.inputCol)))
        sentences = batches.flatMap(lambda batch: batch.columns[0].drop_null().to_pylist())
        training = word_vectors.Training(
            size=self.getVectorSize(),
            least_count=self.getMinCount(),
            window=self.getWindowSize(),
            longest_sentence=self.getMaxSentenceLength(),
            partitions=self.getNumPartitions(),
            step=self.getStepSize(),
            passes=self.getMaxIter(),
            seed=self.getSeed() % 2**64,
        )
        words, vectors = word_vectors.fit(sentences, training)
        return Word2VecModel._fitted_by(self, words=words, vectors=vectors)


class Word2VecModel(Word2VecParams, Model):
    """The vectors that `Word2Vec` has learnt. A document gets the mean of its words', with 0 for an unknown word."""

    def getVectors(self) -> DataFrame:
        """A row for each `word`, with its `vector`."""
        rows = list(zip(self._learnt["words"], map(DenseVector, self._learnt["vectors"])))
        return inputs.active_session().createDataFrame(rows, t.StructType().add("word", t.STRING).add("vector", VECTOR))

    def findSynonymsArray(self, word: str | VectorLike, num: int) -> list[tuple[str, float]]:
        """The words nearest to a word or a vector, each with its cosine similarity."""
        wanted = word if isinstance(word, str) else as_vector(word).toArray()
        return word_vectors.nearest(self._learnt["words"], self._learnt["vectors"], wanted, num)

    def findSynonyms(self, word: str | VectorLike, num: int) -> DataFrame:
        """The same, as the columns `word` and `similarity`."""
        return inputs.active_session().createDataFrame(
            self.findSynonymsArray(word, num), "word string, similarity double"
        )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        vectors, numbers = self._learnt["vectors"], {word: number for number, word in enumerate(self._learnt["words"])}

        def means(documents: pa.Array) -> pa.Array:
            require(not documents.null_count, "A list of words is NULL. Drop or fill in such rows first.")
            words, lengths = documents.flatten().dictionary_encode("encode"), to_numpy(documents.value_lengths())
            found = np.array([numbers.get(word, -1) for word in words.dictionary.to_pylist()], int)[
                to_numpy(words.indices)
            ]
            owners = np.repeat(np.arange(len(documents)), lengths)[found >= 0]
            shares = sparse_matrix((1 / lengths[owners], (found[found >= 0], owners)), (len(vectors), len(documents)))
            return VectorBatch.all_dense(vectors.T @ shares).to_arrow()

        field = t.StructField(self.getOutputCol(), VECTOR, True, attributes.vector_metadata(vectors.shape[1]))
        return outputs.with_column(
            dataset, self, field, means, inputs.word_column(dataset, self._required(self.inputCol))
        )

    def __repr__(self) -> str:
        return self._describe(numWords=len(self._learnt["words"]), vectorSize=self.getVectorSize())
