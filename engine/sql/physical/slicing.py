"""Cutting a shuffle into partitions once its real sizes are known: small buckets merge, and skewed ones split."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence

from engine.sql.physical.operators import ShuffleSizes
from engine.sql.physical.partitioning import Slice
from engine.sql.physical.settings import PlanSettings


def merged(bucket_bytes: Sequence[int], settings: PlanSettings, apart: Sequence[int] = ()) -> list[Slice]:
    """Neighbouring buckets together, in partitions of about one size. The buckets in `apart` stay by themselves."""
    total = sum(size for bucket, size in enumerate(bucket_bytes) if bucket not in apart)
    # Whole rounds of tasks, so that every slot is busy until the end.
    rounds = max(1, math.ceil(total / settings.partition_bytes / settings.slots))
    target = max(settings.least_partition_bytes, total / (rounds * settings.slots))
    slices = []
    start = filled = 0
    for bucket, size in enumerate(bucket_bytes):
        is_full = filled > 0 and size > 0 and filled + size / 2 > target
        stands_apart = bucket in apart or bucket - 1 in apart or not settings.merges_partitions
        if bucket > start and (is_full or stands_apart):
            slices.append(Slice(range(start, bucket)))
            start, filled = bucket, 0
        filled += size
    return [*slices, Slice(range(start, len(bucket_bytes)))]


def skewed(sizes: ShuffleSizes, settings: PlanSettings) -> dict[int, int]:
    """The buckets that are far larger than the others, each with the number of parts to split it into."""
    if not settings.splits_skew:
        return {}
    limit = max(settings.skew_bytes, settings.skew_factor * statistics.median(sizes.bucket_bytes))
    parts = {}
    for bucket, (size, pieces) in enumerate(zip(sizes.bucket_bytes, sizes.bucket_pieces)):
        if size > limit and pieces > 1:
            parts[bucket] = min(pieces, max(2, math.ceil(size / settings.partition_bytes)))
    return parts


def for_join(
    slices: Sequence[Slice], left_parts: dict[int, int], right_parts: dict[int, int]
) -> tuple[list[Slice], list[Slice]]:
    """What each task reads of the two sides. Every part of a skewed bucket meets every part of the other side's."""
    lefts, rights = [], []
    for buckets, _, _ in slices:
        left_count, right_count = left_parts.get(buckets.start, 1), right_parts.get(buckets.start, 1)
        for left_part in range(left_count):
            for right_part in range(right_count):
                lefts.append(Slice(buckets, left_part, left_count))
                rights.append(Slice(buckets, right_part, right_count))
    return lefts, rights
