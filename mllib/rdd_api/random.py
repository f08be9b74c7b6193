"""RDDs of random numbers and vectors. A partition that is rebuilt has the same ones."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD

__all__ = ["RandomRDDs"]

AT_ONCE = 100_000


def _random(sc: SparkContext, law: tuple[Any, ...], shape: tuple[int, ...], count: int | None, seed: int | None) -> RDD:
    """`law` is a method of NumPy's generator, by name, and its arguments."""
    count = count or sc.defaultParallelism
    draw = partial(_draw, law, shape, count, secrets.randbits(63) if seed is None else seed % 2**64)
    return sc.range(count, numSlices=count).flatMap(draw)


def _draw(law: tuple[Any, ...], shape: tuple[int, ...], count: int, seed: int, partition: int) -> Iterator[Any]:
    draw, (size, *width) = partial(getattr(np.random.default_rng([seed, partition]), law[0]), *law[1:]), shape
    rows, step = size * (partition + 1) // count - size * partition // count, 1 + AT_ONCE // max([1, *width])
    for start in range(0, rows, step):
        values = draw(size=(min(step, rows - start), *width)).astype(float)
        yield from values if width else values.tolist()


class RandomRDDs:
    @staticmethod
    def uniformRDD(sc: SparkContext, size: int, numPartitions: int | None = None, seed: int | None = None) -> RDD:
        return _random(sc, ("random",), (size,), numPartitions, seed)

    @staticmethod
    def uniformVectorRDD(
        sc: SparkContext, numRows: int, numCols: int, numPartitions: int | None = None, seed: int | None = None
    ) -> RDD:
        return _random(sc, ("random",), (numRows, numCols), numPartitions, seed)

    @staticmethod
    def normalRDD(sc: SparkContext, size: int, numPartitions: int | None = None, seed: int | None = None) -> RDD:
        return _random(sc, ("standard_normal",), (size,), numPartitions, seed)

    @staticmethod
    def normalVectorRDD(
        sc: SparkContext, numRows: int, numCols: int, numPartitions: int | None = None, seed: int | None = None
    ) -> RDD:
        return _random(sc, ("standard_normal",), (numRows, numCols), numPartitions, seed)

    @staticmethod
    def logNormalRDD(
        sc: SparkContext, mean: float, std: float, size: int, numPartitions: int | None = None, seed: int | None = None
    ) -> RDD:
        return _random(sc, ("lognormal", mean, std), (size,), numPartitions, seed)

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
        return _random(sc, ("lognormal", mean, std), (numRows, numCols), numPartitions, seed)

    @staticmethod
    def poissonRDD(
        sc: SparkContext, mean: float, size: int, numPartitions: int | None = None, seed: int | None = None
    ) -> RDD:
        return _random(sc, ("poisson", mean), (size,), numPartitions, seed)

    @staticmethod
    def poissonVectorRDD(
        sc: SparkContext,
        mean: float,
        numRows: int,
        numCols: int,
        numPartitions: int | None = None,
        seed: int | None = None,
    ) -> RDD:
        return _random(sc, ("poisson", mean), (numRows, numCols), numPartitions, seed)

    @staticmethod
    def exponentialRDD(
        sc: SparkContext, mean: float, size: int, numPartitions: int | None = None, seed: int | None = None
    ) -> RDD:
        return _random(sc, ("exponential", mean), (size,), numPartitions, seed)

    @staticmethod
    def exponentialVectorRDD(
        sc: SparkContext,
        mean: float,
        numRows: int,
        numCols: int,
        numPartitions: int | None = None,
        seed: int | None = None,
    ) -> RDD:
        return _random(sc, ("exponential", mean), (numRows, numCols), numPartitions, seed)

    @staticmethod
    def gammaRDD(
        sc: SparkContext,
        shape: float,
        scale: float,
        size: int,
        numPartitions: int | None = None,
        seed: int | None = None,
    ) -> RDD:
        return _random(sc, ("gamma", shape, scale), (size,), numPartitions, seed)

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
        return _random(sc, ("gamma", shape, scale), (numRows, numCols), numPartitions, seed)
