"""Statistics from the footers of Parquet files."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.sql import types as t
from engine.sql.sources.statistics import ColumnStatistics, as_number, usual_width

if TYPE_CHECKING:
    from pyarrow import parquet

_PAGE_HEADER = 16  # about so many bytes come before a page's values
_NUMBER_BYTES = 4  # what a number, or the length of a text, usually takes once it is compressed
_GROUPS_READ = 8  # of each file


class Footers:
    """Those of a few of a table's files, which are taken to be like the rest."""

    def __init__(self, footers: Sequence[parquet.FileMetaData], share_of_table: float) -> None:
        self._footers = footers
        self.rows = sum(footer.num_rows for footer in footers) / share_of_table

    def column_statistics(self, field: t.StructField) -> ColumnStatistics:
        chunks = [chunk for footer in self._footers for chunk in _chunks_of(footer, field.name)]
        width: float = usual_width(field.dataType)
        if not chunks:
            return ColumnStatistics(width, table_rows=self.rows)
        if field.dataType in (t.STRING, t.BINARY):
            width = value_length(chunks[0]) + 4
        low, high = _extremes(chunks)
        is_counted = isinstance(field.dataType, t.IntegralType | t.DateType)
        distinct = self.rows
        if is_counted and low is not None and high is not None:
            distinct = min(distinct, high - low + 1)
        if not is_counted or _is_typical(chunks[0], low, high):
            distinct = min(distinct, self._distinct_by_dictionary(chunks[0]))
        return ColumnStatistics(width, max(1, distinct), low, high, self.rows)

    def _distinct_by_dictionary(self, chunk: parquet.ColumnChunkMetaData) -> float:
        """A row group lists each of its values once. If they are few, other row groups probably have the same."""
        if not chunk.has_dictionary_page:
            return self.rows
        entry_bytes = _NUMBER_BYTES + (_length_of_extremes(chunk) if chunk.physical_type == "BYTE_ARRAY" else 0)
        entries = (chunk.data_page_offset - chunk.dictionary_page_offset - _PAGE_HEADER) / entry_bytes
        return max(1, entries) if 20 * entries < chunk.num_values else self.rows


def value_length(chunk: parquet.ColumnChunkMetaData) -> float:
    """Of a text in this chunk. One that repeats is stored once, so the least and the greatest are measured too."""
    return max(chunk.total_uncompressed_size / max(1, chunk.num_values), _length_of_extremes(chunk))


def _length_of_extremes(chunk: parquet.ColumnChunkMetaData) -> float:
    statistics = chunk.statistics
    if statistics is None or not statistics.has_min_max or chunk.physical_type != "BYTE_ARRAY":
        return usual_width(t.STRING)
    return (len(statistics.min_raw) + len(statistics.max_raw)) / 2


def _chunks_of(footer: parquet.FileMetaData, name: str) -> list[parquet.ColumnChunkMetaData]:
    """A column in some row groups, among them the first and the last. A nested column has no chunk of its name."""
    paths = [footer.schema.column(index).path.lower() for index in range(footer.num_columns)]
    if name.lower() not in paths:
        return []
    place = paths.index(name.lower())
    return [footer.row_group(group).column(place) for group in spread(footer.num_row_groups, _GROUPS_READ)]


def spread(count: int, at_most: int) -> list[int]:
    """Evenly spaced indexes into a list of that length, with both of its ends."""
    if count <= at_most:
        return list(range(count))
    return [index * (count - 1) // (at_most - 1) for index in range(at_most)]


def _extremes(chunks: Sequence[parquet.ColumnChunkMetaData]) -> tuple[float | None, float | None]:
    numbers = []
    for chunk in chunks:
        statistics = chunk.statistics
        is_plain = chunk.physical_type != "BYTE_ARRAY" and statistics and statistics.logical_type.type != "TIMESTAMP"
        if is_plain and statistics.has_min_max:
            numbers += [as_number(statistics.min), as_number(statistics.max)]
    known = [number for number in numbers if number is not None and math.isfinite(number)]
    return (min(known), max(known)) if known else (None, None)


def _is_typical(chunk: parquet.ColumnChunkMetaData, low: float | None, high: float | None) -> bool:
    """In a sorted column, each row group has values of its own."""
    own_low, own_high = _extremes([chunk])
    if low is None or high is None or own_low is None or own_high is None:
        return False
    return 2 * (own_high - own_low) >= high - low
