"""Turning the first columns of some rows into keys for a dictionary."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import pyarrow as pa

Key = tuple[Hashable, ...]


def keys_of(rows: pa.Table, key_count: int) -> list[Key]:
    columns = [_values_of(column.combine_chunks()) for column in rows.columns[:key_count]]
    return list(zip(*columns)) if columns else [()] * len(rows)


def _values_of(column: pa.Array) -> list[Any]:
    if pa.types.is_timestamp(column.type):  # a number is far quicker to make than a datetime
        return column.view(pa.int64()).to_pylist()
    if pa.types.is_struct(column.type) and column.type.num_fields:
        fields = zip(*map(_values_of, column.flatten()))
        return [each if is_valid else None for each, is_valid in zip(fields, column.is_valid().to_pylist())]
    if pa.types.is_nested(column.type) or pa.types.is_floating(column.type):
        return list(map(_hashable, column.to_pylist()))
    return column.to_pylist()


def _hashable(value: Any) -> Hashable:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    return "NaN" if value != value else value  # in SQL, one NaN equals another
