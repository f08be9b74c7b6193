"""Locality-sensitive hashing. Near vectors tend to share a hash, so only those that do need be compared."""

from __future__ import annotations

from functools import reduce

import numpy as np
import pyarrow as pa

from engine.core.errors import require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame
from engine.sql.expressions.typed import Expr
from engine.sql.values.layout import from_numpy
from mllib.algorithms.blocks import Features, squared_lengths, stacked
from mllib.algorithms.java_random import JavaRandom
from mllib.linalg.vectors import Vector
from mllib.ml import inputs, outputs
from mllib.ml.base import Estimator, Model
from mllib.ml.builtin_stage import BuiltInStage
from mllib.ml.stage_params.hashing import BucketedRandomProjectionLSHParams, MinHashLSHParams
from mllib.ml.vector_arrays import (
    VECTOR,
    VectorBatch,
    equal_lists,
    sparse_matrix,
)

__all__ = ["BucketedRandomProjectionLSH", "BucketedRandomProjectionLSHModel", "MinHashLSH", "MinHashLSHModel"]

_PRIME = 2_038_074_743


class _HashingModel(BuiltInStage, Model):
    def _hashes(self, points: Features) -> np.ndarray:
        """A row for each table, and a column for each point."""
        raise NotImplementedError

    def _distances(self, points: Features, others: Features) -> np.ndarray:
        """From each column to the same column of the others."""
        raise NotImplementedError

    def _transform(self, dataset: DataFrame) -> DataFrame:
        def hash_vectors(vectors: pa.Array) -> pa.Array:
            hashes = self._hashes(VectorBatch.from_arrow(vectors).features)
            return equal_lists(VectorBatch.all_dense(hashes.T.reshape(1, -1)).to_arrow(), len(vectors))

        field = t.StructField(self.getOrDefault("outputCol"), t.ArrayType(VECTOR))
        return outputs.with_column(dataset, self, field, hash_vectors, self._vectors(dataset))

    def _vectors(self, dataset: DataFrame, prefix: str = "") -> Expr:
        return inputs.vector_column(dataset, prefix + self._required("inputCol"))

    def _hashed(self, dataset: DataFrame) -> DataFrame:
        return dataset if self.getOrDefault("outputCol") in dataset.columns else self.transform(dataset)

    def _buckets(self, hashed: DataFrame) -> Column:
        """A row's hashes, as an array of numbers."""
        return F.transform(
            hashed[t.quoted(self.getOrDefault("outputCol"))], lambda each: F.unwrap_udt(each)["values"][0]
        )

    def approxNearestNeighbors(
        self, dataset: DataFrame, key: Vector, numNearestNeighbors: int, distCol: str = "distCol"
    ) -> DataFrame:
        """The rows nearest to the key, of those that share a hash with it, so there may be fewer than are asked for."""
        require(numNearestNeighbors > 0, "numNearestNeighbors must be above 0.")
        point, hashed = stacked([key]), self._hashed(dataset)
        buckets = self._buckets(hashed)
        shares_a_bucket = [buckets[table] == value for table, value in enumerate(self._hashes(point)[:, 0].tolist())]
        candidates = hashed.where(reduce(Column.__or__, shares_a_bucket))

        def distances(vectors: pa.Array) -> pa.Array:
            points = VectorBatch.from_arrow(vectors, len(key)).features
            return from_numpy(self._distances(points, point[:, np.zeros(len(vectors), int)]))

        measured = outputs.with_column(
            candidates, self, t.StructField(distCol, t.DOUBLE), distances, self._vectors(candidates)
        )
        return measured.sort(t.quoted(distCol)).limit(numNearestNeighbors)

    def approxSimilarityJoin(
        self, datasetA: DataFrame, datasetB: DataFrame, threshold: float, distCol: str = "distCol"
    ) -> DataFrame:
        """The pairs of rows that share a hash and are nearer than the threshold, as `datasetA` and `datasetB`."""
        sides = []
        for name, dataset in (("datasetA", datasetA), ("datasetB", datasetB)):
            hashed = self._hashed(dataset)
            rows = hashed.select(F.struct("*").alias(name), self._buckets(hashed).alias(f"{name}_buckets"))
            sides.append(rows.select("*", F.posexplode(f"{name}_buckets").alias("table", "bucket")))
        # A pair that shares several hashes is kept only for the first, so no shuffle is needed to drop its repeats.
        are_same = F.zip_with("datasetA_buckets", "datasetB_buckets", lambda one, other: one == other)
        pairs = (
            sides[0].join(sides[1], ["table", "bucket"]).where(F.array_position(are_same, True) == F.col("table") + 1)
        )
        pairs = pairs.select("datasetA", "datasetB")

        def distances(*columns: pa.Array) -> pa.Array:
            points = VectorBatch.from_arrow(columns[0]).features
            return from_numpy(self._distances(points, VectorBatch.from_arrow(columns[1], points.shape[0]).features))

        both = [self._vectors(pairs, f"{name}.") for name in pairs.columns]
        measured = outputs.with_column(pairs, self, t.StructField(distCol, t.DOUBLE), distances, *both)
        return measured.where(F.col(t.quoted(distCol)) < threshold)

    def __repr__(self) -> str:
        return self._describe(numHashTables=self.getOrDefault("numHashTables"))


class MinHashLSH(MinHashLSHParams, Estimator["MinHashLSHModel"]):
    """Hashes sets, which are the indices at which vectors are not 0, for their Jaccard distance."""

    def _fit(self, dataset: DataFrame) -> MinHashLSHModel:
        inputs.vector_column(dataset, self._required(self.inputCol))
        random = JavaRandom(self.getSeed())
        lines = [(1 + random.below(_PRIME - 1), random.below(_PRIME - 1)) for _ in range(self.getNumHashTables())]
        return MinHashLSHModel._fitted_by(self, lines=np.array(lines))


class MinHashLSHModel(MinHashLSHParams, _HashingModel):
    """Each table puts the indices in another order, and a set's hash is its first in that order."""

    def _hashes(self, points: Features) -> np.ndarray:
        sets = sparse_matrix(points != 0)
        require(np.diff(sets.indptr).all(), "MinHash needs every vector to have a value that is not 0.")
        places = sets.indices.astype(np.int64) + 1
        lowest = [
            np.minimum.reduceat((places * slope + shift) % _PRIME, sets.indptr[:-1])
            for slope, shift in self._learnt["lines"]
        ]
        return np.array(lowest, float)

    def _distances(self, points: Features, others: Features) -> np.ndarray:
        sets, other_sets = sparse_matrix(points != 0), sparse_matrix(others != 0)
        shared = np.diff(sets.multiply(other_sets).tocsc().indptr)
        return 1 - shared / (np.diff(sets.indptr) + np.diff(other_sets.indptr) - shared)


class BucketedRandomProjectionLSH(BucketedRandomProjectionLSHParams, Estimator["BucketedRandomProjectionLSHModel"]):
    """Hashes vectors for their Euclidean distance."""

    def _fit(self, dataset: DataFrame) -> BucketedRandomProjectionLSHModel:
        self._required(self.bucketLength)
        size = inputs.vector_size(dataset, inputs.vector_column(dataset, self._required(self.inputCol)))
        directions = np.reshape(JavaRandom(self.getSeed()).gaussians(self.getNumHashTables() * size), (-1, size))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return BucketedRandomProjectionLSHModel._fitted_by(self, directions=directions)


class BucketedRandomProjectionLSHModel(BucketedRandomProjectionLSHParams, _HashingModel):
    """Each table cuts a random direction into buckets, and a vector's hash is the bucket that it is in."""

    def _hashes(self, points: Features) -> np.ndarray:
        directions = self._learnt["directions"]
        require(
            points.shape[0] == directions.shape[1], f"It takes {directions.shape[1]} features, not {points.shape[0]}."
        )
        return np.floor(directions @ points / self.getBucketLength()) + 0.0  # so that there is no -0.0

    def _distances(self, points: Features, others: Features) -> np.ndarray:
        return np.sqrt(squared_lengths(points - others))
