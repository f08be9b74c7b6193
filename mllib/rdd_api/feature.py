"""Turning vectors and documents into features."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Self, overload

import numpy as np

from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.lineage.hashing import portable_hash
from mllib.algorithms import decomposition, statistics
from mllib.algorithms.points import Points, as_blocks
from mllib.linalg.vectors import DenseVector, SparseVector, Vector, VectorLike, as_vector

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
    """Something that makes one vector from another. A subclass defines `transform_one`."""

    @overload
    def transform(self, vector: RDD) -> RDD: ...

    @overload
    def transform(self, vector: VectorLike) -> Vector: ...

    def transform(self, vector: RDD | VectorLike) -> RDD | Vector:
        """Transform one vector, or each vector of an RDD."""
        if isinstance(vector, RDD):
            return vector.map(self.transform)
        return self.transform_one(as_vector(vector))

    def transform_one(self, vector: Vector) -> Vector:
        """Transform one vector."""
        raise NotImplementedError


def scaled(vector: Vector, factors: np.ndarray) -> Vector:
    """The vector times the factors, item by item. A sparse vector stays sparse."""
    require(len(vector) == len(factors), f"The vector has {len(vector)} values, and {len(factors)} are needed.")
    if isinstance(vector, SparseVector):
        return SparseVector(vector.size, vector.indices, vector.values * factors[vector.indices])
    return DenseVector(vector.values * factors)


class Normalizer(VectorTransformer):
    """Scales each vector to length 1, by the p-norm. A vector of zeros stays as it is.

    >>> Normalizer(p=1).transform([1, 3])
    DenseVector([0.25, 0.75])
    """

    def __init__(self, p: float = 2.0) -> None:
        require(p >= 1, f"p must be at least 1, but is {p}.")
        self.p = p

    def transform_one(self, vector: Vector) -> Vector:
        values = vector.values / (vector.norm(self.p) or 1)
        if isinstance(vector, SparseVector):
            return SparseVector(vector.size, vector.indices, values)
        return DenseVector(values)


class ElementwiseProduct(VectorTransformer):
    """Multiplies each vector by `scalingVector`, item by item."""

    def __init__(self, scalingVector: VectorLike) -> None:
        self.scalingVector = as_vector(scalingVector)

    def transform_one(self, vector: Vector) -> Vector:
        return scaled(vector, self.scalingVector.toArray())


class StandardScalerModel(VectorTransformer):
    """Turns each feature x into (x - mean) / std, or does one of those two steps. If std is 0, the quotient is 0."""

    def __init__(self, mean: np.ndarray, std: np.ndarray, withMean: bool, withStd: bool) -> None:
        self.mean = DenseVector(mean)
        self.std = DenseVector(std)
        self.withMean = withMean
        self.withStd = withStd
        self._factors = np.divide(1, std, out=np.zeros_like(std), where=std != 0)

    def setWithMean(self, withMean: bool) -> Self:
        """Set whether the mean is subtracted."""
        self.withMean = withMean
        return self

    def setWithStd(self, withStd: bool) -> Self:
        """Set whether values are divided by the standard deviation."""
        self.withStd = withStd
        return self

    def transform_one(self, vector: Vector) -> Vector:
        require(len(vector) == len(self.mean), f"The vector has {len(vector)} values, not {len(self.mean)}.")
        if self.withMean:
            vector = DenseVector(vector.toArray() - self.mean.array)
        if self.withStd:
            vector = scaled(vector, self._factors)
        return vector


class StandardScaler:
    """Scales each feature to a standard deviation of 1 and, with `withMean`, to a mean of 0.

    Subtracting the mean makes a sparse vector dense.

    >>> heights = sc.parallelize([[160], [170], [180]])
    >>> StandardScaler(withMean=True).fit(heights).transform([190])
    DenseVector([2.0])
    """

    def __init__(self, withMean: bool = False, withStd: bool = True) -> None:
        self.withMean = withMean
        self.withStd = withStd

    def fit(self, dataset: RDD) -> StandardScalerModel:
        """Find each feature's mean and sample standard deviation, in an RDD of vectors."""
        summary = Points.of(as_blocks(dataset)).summary
        require(summary.points, "There are no points to learn from.")
        return StandardScalerModel(summary.mean, np.sqrt(summary.variance), self.withMean, self.withStd)


class HashingTF:
    """Term frequencies: a document becomes a sparse vector, with each term counted at the index that it hashes to.

    >>> hashing = HashingTF(numFeatures=1000)
    >>> counts = hashing.transform("to be or not to be".split())
    >>> print(counts[hashing.indexOf("be")])
    2.0
    """

    def __init__(self, numFeatures: int = 1 << 20) -> None:
        self.numFeatures = numFeatures
        self.binary = False

    def setBinary(self, value: bool) -> Self:
        """If true, a term that occurs at all counts as 1."""
        self.binary = value
        return self

    def indexOf(self, term: Hashable) -> int:
        """The index at which a term is counted. Different terms may share one."""
        return _stable_hash(term) % self.numFeatures

    @overload
    def transform(self, document: RDD) -> RDD: ...

    @overload
    def transform(self, document: Iterable[Hashable]) -> SparseVector: ...

    def transform(self, document: RDD | Iterable[Hashable]) -> RDD | SparseVector:
        """The counts of one document, which is a list of terms, or of each document in an RDD."""
        if isinstance(document, RDD):
            return document.map(self.transform)
        counts = Counter(map(self.indexOf, document))
        return SparseVector(self.numFeatures, dict.fromkeys(counts, 1) if self.binary else counts)


def _stable_hash(term: Hashable) -> int:
    """Python's own hash of text differs between the driver and the runners, and between its versions."""
    if isinstance(term, tuple):
        return hash(tuple(map(_stable_hash, term)))
    if isinstance(term, str):
        return zlib.crc32(term.encode(errors="surrogatepass"))
    if isinstance(term, bytes):
        return zlib.crc32(term)
    return portable_hash(term)


class IDFModel(VectorTransformer):
    """Multiplies term frequencies by inverse document frequencies, which gives TF-IDF."""

    def __init__(self, frequencies: np.ndarray, documents: int, least: int) -> None:
        self._frequencies, self._weights = statistics.inverse_frequencies(frequencies, documents, least)
        self._documents = documents

    @overload
    def transform(self, x: RDD) -> RDD: ...

    @overload
    def transform(self, x: VectorLike) -> Vector: ...

    def transform(self, x: RDD | VectorLike) -> RDD | Vector:
        """The TF-IDF of one vector of term frequencies, or of each vector in an RDD."""
        if isinstance(x, RDD):
            weights = x.context.broadcast(self._weights)  # a million of them are too many to send with every stage
            return x.map(lambda vector: scaled(as_vector(vector), weights.value))
        return scaled(as_vector(x), self._weights)

    def idf(self) -> DenseVector:
        """Each term's inverse document frequency."""
        return DenseVector(self._weights)

    def docFreq(self) -> list[int]:
        """How many documents had each term, or 0 if that was fewer than `minDocFreq`."""
        return self._frequencies.tolist()

    def numDocs(self) -> int:
        """How many documents the model was fitted to."""
        return self._documents


class IDF:
    """Inverse document frequency: a term's weight is log((documents + 1) / (documents that have it + 1)).

    A term that is in fewer than `minDocFreq` documents has the weight 0.
    """

    def __init__(self, minDocFreq: int = 0) -> None:
        self.minDocFreq = minDocFreq

    def fit(self, dataset: RDD) -> IDFModel:
        """Count the documents that have each term, in an RDD of term frequency vectors."""
        frequencies, documents = statistics.document_frequencies(as_blocks(dataset))
        return IDFModel(frequencies, documents, self.minDocFreq)


class PCAModel(VectorTransformer):
    """Projects vectors onto principal components. As in Spark, the mean is not subtracted first."""

    def __init__(self, components: np.ndarray) -> None:
        self._components = components

    def transform_one(self, vector: Vector) -> Vector:
        return DenseVector(vector.dot(self._components))


class PCA:
    """Principal component analysis, which reduces vectors to the k directions in which the data varies most."""

    def __init__(self, k: int) -> None:
        self.k = k

    def fit(self, data: RDD) -> PCAModel:
        """Find the principal components of an RDD of vectors."""
        with Points.from_records(data) as points:
            components, _ = decomposition.principal_components(points, self.k)
        return PCAModel(components)


class ChiSqSelectorModel(VectorTransformer):
    """Keeps only the features whose indices are in `selectedFeatures`."""

    def __init__(self, selected: np.ndarray) -> None:
        self.selectedFeatures = np.sort(selected)

    def transform_one(self, vector: Vector) -> Vector:
        selected = self.selectedFeatures
        if not isinstance(vector, SparseVector):
            return DenseVector(vector.values[selected])
        _, new_indices, kept = np.intersect1d(selected, vector.indices, assume_unique=True, return_indices=True)
        return SparseVector(len(selected), new_indices, vector.values[kept])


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
        self.numTopFeatures = numTopFeatures
        self.selectorType = selectorType
        self.percentile = percentile
        self.fpr = fpr
        self.fdr = fdr
        self.fwe = fwe

    def setSelectorType(self, selectorType: str) -> Self:
        """Choose the rule that decides: "numTopFeatures", "percentile", "fpr", "fdr" or "fwe"."""
        self.selectorType = selectorType
        return self

    def setNumTopFeatures(self, numTopFeatures: int) -> Self:
        """For the rule "numTopFeatures": keep so many features."""
        self.numTopFeatures = numTopFeatures
        return self

    def setPercentile(self, percentile: float) -> Self:
        """For the rule "percentile": keep this share of the features, from 0 to 1."""
        self.percentile = percentile
        return self

    def setFpr(self, fpr: float) -> Self:
        """For the rule "fpr": keep the features whose p-values are below this false positive rate."""
        self.fpr = fpr
        return self

    def setFdr(self, fdr: float) -> Self:
        """For the rule "fdr": keep the false discovery rate below this, by the Benjamini-Hochberg procedure."""
        self.fdr = fdr
        return self

    def setFwe(self, fwe: float) -> Self:
        """For the rule "fwe": keep the features whose p-values are below this divided by the number of features."""
        self.fwe = fwe
        return self

    def fit(self, data: RDD) -> ChiSqSelectorModel:
        """Test each feature of an RDD of `LabeledPoint`s against the label, and choose those to keep."""
        rule = self.selectorType
        rules = statistics.SELECTION_RULES
        require(rule in rules, f"selectorType must be one of {', '.join(rules)}, not {rule!r}.")
        with Points.from_records(data, "classes") as points:
            p_values = np.array([test.p for test in statistics.each_feature_against_label(points)])
        limit = getattr(self, rule)  # each rule has the name of its parameter
        return ChiSqSelectorModel(statistics.most_significant(p_values, rule, limit))
