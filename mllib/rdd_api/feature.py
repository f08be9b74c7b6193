"""Turning vectors and documents into features."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, Self

import numpy as np

from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.lineage.hashing import portable_hash
from mllib.algorithms import decomposition, statistics
from mllib.algorithms.points import Points, as_blocks
from mllib.linalg.vectors import DenseVector, SparseVector, Vector, as_vector

__all__ = [
    "IDF",
    "PCA",
    "ChiSqSelector",
    "ChiSqSelectorModel",
    "ElementwiseProduct",
    "HashingTF",
    "IDFModel",
    "Normalizer",
    "PCAModel",
    "StandardScaler",
    "StandardScalerModel",
]


class VectorTransformer:
    def transform(self, vector: Any) -> Any:
        """One vector, or each in an RDD."""
        return vector.map(self.transform) if isinstance(vector, RDD) else self.transform_one(as_vector(vector))

    def transform_one(self, vector: Vector) -> Vector:
        raise NotImplementedError


def scaled(vector: Vector, factors: np.ndarray) -> Vector:
    """Item by item. A sparse vector stays sparse."""
    require(len(vector) == len(factors), f"The vector has {len(vector)} values, and {len(factors)} are needed.")
    if isinstance(vector, SparseVector):
        return SparseVector(vector.size, vector.indices, vector.values * factors[vector.indices])
    return DenseVector(vector.values * factors)


class Normalizer(VectorTransformer):
    """To length 1, by the p-norm."""

    def __init__(self, p: float = 2.0) -> None:
        require(p >= 1, f"p must be at least 1, but is {p}.")
        self.p = p

    def transform_one(self, vector: Vector) -> Vector:
        values = vector.values / (vector.norm(self.p) or 1)
        return (
            SparseVector(vector.size, vector.indices, values)
            if isinstance(vector, SparseVector)
            else DenseVector(values)
        )


class ElementwiseProduct(VectorTransformer):
    def __init__(self, scalingVector: Any) -> None:
        self.scalingVector = as_vector(scalingVector)

    def transform_one(self, vector: Vector) -> Vector:
        return scaled(vector, self.scalingVector.toArray())


class StandardScalerModel(VectorTransformer):
    def __init__(self, mean: np.ndarray, std: np.ndarray, withMean: bool, withStd: bool) -> None:
        self.mean, self.std, self.withMean, self.withStd = DenseVector(mean), DenseVector(std), withMean, withStd
        self._factors = np.divide(1, std, out=np.zeros_like(std), where=std != 0)

    def setWithMean(self, withMean: bool) -> Self:
        self.withMean = withMean
        return self

    def setWithStd(self, withStd: bool) -> Self:
        self.withStd = withStd
        return self

    def transform_one(self, vector: Vector) -> Vector:
        require(len(vector) == len(self.mean), f"The vector has {len(vector)} values, not {len(self.mean)}.")
        centred = vector.toArray() - self.mean.array if self.withMean else vector
        return scaled(as_vector(centred), self._factors) if self.withStd else as_vector(centred)


class StandardScaler:
    """To a standard deviation of 1 and, with `withMean`, a mean of 0, which makes a sparse vector dense."""

    def __init__(self, withMean: bool = False, withStd: bool = True) -> None:
        self.withMean, self.withStd = withMean, withStd

    def fit(self, dataset: RDD) -> StandardScalerModel:
        summary = Points.of(as_blocks(dataset)).summary
        require(summary.points, "There are no points to learn from.")
        return StandardScalerModel(summary.mean, np.sqrt(summary.variance), self.withMean, self.withStd)


class HashingTF:
    """A document's terms, counted in the places that they hash to."""

    def __init__(self, numFeatures: int = 1 << 20) -> None:
        self.numFeatures, self.binary = numFeatures, False

    def setBinary(self, value: bool) -> Self:
        self.binary = value
        return self

    def indexOf(self, term: Hashable) -> int:
        return _stable_hash(term) % self.numFeatures

    def transform(self, document: Iterable[Hashable] | RDD) -> Any:
        if isinstance(document, RDD):
            return document.map(self.transform)
        counts = Counter(map(self.indexOf, document))
        return SparseVector(self.numFeatures, dict.fromkeys(counts, 1) if self.binary else counts)


def _stable_hash(term: Hashable) -> int:
    """Python's hash of text differs between the driver and the runners, and between its versions."""
    if isinstance(term, tuple):
        return hash(tuple(map(_stable_hash, term)))
    data = term.encode(errors="surrogatepass") if isinstance(term, str) else term
    return zlib.crc32(data) if isinstance(data, bytes) else portable_hash(term)


class IDFModel(VectorTransformer):
    def __init__(self, frequencies: np.ndarray, documents: int, least: int) -> None:
        self._frequencies, self._weights = statistics.inverse_frequencies(frequencies, documents, least)
        self._documents = documents

    def transform(self, x: Any) -> Any:
        if isinstance(x, RDD):  # a million weights are too many to send with every stage
            weights = x.context.broadcast(self._weights)
            return x.map(lambda vector: scaled(as_vector(vector), weights.value))
        return scaled(as_vector(x), self._weights)

    def idf(self) -> DenseVector:
        return DenseVector(self._weights)

    def docFreq(self) -> list[int]:
        return self._frequencies.tolist()

    def numDocs(self) -> int:
        return self._documents


class IDF:
    """Weighs a term by log((documents + 1) / (those that have it + 1)), or by 0 if fewer than `minDocFreq` do."""

    def __init__(self, minDocFreq: int = 0) -> None:
        self.minDocFreq = minDocFreq

    def fit(self, dataset: RDD) -> IDFModel:
        return IDFModel(*statistics.document_frequencies(as_blocks(dataset)), self.minDocFreq)


class PCAModel(VectorTransformer):
    def __init__(self, components: np.ndarray) -> None:
        self._components = components

    def transform_one(self, vector: Vector) -> Vector:
        return DenseVector(vector.dot(self._components))


class PCA:
    """Projects onto the k directions of most variance. As in Spark, the mean is not subtracted first."""

    def __init__(self, k: int) -> None:
        self.k = k

    def fit(self, data: RDD) -> PCAModel:
        with Points.from_records(data) as points:
            return PCAModel(decomposition.principal_components(points, self.k)[0])


class ChiSqSelectorModel(VectorTransformer):
    def __init__(self, selected: np.ndarray) -> None:
        self.selectedFeatures = np.sort(selected)

    def transform_one(self, vector: Vector) -> Vector:
        if not isinstance(vector, SparseVector):
            return DenseVector(vector.values[self.selectedFeatures])
        _, places, kept = np.intersect1d(self.selectedFeatures, vector.indices, True, return_indices=True)
        return SparseVector(len(self.selectedFeatures), places, vector.values[kept])


def _setter(name: str) -> Any:
    def method(self: Any, value: Any = None, **named: Any) -> Any:
        setattr(self, name, named.pop(name, value))
        require(not named, f"The only argument is {name}.")
        return self

    return method


class ChiSqSelector:
    """Keeps the categorical features that depend most on the label, by the p-values of their χ² tests."""

    def __init__(
        self,
        numTopFeatures: int = 50,
        selectorType: str = "numTopFeatures",
        percentile: float = 0.1,
        fpr: float = 0.05,
        fdr: float = 0.05,
        fwe: float = 0.05,
    ) -> None:
        self.numTopFeatures, self.selectorType, self.percentile = numTopFeatures, selectorType, percentile
        self.fpr, self.fdr, self.fwe = fpr, fdr, fwe

    setNumTopFeatures, setSelectorType, setPercentile = map(_setter, ("numTopFeatures", "selectorType", "percentile"))
    setFpr, setFdr, setFwe = map(_setter, ("fpr", "fdr", "fwe"))

    def fit(self, data: RDD) -> ChiSqSelectorModel:
        with Points.from_records(data, "classes") as points:
            p = np.array([test.p for test in statistics.each_feature_against_label(points)])
        rules = statistics.SELECTION_RULES
        require(
            self.selectorType in rules, f"selectorType must be one of {', '.join(rules)}, not {self.selectorType!r}."
        )
        return ChiSqSelectorModel(statistics.most_significant(p, self.selectorType, getattr(self, self.selectorType)))
