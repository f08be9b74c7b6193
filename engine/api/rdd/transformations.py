"""Transformations that treat each record or partition by itself. None runs anything: each returns a new RDD."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.lineage import operators
from engine.lineage.narrow import MapPartitionsRDD

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD


def mapPartitions(rdd: RDD, f: Callable[[Iterator[Any]], Iterable[Any]], preservesPartitioning: bool = False) -> RDD:
    """Call `f` once for each partition, with an iterator of its records."""
    return rdd.derive(MapPartitionsRDD(rdd.node, f, preservesPartitioning, indexed=False))


def mapPartitionsWithIndex(
    rdd: RDD, f: Callable[[int, Iterator[Any]], Iterable[Any]], preservesPartitioning: bool = False
) -> RDD:
    """As `mapPartitions`, with the partition's number as the first argument."""
    return rdd.derive(MapPartitionsRDD(rdd.node, f, preservesPartitioning, indexed=True))


def map(rdd: RDD, f: Callable[[Any], Any], preservesPartitioning: bool = False) -> RDD:
    """Replace each record with `f(record)`."""
    return _noting_totals(rdd, f, rdd.mapPartitions(partial(operators.mapped, f), preservesPartitioning))


def flatMap(rdd: RDD, f: Callable[[Any], Iterable[Any]], preservesPartitioning: bool = False) -> RDD:
    """Replace each record with all the items of `f(record)`."""
    return rdd.mapPartitions(partial(operators.flat_mapped, f), preservesPartitioning)


def filter(rdd: RDD, f: Callable[[Any], Any]) -> RDD:
    """Keep the records for which `f` is true."""
    return rdd.mapPartitions(partial(operators.filtered, f), True)


def glom(rdd: RDD) -> RDD:
    """Turn each partition into one list."""
    return rdd.mapPartitions(operators.as_one_list)


def keyBy(rdd: RDD, f: Callable[[Any], Any]) -> RDD:
    """Replace each record with the pair `(f(record), record)`."""
    return rdd.mapPartitions(partial(operators.keyed, f))


def keys(rdd: RDD) -> RDD:
    """The first item of each pair."""
    return rdd.mapPartitions(partial(operators.items_at, 0))


def values(rdd: RDD) -> RDD:
    """The second item of each pair."""
    return rdd.mapPartitions(partial(operators.items_at, 1))


def mapValues(rdd: RDD, f: Callable[[Any], Any]) -> RDD:
    """Apply `f` to the value of each pair. The keys stay where they are, so the partitioner is kept."""
    return _noting_totals(rdd, f, rdd.mapPartitions(partial(operators.values_mapped, f), True))


def flatMapValues(rdd: RDD, f: Callable[[Any], Iterable[Any]]) -> RDD:
    """Pair each key with every item of `f(value)`, keeping the partitioner."""
    return rdd.mapPartitions(partial(operators.values_flat_mapped, f), True)


def _noting_totals(parent: RDD, f: Callable[[Any], Any], child: RDD) -> RDD:
    if parent.node.call_site.operation in ("groupByKey", "groupBy"):
        called = set(f.__code__.co_names if hasattr(f, "__code__") else [getattr(f, "__name__", "")]) - {"list"}
        child.node.reduces_groups = bool(called) and called <= {"len", "max", "min", "sum"}
    return child
