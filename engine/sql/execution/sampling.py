"""Show the data, for a query: the first rows of each step, and the heaviest keys of each exchange."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import pyarrow as pa

from engine.core.events.samples import (
    COLUMNS_SAMPLED,
    FIRST_RECORDS,
    HEAVY_KEYS,
    KeySample,
    PartitionSample,
    ShuffleSample,
)
from engine.lineage.sampling.record_text import LONGEST, shortened
from engine.sql import types as t
from engine.sql.execution import database
from engine.sql.execution.rdds import RowGroups
from engine.sql.values.layout import batch_of
from engine.sql.values.text import as_text

LONGEST_CELL = 40


@dataclass(frozen=True)
class RowSampler:
    """For the batches of one RDD."""

    fields: Sequence[t.StructField]
    zone: tzinfo

    def watch(self, sample: PartitionSample, batches: Iterator[Any]) -> Iterator[Any]:
        sample.columns = [shortened(field.name, LONGEST_CELL) for field in self.fields[:COLUMNS_SAMPLED]]
        for batch in batches:
            if wanted := FIRST_RECORDS - len(sample.first):
                rows = _start_of(batch, wanted)
                sample.first += [self.cells(rows, row, range(len(sample.columns))) for row in range(len(rows))]
            sample.count += len(batch)
            yield batch
        sample.is_complete = True

    def cells(self, batch: pa.Table, row: int, columns: Sequence[int]) -> list[str]:
        return [self._cell(batch.column(column)[row], self.fields[column].dataType) for column in columns]

    def _cell(self, value: pa.Scalar, kind: t.DataType) -> str:
        try:
            return shortened(as_text(value.as_py(), kind, self.zone), LONGEST_CELL)
        except Exception:  # such as a date that Python has no year for, which the query itself may never mind
            return f"<{kind.simpleString()}>"


def _start_of(batch: pa.Table | RowGroups, count: int) -> pa.Table:
    if not isinstance(batch, RowGroups):
        return batch[:count]
    from engine.sql.execution import handed_files  # which imports fsspec, and that is slow

    with handed_files.query_of([batch]) as query:
        return pa.concat_tables(database.run(f"{query} LIMIT {count}", {}, {}))


@dataclass(frozen=True)
class KeyCounter:
    """For an exchange by the hash of some columns."""

    rows: RowSampler
    key_columns: Sequence[int]

    def count(self, sample: ShuffleSample, chunk: pa.Table) -> None:
        """Add a chunk's heaviest keys to those of the chunks before. Its last column is the reducer."""
        is_first_chunk = not sample.keys
        known = {each.key: each for each in sample.keys}
        heaviest = self._heaviest(chunk)
        for row, count in heaviest:
            key = shortened(", ".join(self.rows.cells(chunk, row, self.key_columns)), LONGEST)
            first_row = ", ".join(self.rows.cells(chunk, row, range(min(len(self.rows.fields), COLUMNS_SAMPLED))))
            new = KeySample(key, first=[shortened(first_row, LONGEST)], reducer=chunk.columns[-1][row].as_py())
            known.setdefault(key, new).count += count
        sample.keys = sorted(known.values(), key=lambda each: -each.count)[:HEAVY_KEYS]
        sample.is_estimate = not is_first_chunk
        sample.has_all_keys = is_first_chunk and len(heaviest) <= HEAVY_KEYS

    def _heaviest(self, chunk: pa.Table) -> list[tuple[int, int]]:
        """For one key more than is kept, its first row and its number of rows."""
        names = ", ".join(f"key{column}" for column in range(len(self.key_columns)))
        numbered = f"SELECT *, row_number() OVER () - 1 AS place FROM keys AS keys({names})"
        sql = (
            f"SELECT min(place), count(*) FROM ({numbered}) GROUP BY {names} ORDER BY 2 DESC, 1 LIMIT {HEAVY_KEYS + 1}"
        )
        keys = batch_of([chunk.column(column) for column in self.key_columns])
        found = pa.concat_tables(database.run(sql, {"keys": keys.to_reader()}, {}))
        return list(zip(found.column(0).to_pylist(), found.column(1).to_pylist()))
