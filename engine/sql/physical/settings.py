"""The settings that planning follows, read from a session once for each query."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.core import settings
from engine.core.conf import parse_boolean
from engine.core.units import MB, parse_size

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

_BROADCAST = "spark.sql.autoBroadcastJoinThreshold"
_ADAPTIVE = "spark.sql.adaptive"
# Shares of a runner's memory. DuckDB's hash tables are many times the size of narrow rows.
_PARTITIONS_IN_MEMORY = 16
_BROADCASTS_IN_MEMORY = 8


@dataclass(frozen=True)
class PlanSettings:
    is_adaptive: bool
    slots: int
    most_partitions: int
    partition_bytes: int
    least_partition_bytes: int
    merges_partitions: bool
    broadcast_bytes: int
    measured_broadcast_bytes: int  # for a side whose real size is known, if that saves shuffling a far larger one
    splits_skew: bool
    skew_factor: float
    skew_bytes: int

    @property
    def tiny_bytes(self) -> int:
        """Less than this is one partition, and is not worth a job to measure it."""
        return min(1 * MB, self.partition_bytes)

    @classmethod
    def of(cls, session: SparkSession) -> PlanSettings:
        conf = session.conf
        memory = session.sparkContext.runtime.environment.task_memory

        def size_if_set(key: str, otherwise: int) -> int:
            return otherwise if conf.get(key, None) is None else conf.parsed(key, _parse_threshold)

        measured_broadcast_bytes = size_if_set(_BROADCAST, memory // _BROADCASTS_IN_MEMORY)
        return cls(
            is_adaptive=conf.parsed(f"{_ADAPTIVE}.enabled", parse_boolean),
            slots=session.sparkContext.defaultParallelism,
            most_partitions=conf.parsed("spark.sql.shuffle.partitions", settings.parse_count),
            partition_bytes=max(
                1, size_if_set(f"{_ADAPTIVE}.advisoryPartitionSizeInBytes", memory // _PARTITIONS_IN_MEMORY)
            ),
            least_partition_bytes=conf.parsed(f"{_ADAPTIVE}.coalescePartitions.minPartitionSize", parse_size),
            merges_partitions=conf.parsed(f"{_ADAPTIVE}.coalescePartitions.enabled", parse_boolean),
            broadcast_bytes=conf.parsed(_BROADCAST, _parse_threshold),
            measured_broadcast_bytes=size_if_set(f"{_ADAPTIVE}.autoBroadcastJoinThreshold", measured_broadcast_bytes),
            splits_skew=conf.parsed(f"{_ADAPTIVE}.skewJoin.enabled", parse_boolean),
            skew_factor=conf.parsed(f"{_ADAPTIVE}.skewJoin.skewedPartitionFactor", float),
            skew_bytes=conf.parsed(f"{_ADAPTIVE}.skewJoin.skewedPartitionThresholdInBytes", parse_size),
        )


def _parse_threshold(text: str) -> int:
    return -1 if text.strip().startswith("-") else parse_size(text)
