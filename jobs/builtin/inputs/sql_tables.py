"""A dataset as a table for SQL. Unlike `spark.read.csv`, this takes a file as people save it.

One job finds each column's type, and the query's own scan converts the columns that it uses.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from engine.core.errors import InputError, Remedy, require
from engine.sql import types as t
from engine.sql.conf import session_zone
from engine.sql.dataframe import DataFrame
from engine.sql.execution.rdds import Batches
from engine.sql.session import SparkSession
from engine.sql.sources.memory import Records
from engine.sql.values.layout import batch_of
from engine.tables.cells import MISSING, is_missing
from engine.tables.layout import Layout
from engine.tables.parsing import Columns
from engine.tables.reading import TableScan
from engine.tables.rows import Selection
from engine.tables.weighing import Reading
from jobs.builtin.inputs.column_types import DAY_FIRST, MONTH_FIRST, ColumnType, candidates, convert_all
from jobs.builtin.inputs.columns import Choice, present
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.inputs.table_names import bare

MOST_COLUMNS = 5_000


class Fit(NamedTuple):
    """How well one type fits some of a column."""

    taken: int = 0
    refused: int = 0
    example: str = ""  # of those refused

    def merged(self, other: "Fit") -> "Fit":
        return Fit(self.taken + other.taken, self.refused + other.refused, self.example or other.example)


class TypedColumn(NamedTuple):
    name: str
    type: ColumnType | None  # none for text
    has_unclear_dates: bool = False

    def require_one_reading(self) -> None:
        if self.has_unclear_dates:
            raise InputError(
                f"The dates in {self.name} could have the day or the month first. Say which, in the parameter `dates`.",
                remedies=[Remedy(f"Read them with the {it}", {"dates": it}) for it in ("day first", "month first")],
            )


def load(spark: SparkSession, file: InputFile, dates: str) -> DataFrame:
    name, path = bare(file.location.name), file.location.path
    if name.suffix == ".parquet":
        return spark.read.parquet(path)
    if name.suffix in (".json", ".jsonl", ".ndjson"):
        first = next(filter(str.strip, file.as_text().lines), "").strip()
        return spark.read.json(path, multiLine=not (first.startswith("{") and first.endswith("}")), mode="FAILFAST")
    try:
        reading = file.as_table("words")
        file.use(reading, Choice(reading.layout, {"columns": present(reading.layout)}))
        return typed_table(spark, file, reading, dates)
    except InputError as error:
        raise InputError(f"{name.name}: {error}", remedies=error.remedies) from None


def typed_table(spark: SparkSession, file: InputFile, reading: Reading, dates: str) -> DataFrame:
    layout, used = reading.layout, present(reading.layout)
    require(len(used) <= MOST_COLUMNS, f"It has {len(used):,} columns, and a table may have at most {MOST_COLUMNS:,}.")
    scan = TableScan(spark.sparkContext, file.whole, Selection(layout, [], used, missing_texts=frozenset()))
    parts = scan.columns.cache()
    likely = _likely_types(reading, used, dates)
    fits = parts.map(partial(_fits, likely)).reduce(_merged)
    file.remark(*scan.findings())
    columns = [_typed(*column, file) for column in zip(_names(layout, used), likely, fits)]
    schema = t.StructType([t.StructField(it.name, it.type.kind if it.type else t.STRING) for it in columns])
    source = Records(parts.node, schema, f"dataset {bare(file.location.name).name}", partial(_batches, columns))
    source.size = file.whole.end
    return spark._scanning(source)


def _names(layout: Layout, used: list[int]) -> list[str]:
    names = [(layout.header and layout.header[at]) or f"column_{at + 1}" for at in used]
    counts = Counter(map(str.lower, names))
    return [f"{name}_{at + 1}" if counts[name.lower()] > 1 else name for at, name in zip(used, names)]


def _likely_types(reading: Reading, used: list[int], dates: str) -> list[list[ColumnType]]:
    """For each column, those that are worth trying on all of it."""
    layout, zone = reading.layout, str(session_zone())
    zone = zone.removeprefix("UTC") or zone  # Arrow writes an offset as +02:00
    by_format = {it: candidates(it, dates, zone) for it in set(layout.formats)}
    rows = [row.cells for row in reading.rows if len(row.cells) == layout.width]
    likely = []
    for at in used:
        given = [cells[at] for cells in rows if not is_missing(cells[at])]
        likely.append([it for it in by_format[layout.formats[at]] if it.suits_most(given)])
    return likely


def _fits(likely: list[list[ColumnType]], part: Columns) -> list[list[Fit]]:
    missing, trials = pa.array(sorted(MISSING)), []
    for types, texts in zip(likely, part.texts):
        if types:
            given = texts.filter(pc.invert(pc.is_in(pc.utf8_lower(texts), missing)))
            trials += [(column_type, given) for column_type in types]
    fits = (_fit(given, values) for (_, given), values in zip(trials, convert_all(trials)))
    return [list(islice(fits, len(types))) for types in likely]


def _fit(given: pa.Array, values: pa.Array) -> Fit:
    if not values.null_count:
        return Fit(len(given))
    refused = given.filter(values.is_null())
    return Fit(len(given) - len(refused), len(refused), refused[0].as_py()[:40])


def _merged(ours: list[list[Fit]], theirs: list[list[Fit]]) -> list[list[Fit]]:
    return [list(map(Fit.merged, own, other)) for own, other in zip(ours, theirs)]


def _typed(name: str, types: list[ColumnType], fits: list[Fit], file: InputFile) -> TypedColumn:
    fitting = [column_type for column_type, fit in zip(types, fits) if fit.taken and not fit.refused]
    if fitting:
        return TypedColumn(name, fitting[0], {DAY_FIRST, MONTH_FIRST} <= {it.name for it in fitting})
    if types:
        nearest, fit = max(zip(types, fits), key=lambda pair: pair[1].taken)
        if fit.taken > fit.refused:
            file.remark([f"{name} is text, since not all of it is {nearest.name}, such as {fit.example!r}."])
    return TypedColumn(name, None)


def _batches(columns: list[TypedColumn], wanted: list[int], partition: int, parts: Iterator[Columns]) -> Batches:
    for part in parts:
        yield batch_of(_values([columns[at] for at in wanted], [part.texts[at] for at in wanted]), part.size)


def _values(columns: list[TypedColumn], texts: list[pa.Array]) -> list[pa.Array]:
    for column in columns:
        column.require_one_reading()
    converted = iter(convert_all([(column.type, cells) for column, cells in zip(columns, texts) if column.type]))
    return [next(converted) if column.type else _null_if_empty(cells) for column, cells in zip(columns, texts)]


def _null_if_empty(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(texts, ""), pa.scalar(None, texts.type), texts)
