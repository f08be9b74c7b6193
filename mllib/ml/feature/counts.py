"""From words to vectors of counts, and their weights."""

from __future__ import annotations

import struct
from functools import partial
from typing import Any, Self

import mmh3
import numpy as np
import pyarrow as pa

from engine.core.errors import require
from engine.core.unsupported import not_supported
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.values.layout import from_texts
from mllib.algorithms import statistics
from mllib.linalg.vectors import DenseVector
from mllib.ml import attributes, inputs, outputs
from mllib.ml.base import Estimator, Model, Transformer
from mllib.ml.stage_params.counts import CountVectorizerParams, HashingTFParams, IDFParams
from mllib.ml.vector_arrays import VECTOR, VectorBatch, sparse_matrix, to_numpy

__all__ = ["IDF", "CountVectorizer", "CountVectorizerModel", "HashingTF", "IDFModel"]

HASH_SEED = 42
# The format in which `struct` packs a term of each type, so that it has the bytes that Spark hashes.
_PACKING = {t.BOOLEAN: "<i", t.BYTE: "<i", t.SHORT: "<i", t.INT: "<i", t.LONG: "<q", t.FLOAT: "<f", t.DOUBLE: "<d"}


def hashed_index(size: int, packing: str | None, term: Any) -> int:
    """As in Spark: MurmurHash3 of the term's bytes. Text needs no packing."""
    if term is None:
        return HASH_SEED % size
    return mmh3.hash(struct.pack(packing, term) if packing else term, HASH_SEED) % size


def _count_indices(documents: pa.Array, indices: np.ndarray, size: int) -> VectorBatch:
    """`indices` has the index of every word of every document, and NaN for a word that is not to be counted."""
    require(not documents.null_count, "A list of words is NULL. Drop or fill in such rows first.")
    document_of_word = np.repeat(np.arange(len(documents)), to_numpy(documents.value_lengths()))
    are_counted = ~np.isnan(indices)
    coordinates = indices[are_counted].astype(np.int32), document_of_word[are_counted]
    counts = sparse_matrix((np.ones(are_counted.sum()), coordinates), (size, len(documents)))  # it adds up repeats
    return VectorBatch.all_sparse(counts)


class HashingTF(HashingTFParams, Transformer):
    """Counts each word of a document at the index that it hashes to, so that no vocabulary is needed."""

    def indexOf(self, term: str | int | float) -> int:
        """The index at which a term is counted."""
        packing = None
        if isinstance(term, int):
            packing = _PACKING[t.INT if -(2**31) <= term < 2**31 else t.LONG]
        elif isinstance(term, float):
            packing = _PACKING[t.DOUBLE]
        return hashed_index(self.getNumFeatures(), packing, term)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        input_name = self._required(self.inputCol)
        source = inputs.typed_column(dataset, input_name, t.ArrayType, "arrays, such as a Tokenizer makes")
        term_type = source.type.elementType
        if term_type not in (t.STRING, *_PACKING):
            raise not_supported(
                "Hashing terms that are not text or plain numbers", f"Hashing terms of type {term_type.simpleString()}"
            )
        size = self.getNumFeatures()
        is_binary = self.getBinary()
        index_of = partial(hashed_index, size, _PACKING.get(term_type))

        def count(documents: pa.Array) -> pa.Array:
            terms = documents.flatten().dictionary_encode("encode")  # so that each distinct term is hashed once
            distinct_indices = np.array(list(map(index_of, terms.dictionary.to_pylist())), float)
            counts = _count_indices(documents, distinct_indices[to_numpy(terms.indices)], size)
            if is_binary:
                counts = counts.map_values(lambda values, *_: np.sign(values))
            return counts.to_arrow()

        field = t.StructField(self.getOutputCol(), VECTOR, True, attributes.vector_metadata(size))
        return outputs.with_column(dataset, self, field, count, source)


class CountVectorizer(CountVectorizerParams, Estimator["CountVectorizerModel"]):
    """Learns a vocabulary, the commonest word first. Those that are equally common go in alphabetical order.

    >>> documents = spark.createDataFrame([(["row", "row", "boat"],), (["stream"],)], ["words"])
    >>> model = CountVectorizer(inputCol="words", outputCol="counts").fit(documents)
    >>> model.vocabulary
    ['row', 'boat', 'stream']
    >>> model.transform(documents).first().counts
    SparseVector(3, {0: 2.0, 1: 1.0})
    """

    def _fit(self, dataset: DataFrame) -> CountVectorizerModel:
        documents = inputs.select(dataset, inputs.word_column(dataset, self._required(self.inputCol)))
        fewest, most = self._document_limits(documents)
        words = documents.select(F.explode("c0").alias("word"), F.lit(1).alias("uses"), F.lit(0).alias("documents"))
        if fewest > 1 or self.isSet(self.maxDF):  # only then need each word's documents be counted
            words = words.union(documents.select(F.explode(F.array_distinct("c0")), F.lit(0), F.lit(1)))
        counts = words.dropna().groupBy("word").agg(F.sum("uses").alias("uses"), F.sum("documents").alias("documents"))
        eligible = counts.where(F.greatest("documents", F.lit(1)).between(fewest, most))
        commonest = eligible.orderBy(F.desc("uses"), "word").limit(self.getVocabSize()).select("word")
        return CountVectorizerModel._fitted_by(self, vocabulary=commonest.toArrow().column(0).to_pylist())

    def _document_limits(self, documents: DataFrame) -> tuple[float, float]:
        """`minDF` and `maxDF`, as numbers of documents."""
        fewest, most = self.getMinDF(), self.getMaxDF()
        if fewest < 1 or most < 1:
            total = documents.count()
            fewest = fewest * total if fewest < 1 else fewest
            most = most * total if most < 1 else most
        require(fewest <= most, "maxDF must not be below minDF.")
        return fewest, most


class CountVectorizerModel(CountVectorizerParams, Model):
    """Counts the words of a document that are in the vocabulary."""

    @classmethod
    def from_vocabulary(
        cls,
        vocabulary: list[str],
        inputCol: str,
        outputCol: str | None = None,
        minTF: float | None = None,
        binary: bool | None = None,
    ) -> Self:
        """A model with these words, in this order, without fitting."""
        vectorizer = CountVectorizer(inputCol=inputCol, outputCol=outputCol, vocabSize=len(vocabulary))
        vectorizer._set_by_name({"minTF": minTF, "binary": binary})
        return cls._fitted_by(vectorizer, vocabulary=list(vocabulary))

    @property
    def vocabulary(self) -> list[str]:
        """The words, in the order of their indices."""
        return list(self._learnt["vocabulary"])

    @property
    def vocabularySize(self) -> int:
        """The number of words."""
        return len(self._learnt["vocabulary"])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        vocabulary = from_texts(self.vocabulary)
        min_frequency = self.getMinTF()
        is_binary = self.getBinary()

        def count(documents: pa.Array) -> pa.Array:
            from pyarrow.compute import index_in  # slow to import

            counts = _count_indices(documents, to_numpy(index_in(documents.flatten(), vocabulary)), len(vocabulary))
            lengths = to_numpy(documents.value_lengths())
            minimums = np.where(min_frequency < 1, min_frequency * lengths, min_frequency)

            def keep_frequent(values: np.ndarray, _: np.ndarray, document: np.ndarray) -> np.ndarray:
                return np.where(values >= minimums[document], 1.0 if is_binary else values, 0.0)

            counts = counts.map_values(keep_frequent)
            counts.features.eliminate_zeros()
            return counts.to_arrow()

        source = inputs.word_column(dataset, self._required(self.inputCol))
        field = t.StructField(self.getOutputCol(), VECTOR, True, attributes.vector_metadata(len(vocabulary)))
        return outputs.with_column(dataset, self, field, count, source)

    def __repr__(self) -> str:
        return self._describe(vocabularySize=self.vocabularySize)


class IDF(IDFParams, Estimator["IDFModel"]):
    """Learns each word's inverse document frequency: log((documents + 1) / (those that have the word + 1))."""

    def _fit(self, dataset: DataFrame) -> IDFModel:
        counts, documents = statistics.document_frequencies(inputs.blocks(dataset, self._required(self.inputCol)))
        frequencies, weights = statistics.inverse_frequencies(counts, documents, self.getMinDocFreq())
        return IDFModel._fitted_by(self, idf=weights, docFreq=frequencies, numDocs=documents)


class IDFModel(IDFParams, Model):
    """Multiplies each word's count by the weight that `IDF` has learnt, so that rare words count for more."""

    @property
    def idf(self) -> DenseVector:
        """Each word's weight."""
        return DenseVector(self._learnt["idf"])

    @property
    def docFreq(self) -> list[int]:
        """The number of documents that have each word."""
        return self._learnt["docFreq"].tolist()

    @property
    def numDocs(self) -> int:
        """The number of documents that it was fitted to."""
        return self._learnt["numDocs"]

    @property
    def numFeatures(self) -> int:
        """The size of the vectors that it takes."""
        return len(self._learnt["idf"])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        detect_layout = partial(VectorBatch.scaled, factors=self.idf.array)
        return outputs.with_vectors(dataset, self, detect_layout, self.numFeatures)

    def __repr__(self) -> str:
        return self._describe(numDocs=self.numDocs, numFeatures=self.numFeatures)
