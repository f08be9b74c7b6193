"""From words to vectors of counts, and their weights."""

from __future__ import annotations

import struct
from functools import partial
from typing import Any

import mmh3
import numpy as np
import pyarrow as pa

from engine.core.errors import require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.errors import not_supported
from engine.sql.values.layout import from_texts
from mllib.algorithms import statistics
from mllib.linalg.vectors import DenseVector
from mllib.ml import attributes, columns
from mllib.ml.base import Estimator, Fitted, Transformer, learnt
from mllib.ml.feature.stages import OneColumn
from mllib.ml.settings import flag, number, whole
from mllib.ml.shared import HasNumFeatures
from mllib.ml.vector_arrays import VECTOR, VectorBatch, compressed_columns, numbers

__all__ = ["IDF", "CountVectorizer", "CountVectorizerModel", "HashingTF", "IDFModel"]

SEED = 42
_LAYOUTS = {t.BOOLEAN: "<i", t.BYTE: "<i", t.SHORT: "<i", t.INT: "<i", t.LONG: "<q", t.FLOAT: "<f", t.DOUBLE: "<d"}


def _place(size: int, layout: str | None, term: Any) -> int:
    """Spark's: MurmurHash3 of the term's bytes."""
    return (SEED if term is None else mmh3.hash(struct.pack(layout, term) if layout else term, SEED)) % size


def _counted(documents: pa.Array, places: np.ndarray, size: int) -> VectorBatch:
    """`places` has each word's, and NaN for one that has none."""
    require(not documents.null_count, "A list of words is NULL. Drop or fill in such rows first.")
    owners, known = np.repeat(np.arange(len(documents)), numbers(documents.value_lengths())), ~np.isnan(places)
    entries = np.ones(known.sum()), (places[known].astype(np.int32), owners[known])
    return VectorBatch.all_sparse(compressed_columns(entries, (size, len(documents))))


class _Counting(OneColumn):
    binary = flag("whether every count above 0 becomes 1", False)


class HashingTF(_Counting, HasNumFeatures, Transformer):
    """Counts each word in the place that it hashes to, so that no vocabulary is needed."""

    def indexOf(self, term: Any) -> int:
        is_small = isinstance(term, int) and -(2**31) <= term < 2**31
        return _place(self._given.numFeatures, "<i" if is_small else {int: "<q", float: "<d"}.get(type(term)), term)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source = columns.typed(dataset, self._needed("inputCol"), t.ArrayType, "arrays, such as a Tokenizer makes")
        if (kind := source.type.elementType) not in (t.STRING, *_LAYOUTS):
            raise not_supported(f"Hashing terms of type {kind.simpleString()}")
        size, is_binary = self._given.numFeatures, self._given.binary
        place = partial(_place, size, _LAYOUTS.get(kind))

        def hashed(documents: pa.Array) -> pa.Array:
            terms = documents.flatten().dictionary_encode("encode")
            places = np.array(list(map(place, terms.dictionary.to_pylist())), float)[numbers(terms.indices)]
            counts = _counted(documents, places, size)
            return (counts.changed(lambda values, *_: np.sign(values)) if is_binary else counts).column()

        field = t.StructField(self._given.outputCol, VECTOR, True, attributes.vector(size))
        return columns.with_column(dataset, self, field, hashed, source)


class _Vocabulary(_Counting):
    minTF = number("the fewest times that a word must be in a document to count, or below 1 its share", 1.0, 0)
    minDF = number("the fewest documents that a word must be in, or below 1 their share", 1.0, 0)
    maxDF = number("the most documents that a word may be in, or below 1 their share", 2.0**63, 0)
    vocabSize = whole("the most words to keep", 1 << 18, 1)


class CountVectorizer(_Vocabulary, Estimator):
    """Learns the commonest words. Those that are equally common go in alphabetical order."""

    def _fit(self, dataset: DataFrame) -> CountVectorizerModel:
        given, documents = (
            self._given,
            columns.selected(dataset, columns.word_column(dataset, self._needed("inputCol"))),
        )
        total = documents.count() if min(given.minDF, given.maxDF) < 1 else 1
        least, most = (limit * total if limit < 1 else limit for limit in (given.minDF, given.maxDF))
        require(least <= most, "maxDF must not be below minDF.")
        words = documents.select(F.explode("c0").alias("word"), F.lit(1).alias("uses"), F.lit(0).alias("documents"))
        if least > 1 or self.isSet("maxDF"):
            words = words.union(documents.select(F.explode(F.array_distinct("c0")), F.lit(0), F.lit(1)))
        counts = words.dropna().groupBy("word").agg(F.sum("uses").alias("uses"), F.sum("documents").alias("documents"))
        usual = counts.where(F.greatest("documents", F.lit(1)).between(least, most))
        best = usual.orderBy(F.desc("uses"), "word").limit(given.vocabSize).select("word")
        return CountVectorizerModel._from(self, vocabulary=best.toArrow().column(0).to_pylist())


class CountVectorizerModel(_Vocabulary, Fitted):
    vocabulary, vocabularySize, _shown = learnt("vocabulary", list), learnt("vocabulary", len), "vocabularySize"

    @classmethod
    def from_vocabulary(
        cls,
        vocabulary: list[str],
        inputCol: str,
        outputCol: str | None = None,
        minTF: float | None = None,
        binary: bool | None = None,
    ) -> CountVectorizerModel:
        settings = CountVectorizer(
            inputCol=inputCol, outputCol=outputCol, minTF=minTF, binary=binary, vocabSize=len(vocabulary)
        )
        return cls._from(settings, vocabulary=list(vocabulary))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        vocabulary, least, is_binary = from_texts(self.vocabulary), self._given.minTF, self._given.binary

        def counted(documents: pa.Array) -> pa.Array:
            from pyarrow.compute import index_in

            counts = _counted(documents, numbers(index_in(documents.flatten(), vocabulary)), len(vocabulary))
            floors = np.where(least < 1, least * numbers(documents.value_lengths()), least)
            counts = counts.changed(lambda values, _, row: (values >= floors[row]) * (1.0 if is_binary else values))
            counts.features.eliminate_zeros()
            return counts.column()

        field = t.StructField(self._given.outputCol, VECTOR, True, attributes.vector(len(vocabulary)))
        return columns.with_column(
            dataset, self, field, counted, columns.word_column(dataset, self._needed("inputCol"))
        )


class _Rarity(OneColumn):
    minDocFreq = whole("a word that is in fewer documents than this gets a weight of 0", 0, 0)


class IDF(_Rarity, Estimator):
    """Weighs a word by log((documents + 1) / (those that have it + 1))."""

    def _fit(self, dataset: DataFrame) -> IDFModel:
        found, documents = statistics.document_frequencies(columns.blocks(dataset, self._needed("inputCol")))
        frequencies, weights = statistics.inverse_frequencies(found, documents, self._given.minDocFreq)
        return IDFModel._from(self, idf=weights, docFreq=frequencies, numDocs=documents)


class IDFModel(_Rarity, Fitted):
    idf, docFreq, numDocs = learnt("idf", DenseVector), learnt("docFreq", np.ndarray.tolist), learnt("numDocs")
    numFeatures, _shown = learnt("idf", len), "numDocs numFeatures"

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return columns.with_vectors(
            dataset, self, partial(VectorBatch.scaled, factors=self.idf.array), self.numFeatures
        )
