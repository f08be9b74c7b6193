"""Transformations that treat each record or partition by itself. None runs anything: each returns a new RDD."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.lineage import operators
from engine.lineage.narrow import MapPartitionsRDD

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

_REDUCING_FUNCTIONS = {"len", "max", "min", "sum"}


def mapPartitions(rdd: RDD, f: Callable[[Iterator[Any]], Iterable[Any]], preservesPartitioning: bool = False) -> RDD:
    """Replace each partition with the items of `f(records)`, where `records` is an iterator over that partition.

    Pass `preservesPartitioning=True` only if `f` leaves the keys of pairs as they are.

    >>> sc.parallelize([12, 7, 30, 18], 2).mapPartitions(lambda prices: [max(prices)]).collect()
    [12, 30]
    """
    return rdd.derive(MapPartitionsRDD(rdd.node, f, preservesPartitioning, indexed=False))


def mapPartitionsWithIndex(
    rdd: RDD, f: Callable[[int, Iterator[Any]], Iterable[Any]], preservesPartitioning: bool = False
) -> RDD:
    """As `mapPartitions`, with the partition's number as the first argument.

    >>> trees = sc.parallelize(["ash", "elm", "oak", "yew"], 2)
    >>> trees.mapPartitionsWithIndex(lambda number, names: [(number, "+".join(names))]).collect()
    [(0, 'ash+elm'), (1, 'oak+yew')]
    """
    return rdd.derive(MapPartitionsRDD(rdd.node, f, preservesPartitioning, indexed=True))


def map(rdd: RDD, f: Callable[[Any], Any], preservesPartitioning: bool = False) -> RDD:
    """Replace each record with `f(record)`.

    >>> sc.parallelize(["ash", "birch", "willow"]).map(len).collect()
    [3, 5, 6]
    """
    mapped = rdd.mapPartitions(partial(operators.mapped, f), preservesPartitioning)
    mapped.node.is_one_for_one = True
    _mark_if_it_reduces_groups(rdd, f, mapped)
    return mapped


def flatMap(rdd: RDD, f: Callable[[Any], Iterable[Any]], preservesPartitioning: bool = False) -> RDD:
    """Replace each record with all the items of `f(record)`.

    >>> sc.parallelize(["dry sticks", "", "burn"]).flatMap(str.split).collect()
    ['dry', 'sticks', 'burn']
    """
    return rdd.mapPartitions(partial(operators.flat_mapped, f), preservesPartitioning)


def filter(rdd: RDD, f: Callable[[Any], Any]) -> RDD:
    """Keep the records for which `f` is true.

    >>> sc.parallelize([4, -2, 11, -7]).filter(lambda degrees: degrees < 0).collect()
    [-2, -7]
    """
    return rdd.mapPartitions(partial(operators.filtered, f), preservesPartitioning=True)


def glom(rdd: RDD) -> RDD:
    """Turn each partition into one list, which shows how the records are spread.

    >>> sc.parallelize("ember", 2).glom().collect()
    [['e', 'm'], ['b', 'e', 'r']]
    """
    return rdd.mapPartitions(operators.as_one_list)


def keyBy(rdd: RDD, f: Callable[[Any], Any]) -> RDD:
    """Replace each record with the pair `(f(record), record)`.

    >>> sc.parallelize(["ash", "birch"]).keyBy(len).collect()
    [(3, 'ash'), (5, 'birch')]
    """
    return rdd.mapPartitions(partial(operators.keyed, f))


def keys(rdd: RDD) -> RDD:
    """The first item of each pair.

    >>> sc.parallelize([("Ayr", 3), ("Oban", 5)]).keys().collect()
    ['Ayr', 'Oban']
    """
    return rdd.mapPartitions(partial(operators.items_at, 0))


def values(rdd: RDD) -> RDD:
    """The second item of each pair.

    >>> sc.parallelize([("Ayr", 3), ("Oban", 5)]).values().collect()
    [3, 5]
    """
    return rdd.mapPartitions(partial(operators.items_at, 1))


def mapValues(rdd: RDD, f: Callable[[Any], Any]) -> RDD:
    """Apply `f` to the value of each pair. The keys stay where they are, so the partitioner is kept.

    >>> sc.parallelize([("Ayr", 3), ("Oban", 5)]).mapValues(lambda hours: hours * 60).collect()
    [('Ayr', 180), ('Oban', 300)]
    """
    mapped = rdd.mapPartitions(partial(operators.values_mapped, f), preservesPartitioning=True)
    mapped.node.is_one_for_one = True
    _mark_if_it_reduces_groups(rdd, f, mapped)
    return mapped


def flatMapValues(rdd: RDD, f: Callable[[Any], Iterable[Any]]) -> RDD:
    """Pair each key with every item of `f(value)`, keeping the partitioner.

    >>> sc.parallelize([("Ayr", "rail road"), ("Oban", "ferry")]).flatMapValues(str.split).collect()
    [('Ayr', 'rail'), ('Ayr', 'road'), ('Oban', 'ferry')]
    """
    return rdd.mapPartitions(partial(operators.values_flat_mapped, f), preservesPartitioning=True)


def _mark_if_it_reduces_groups(parent: RDD, f: Callable[[Any], Any], child: RDD) -> None:
    """Notice the likes of `groupByKey().mapValues(sum)`, for which the dashboard suggests `reduceByKey`."""
    if parent.node.call_site.operation not in ("groupByKey", "groupBy"):
        return
    names_used = set(f.__code__.co_names) if hasattr(f, "__code__") else {getattr(f, "__name__", "")}
    names_used.discard("list")
    child.node.reduces_groups = bool(names_used) and names_used.issubset(_REDUCING_FUNCTIONS)
