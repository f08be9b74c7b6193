"""Aggregating in levels, so that executors merge most of the partial results and the driver only a few."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.api.rdd import actions
from engine.api.rdd.actions import Merge

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD


def treeAggregate(rdd: RDD, zeroValue: Any, seqOp: Merge, combOp: Merge, depth: int = 2) -> Any:
    """As `aggregate`, merging in about `depth` levels."""
    partials = _merged_in_levels(rdd.mapPartitions(partial(_folded, seqOp, zeroValue)), combOp, depth)
    return functools.reduce(combOp, partials) if partials else zeroValue


def _folded(f: Callable[[Any, Any], Any], zero: Any, records: Iterable[Any]) -> list[Any]:
    return [actions.folded(f, zero, records)]


def treeReduce(rdd: RDD, f: Merge, depth: int = 2) -> Any:
    """As `reduce`, merging in about `depth` levels."""
    if partials := _merged_in_levels(rdd.mapPartitions(partial(actions.reduced, f)), f, depth):
        return functools.reduce(f, partials)
    raise ValueError("Cannot reduce empty RDD.")


def _merged_in_levels(partials: RDD, merge: Merge, depth: int) -> list[Any]:
    if depth < 1:
        raise ValueError(f"Depth cannot be smaller than 1 but got {depth}.")
    count = partials.getNumPartitions()
    fan_in = max(2, math.ceil(count ** (1 / depth)))
    while count > fan_in + count / fan_in:  # only then does another level save more than it costs
        count = math.ceil(count / fan_in)
        partials = partials.mapPartitionsWithIndex(partial(_to_parent, fan_in)).reduceByKey(merge, count).values()
    return partials.collect()


def _to_parent(fan_in: int, partition: int, values: Iterable[Any]) -> Iterator[Any]:
    return ((partition // fan_in, value) for value in values)
