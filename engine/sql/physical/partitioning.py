"""Which rows of an operator's output lie in which partition."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.plan.nodes import Item

Keys = tuple[Expr, ...]


class Slice(NamedTuple):
    """What one task reads of a shuffle: some neighbouring buckets or, of a skewed bucket, one part."""

    buckets: range
    part: int = 0
    parts: int = 1


def each_bucket(count: int) -> tuple[Slice, ...]:
    return tuple(Slice(range(bucket, bucket + 1)) for bucket in range(count))


@dataclass(frozen=True)
class Partitioning:
    count: int
    hashed_by: tuple[Keys, ...] = ()  # after a join, each side's keys say the same
    slices: tuple[Slice, ...] = ()  # if it is hashed, the buckets that each partition has
    follows_shuffle: bool = False
    is_murmur3: bool = False  # if so, it does not match the other side of a join, which has DuckDB's hash

    @property
    def buckets(self) -> int:
        """How many the hash was taken over."""
        return self.slices[-1].buckets.stop

    def keeps_together(self, keys: Sequence[Expr]) -> bool:
        """Whether rows that agree in these keys are in one partition."""
        return any(set(hashed) <= set(keys) for hashed in self.hashed_by)

    def through(self, items: Sequence[Item]) -> Partitioning:
        """The same, in terms of the columns that a projection gives."""
        if not self.hashed_by:
            return self
        columns: dict[Expr, Attribute] = {value: column for column, value in items}
        kept_ids = {column.id for column, value in items if column == value}
        renamed = []
        for keys in self.hashed_by:
            if all(key.references <= kept_ids or key in columns for key in keys):
                renamed.append(tuple(key if key.references <= kept_ids else columns[key] for key in keys))
        return replace(self, hashed_by=tuple(renamed))

    def without_keys(self) -> Partitioning:
        return Partitioning(self.count, follows_shuffle=self.follows_shuffle)
