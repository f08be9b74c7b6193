"""RDDs of random numbers and vectors. A partition that is rebuilt has the same ones."""

from __future__ import annotations

import math
import secrets
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD

__all__ = ["RandomRDDs"]

VALUES_AT_ONCE = 100_000


class _Distribution(NamedTuple):
    """A method of NumPy's `Generator`, by name, and its arguments."""

    name: str
    arguments: tuple[float, ...] = ()


def _random(
    sc: SparkContext, distribution: _Distribution, shape: tuple[int, ...], partitions: int | None, seed: int | None
) -> RDD:
    """An RDD of numbers if the shape is `(size,)`, and of arrays if it is `(rows, columns)`."""
    partitions = partitions or sc.defaultParallelism
    seed = secrets.randbits(63) if seed is None else seed % 2**64
    partition_numbers = sc.range(partitions, numSlices=partitions)
    return partition_numbers.flatMap(partial(_draw_partition, distribution, shape, partitions, seed))


def _draw_partition(
    distribution: _Distribution, shape: tuple[int, ...], partitions: int, seed: int, partition: int
) -> Iterator[float | np.ndarray]:
    draw = getattr(np.random.default_rng([seed, partition]), distribution.name)
    total_rows, *row_shape = shape
    rows = total_rows * (partition + 1) // partitions - total_rows * partition // partitions
    rows_at_once = 1 + VALUES_AT_ONCE // max(1, math.prod(row_shape))
    for start in range(0, rows, rows_at_once):
        size = (min(rows_at_once, rows - start), *row_shape)
        values = draw(*distribution.arguments, size=size).astype(float)
        yield from values if row_shape else values.tolist()


class RandomRDDs:
    """RDDs of independent random values. The same seed and number of partitions give the same values."""

    @staticmethod
    def uniformRDD(sc: SparkContext, size: int, numPartitions: int | None = None, seed: int | None = None) -> RDD:
        """An RDD of `size` numbers, which are uniform from 0 to 1."""
        return _random(sc, _Distribution("random"), (size,), numPartitions, seed)

    @staticmethod
    def uniformVectorRDD(
        sc: SparkContext, numRows: int, numCols: int, numPartitions: int | None = None, seed: int | None = None
    ) -> RDD:
        """An RDD of `numRows` arrays of `numCols` numbers, distributed as in `uniformRDD`."""
        return _random(sc, _Distribution("random"), (numRows, numCols), numPartitions, seed)

    @staticmethod
    def normalRDD(sc: SparkContext, size: int, numPartitions: int | None = None, seed: int | None = None) -> RDD:
        """An RDD of `size` numbers, which are normal, with the mean 0 and the standard deviation 1."""
        return _random(sc, _Distribution("standard_normal"), (size,), numPartitions, seed)

    @staticmethod
    def normalVectorRDD(
        sc: SparkContext, numRows: int, numCols: int, numPartitions: int | None = None, seed: int | None = None
    ) -> RDD:
        """An RDD of `numRows` arrays of `numCols` numbers, distributed as in `normalRDD`."""
        return _random(sc, _Distribution("standard_normal"), (numRows, numCols), numPartitions, seed)

    @staticmethod
    def logNormalRDD(
        sc: SparkContext, mean: float, std: float, size: int, numPartitions: int | None = None, seed: int | None = None
    ) -> RDD:
        """An RDD of `size` numbers, which are e^x, where x is normal with that mean and standard deviation."""
        return _random(sc, _Distribution("lognormal", (mean, std)), (size,), numPartitions, seed)

    @staticmethod
    def logNormalVectorRDD(
        sc: SparkContext,
        mean: float,
        std: float,
        numRows: int,
        numCols: int,
        numPartitions: int | None = None,
        seed: int | None = None,
    ) -> RDD:
        """An RDD of `numRows` arrays of `numCols` numbers, distributed as in `logNormalRDD`."""
        return _random(sc, _Distribution("lognormal", (mean, std)), (numRows, numCols), numPartitions, seed)

    @staticmethod
    def poissonRDD(
        sc: SparkContext, mean: float, size: int, numPartitions: int | None = None, seed: int | None = None
    ) -> RDD:
        """An RDD of `size` numbers, which are Poisson counts with that mean."""
        return _random(sc, _Distribution("poisson", (mean,)), (size,), numPartitions, seed)

    @staticmethod
    def poissonVectorRDD(
        sc: SparkContext,
        mean: float,
        numRows: int,
        numCols: int,
        numPartitions: int | None = None,
        seed: int | None = None,
    ) -> RDD:
        """An RDD of `numRows` arrays of `numCols` numbers, distributed as in `poissonRDD`."""
        return _random(sc, _Distribution("poisson", (mean,)), (numRows, numCols), numPartitions, seed)

    @staticmethod
    def exponentialRDD(
        sc: SparkContext, mean: float, size: int, numPartitions: int | None = None, seed: int | None = None
    ) -> RDD:
        """An RDD of `size` numbers, which are exponential with that mean."""
        return _random(sc, _Distribution("exponential", (mean,)), (size,), numPartitions, seed)

    @staticmethod
    def exponentialVectorRDD(
        sc: SparkContext,
        mean: float,
        numRows: int,
        numCols: int,
        numPartitions: int | None = None,
        seed: int | None = None,
    ) -> RDD:
        """An RDD of `numRows` arrays of `numCols` numbers, distributed as in `exponentialRDD`."""
        return _random(sc, _Distribution("exponential", (mean,)), (numRows, numCols), numPartitions, seed)

    @staticmethod
    def gammaRDD(
        sc: SparkContext,
        shape: float,
        scale: float,
        size: int,
        numPartitions: int | None = None,
        seed: int | None = None,
    ) -> RDD:
        """An RDD of `size` numbers, which are from the gamma distribution of that shape and scale."""
        return _random(sc, _Distribution("gamma", (shape, scale)), (size,), numPartitions, seed)

    @staticmethod
    def gammaVectorRDD(
        sc: SparkContext,
        shape: float,
        scale: float,
        numRows: int,
        numCols: int,
        numPartitions: int | None = None,
        seed: int | None = None,
    ) -> RDD:
        """An RDD of `numRows` arrays of `numCols` numbers, distributed as in `gammaRDD`."""
        return _random(sc, _Distribution("gamma", (shape, scale)), (numRows, numCols), numPartitions, seed)
