"""Running a table function's class on an executor."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.errors import PySparkRuntimeError
from engine.sql.execution.rdds import Batches
from engine.sql.plan.whole_groups import groups_in
from engine.sql.udf_calls import by_keywords
from engine.sql.udtf import AnalyzeResult, SkipRestOfInputTableException
from engine.sql.values import interchange
from engine.sql.values.conversion import to_column, to_values
from engine.sql.values.layout import batch_of, from_numpy

_ROWS_PER_BATCH = 10_000  # one call of `eval` may yield any number


@dataclass(frozen=True)
class TableCall:
    """Its batches have the columns to pass on, then the arguments and, if it is `by_group`, each row's place."""

    handler: Any  # the user's class
    analysis: AnalyzeResult
    argument_types: list[t.DataType]
    keywords: tuple[str, ...]
    table_position: int | None  # among the arguments
    by_group: bool
    in_arrow: bool

    def run(self, passed_on: int, partition: int, batches: Batches) -> Batches:
        for rows in groups_in(batches) if self.by_group else [batches]:
            yield from self._with_one_instance(passed_on, rows)

    def _with_one_instance(self, passed_on: int, batches: Batches) -> Batches:
        """As in Spark, what `terminate` yields goes beside the last row that came in."""
        batch = next(batches, None)
        if batch is None:
            return
        instance = self.handler(self.analysis) if inspect.signature(self.handler).parameters else self.handler()
        results = _Results(self.analysis.schema, passed_on, self.in_arrow)
        try:
            with suppress(SkipRestOfInputTableException):
                while batch is not None:
                    yield from results.start(batch)
                    for position, arguments in self._arguments(batch, passed_on):
                        yield from results.add(position, by_keywords(instance.eval, self.keywords, *arguments))
                    batch = next(batches, None)
            if hasattr(instance, "terminate"):
                yield from results.add(-1, instance.terminate())
            yield from results.flush()
        finally:
            if hasattr(instance, "cleanup"):
                instance.cleanup()

    def _arguments(self, batch: pa.Table, passed_on: int) -> Iterator[tuple[int, Iterable[Any]]]:
        """Those of each call of `eval`, with the position of the row that it is for."""
        columns = list(zip(batch.columns[passed_on:], self.argument_types))
        if not self.in_arrow:
            values = [to_values(column, kind) for column, kind in columns]
            yield from enumerate(zip(*values) if values else [()] * len(batch))
            return
        arrays = [interchange.exported_array(column, kind) for column, kind in columns]
        if self.table_position is not None:
            arrays[self.table_position] = pa.RecordBatch.from_struct_array(arrays[self.table_position])
        if not passed_on:
            yield 0, arrays
            return
        for position in range(len(batch)):  # to know which row each result goes beside
            yield position, [array[position : position + 1] for array in arrays]


class _Results:
    """Gathers what an instance yields into batches. Each method gives those that are ready."""

    def __init__(self, schema: t.StructType, passed_on: int, in_arrow: bool) -> None:
        self._schema = schema
        self._passed_on = passed_on
        self._in_arrow = in_arrow
        self._input = batch_of([])
        self._rows: list[Any] = []
        self._positions: list[int] = []  # in the input, for each of the rows

    def start(self, batch: pa.Table) -> Batches:
        yield from self.flush()
        self._input = batch_of(batch.columns[: self._passed_on], len(batch))

    def add(self, position: int, yielded: Iterable[Any] | None) -> Batches:
        for result in yielded or ():
            if self._in_arrow:
                yield self._beside_input([position] * len(result), interchange.from_arrow(result, self._schema).columns)
            elif result is not None:
                self._rows.append(self._checked(result))
                self._positions.append(position)
                if len(self._rows) == _ROWS_PER_BATCH:
                    yield from self.flush()

    def flush(self) -> Batches:
        if self._rows:
            columns = [
                to_column(list(values), field, lenient=True) for values, field in zip(zip(*self._rows), self._schema)
            ]
            batch = self._beside_input(self._positions, columns)
            self._rows, self._positions = [], []
            yield batch

    def _checked(self, row: Any) -> Any:
        if isinstance(row, dict):
            return [row.get(name) for name in self._schema.names]
        if not isinstance(row, tuple | list):
            raise PySparkRuntimeError(
                f"[UDTF_INVALID_OUTPUT_ROW_TYPE] A row is a tuple, not {row!r:.80}. Yield (value,)."
            )
        if len(row) != len(self._schema):
            raise PySparkRuntimeError(f"[UDTF_RETURN_SCHEMA_MISMATCH] {row!r:.80} does not fit {self._schema.toDDL()}.")
        return row

    def _beside_input(self, positions: list[int], columns: list[Any]) -> pa.Table:
        if not self._passed_on:
            return batch_of(columns, len(positions))
        rows = from_numpy(np.array(positions, np.int64) % len(self._input))
        return batch_of([*self._input.take(rows).columns, *columns])
