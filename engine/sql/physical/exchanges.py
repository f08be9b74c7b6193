"""Moving rows between partitions, and choosing how many there are to be.

A shuffle is written into more buckets than its rows are thought to need. In adaptive execution its map stage is then
run at once, and planning goes on from the real sizes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Protocol

from engine.core.units import format_size
from engine.sql.expressions.typed import Expr
from engine.sql.physical import slicing
from engine.sql.physical.operators import (
    Dealing,
    Exchange,
    Operator,
    Shuffle,
    ShuffleSizes,
    listed,
    partitions_in_words,
)
from engine.sql.physical.partitioning import Partitioning, Slice, each_bucket
from engine.sql.physical.reuse import Shuffles
from engine.sql.physical.settings import PlanSettings
from engine.sql.plan.estimates import Estimate

_BUCKETS_FOR_A_SLOT = 4
_BUCKETS_FOR_UNKNOWN_SIZE = 64
_WORST_UNDERESTIMATE = 8  # that is allowed for. Hundreds of buckets with a few rows each are slow to read


class Stages(Protocol):
    """What runs parts of a plan while the rest is being planned."""

    def measure(self, exchange: Exchange) -> ShuffleSizes:
        """Run the map stage of its shuffle."""

    def values(self, rows: Operator) -> list[Any]:
        """The values of its only column."""


class Exchanges:
    def __init__(self, settings: PlanSettings, stages: Stages | None) -> None:
        """Without `stages` nothing is run, and the plan goes by estimates alone."""
        self.settings = settings
        self.stages = stages if settings.is_adaptive else None
        self._shuffles = Shuffles()

    def buckets_for(self, *estimates: Estimate) -> int:
        """As with Spark's adaptive execution, `spark.sql.shuffle.partitions` is only the most."""
        settings = self.settings
        if not settings.is_adaptive or not settings.merges_partitions:
            return settings.most_partitions
        size = sum(estimate.most_size for estimate in estimates)
        if size < settings.tiny_bytes:
            return 1
        size = min(size, _WORST_UNDERESTIMATE * sum(estimate.size for estimate in estimates))
        wanted = _BUCKETS_FOR_UNKNOWN_SIZE if math.isinf(size) else 2 * math.ceil(size / settings.partition_bytes)
        return min(settings.most_partitions, max(wanted, _BUCKETS_FOR_A_SLOT * settings.slots))

    # What operators ask for

    def single(self, rows: Operator, why: str) -> Operator:
        if rows.partitioning.count == 1:
            return rows
        return self.written(rows, "hash", [], 1, f"Exchange: into one partition, {why}")

    def clustered(self, rows: Operator, keys: Sequence[Expr]) -> Operator:
        """Rows with equal keys together. They may be so already."""
        if rows.partitioning.keeps_together(keys):
            return rows
        return self.adapted(rows, "hash", keys)

    def adapted(self, rows: Operator, how: Dealing, keys: Sequence[Expr]) -> Operator:
        """In as many partitions as their size calls for."""
        buckets = self.buckets_for(rows.estimate)
        if self.is_gathered(rows) and (buckets == 1 or self._is_probably_tiny(rows.estimate)):
            return rows
        exchange = self.written(rows, how, keys, buckets)
        return self.merged(self.measured(exchange)) if buckets > 1 else exchange

    def _is_probably_tiny(self, estimate: Estimate) -> bool:
        """And at worst it is not too much for one task."""
        settings = self.settings
        may_merge = settings.is_adaptive and settings.merges_partitions
        return may_merge and estimate.size < settings.tiny_bytes and estimate.most_size < settings.partition_bytes

    def is_gathered(self, rows: Operator) -> bool:
        """A small file is shuffled like a large one, so that a query has the same stages, but not twice over."""
        return rows.partitioning.count == 1 and rows.partitioning.follows_shuffle

    def broadcast(self, rows: Operator) -> Exchange:
        """All the rows in one partition, for every task of a join to read. They may have been shuffled already."""
        description = f"Broadcast: {listed(rows.output)}"
        if not isinstance(rows, Exchange):
            return self.written(rows, "hash", [], 1, description)
        everything = [Slice(range(rows.shuffle.buckets))]
        return _reading(rows.shuffle, rows, everything, description, rows.expected_rows)

    # The steps of an exchange

    def written(
        self,
        rows: Operator,
        how: Dealing,
        keys: Sequence[Expr],
        buckets: int,
        description: str = "",
    ) -> Exchange:
        """A partition for each bucket."""
        dealt = f"by {'hash' if how == 'Murmur3' else how} of {listed(keys)}" if keys else how
        description = description or f"Exchange: {dealt}, into {partitions_in_words(buckets)}"
        shuffle = self._shuffles.shared(Shuffle(rows, how, keys if buckets > 1 else [], buckets))
        hashed_by = (tuple(keys),) if how in ("hash", "Murmur3") and keys else ()
        return _reading(shuffle, rows, each_bucket(buckets), description, rows.estimate.rows, hashed_by)

    def measured(self, exchange: Exchange) -> Exchange:
        """With its real size, if stages may be run."""
        if self.stages and not exchange.shuffle.sizes:
            exchange.shuffle.sizes = self.stages.measure(exchange)
        return self._read_again(exchange, exchange.slices)

    def merged(self, exchange: Exchange) -> Exchange:
        """With its small partitions together, if it has been measured."""
        sizes = exchange.shuffle.sizes
        return self.sliced(exchange, slicing.merged(sizes.bucket_bytes, self.settings)) if sizes else exchange

    def sliced(self, exchange: Exchange, slices: Sequence[Slice]) -> Exchange:
        """Read in other partitions than it was written in."""
        result = self._read_again(exchange, slices)
        sizes, buckets = exchange.shuffle.sizes, exchange.shuffle.buckets
        whole_partitions = len({piece.buckets for piece in slices})
        if sizes and whole_partitions < buckets:
            merging = f"its {buckets:,} partitions were merged into {whole_partitions:,}"
            result.changes.append(f"This shuffle came to {format_size(sizes.size)}, so {merging}.")
        for bucket, parts in {piece.buckets.start: piece.parts for piece in slices if piece.parts > 1}.items():
            assert sizes
            size = format_size(sizes.bucket_bytes[bucket])
            result.changes.append(f"Partition {bucket} was skewed, with {size}, so it was split into {parts}.")
        return result

    def _read_again(self, exchange: Exchange, slices: Sequence[Slice]) -> Exchange:
        hashed_by = exchange.partitioning.hashed_by
        return _reading(exchange.shuffle, exchange, slices, exchange.description, exchange.expected_rows, hashed_by)


def _reading(
    shuffle: Shuffle,
    rows: Operator,
    slices: Sequence[Slice],
    description: str,
    expected_rows: float,
    hashed_by: tuple[tuple[Expr, ...], ...] = (),
) -> Exchange:
    estimate = rows.estimate
    if sizes := shuffle.sizes:
        estimate = Estimate(sizes.rows, sizes.rows, sizes.size / max(1, sizes.rows))
    partitioning = Partitioning(
        len(slices), hashed_by, tuple(slices), follows_shuffle=True, is_murmur3=shuffle.how == "Murmur3"
    )
    return Exchange([shuffle.child], rows.output, estimate, partitioning, shuffle, slices, description, expected_rows)
