"""Aggregating in levels, so that executors merge most of the partial results and the driver only a few."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.api.rdd import actions
from engine.lineage.combining import Merge

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD


def treeAggregate(rdd: RDD, zeroValue: Any, seqOp: Merge, combOp: Merge, depth: int = 2) -> Any:
    """As `aggregate`, merging in about `depth` levels."""
    partials = rdd.mapPartitions(partial(_fold_to_one_record, seqOp, zeroValue))
    remaining = _merge_in_levels(partials, combOp, depth)
    return functools.reduce(combOp, remaining) if remaining else zeroValue


def _fold_to_one_record(f: Merge, zero: Any, records: Iterable[Any]) -> list[Any]:
    return [actions.fold_partition(f, zero, records)]


def treeReduce(rdd: RDD, f: Merge, depth: int = 2) -> Any:
    """As `reduce`, merging in about `depth` levels."""
    partials = rdd.mapPartitions(partial(actions.reduce_partition, f))
    remaining = _merge_in_levels(partials, f, depth)
    if not remaining:
        raise ValueError("Cannot reduce empty RDD.")
    return functools.reduce(f, remaining)


def _merge_in_levels(partials: RDD, merge: Merge, depth: int) -> list[Any]:
    """Merge partial results on the executors, with a shuffle for each level, and collect the few that remain."""
    if depth < 1:
        raise ValueError(f"Depth cannot be smaller than 1 but got {depth}.")
    count = partials.getNumPartitions()
    fan_in = max(2, math.ceil(count ** (1 / depth)))
    while count > fan_in + count / fan_in:  # only then does another level save more than it costs
        count = math.ceil(count / fan_in)
        by_parent = partials.mapPartitionsWithIndex(partial(_key_by_parent, fan_in))
        partials = by_parent.reduceByKey(merge, count).values()
    return partials.collect()


def _key_by_parent(fan_in: int, partition: int, values: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    return ((partition // fan_in, value) for value in values)
