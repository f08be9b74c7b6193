"""A dataset as a table for SQL. Unlike `spark.read.csv`, this takes a file as people save it."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from engine.errors import InputError
from engine.io.filesystem import Location
from engine.io.tables.cells import MISSING, is_missing, split_cells
from engine.io.tables.layout import SAMPLE_ROWS, Layout, sample_lines
from engine.io.tables.parsing import Columns, Selection, find_file, read_table
from engine.sql import types as t
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame
from engine.sql.execution.rdds import Batches
from engine.sql.functions.special import call_function, lit, when
from engine.sql.session import SparkSession
from engine.sql.sources.memory import Records
from engine.sql.values.layout import batch_of
from jobs.builtin.columns import present, understand_table
from jobs.builtin.result import comment_notes
from jobs.builtin.table_names import bare

_CLOCK = r"[ T]\d\d?:\d\d(:\d\d(\.\d+)?)?"
_TOTAL_LABEL = r"(?i)^(grand |sub-?)?totals?:?$"


class Reading(NamedTuple):
    """One way to take a column of text. It applies if every value has the shape, and can be converted."""

    name: str
    shape: str
    convert: Any


def load(spark: SparkSession, path: str, header: str, dates: str) -> tuple[DataFrame, list[str]]:
    """The table, and what to tell its owner about how it was read."""
    name = bare(path)
    if name.suffix == ".parquet":
        return spark.read.parquet(path), []
    if name.suffix in (".json", ".jsonl", ".ndjson"):
        first = next(filter(str.strip, sample_lines(Location.of(path, spark.sparkContext.conf))[1]), "").strip()
        return spark.read.json(path, multiLine=not (first.startswith("{") and first.endswith("}")), mode="FAILFAST"), []
    try:
        return from_text(spark, path, header, dates)
    except InputError as error:
        raise InputError(f"{name.name}: {error}") from None


def from_text(spark: SparkSession, path: str, header: str, dates: str) -> tuple[DataFrame, list[str]]:
    file = find_file(spark.sparkContext, path)
    layout = understand_table(file.file, header)
    used = present(layout)
    parts = read_table(spark.sparkContext, file, Selection(layout, [], used, allows_empty=True)).cache()
    schema = t.StructType([t.StructField(name, t.STRING) for name in _names(layout, used)])
    source = Records(parts.node, schema, f"dataset {bare(path).name}", _batches)
    source.size = file.end
    texts = spark._scanning(source)
    notes = [*layout.notes(), *comment_notes(parts.map(lambda part: part.comments).sum())]
    readings = _numbers(layout.decimal) + _dates(dates)
    lines = islice(sample_lines(file.file)[1], layout.first_line, layout.first_line + SAMPLE_ROWS)
    rows = [cells for line in lines if len(cells := split_cells(line, layout.separator)) == layout.width]
    likely = [_likely(readings, [cells[at] for cells in rows]) for at in used]
    label = _call("min", when(texts[0].rlike(_TOTAL_LABEL), texts[0]))
    counts = iter(texts.select(label, *(it for at, own in enumerate(likely) for it in _counts(texts[at], own))).head())
    if total := next(counts):
        notes.append(f"The row {total!r} looks like a total, but counts as any other unless it is left out.")
    columns = [_typed(texts[at], name, likely[at], counts, notes).alias(name) for at, name in enumerate(schema.names)]
    return texts.select(columns), notes


def _names(layout: Layout, used: list[int]) -> list[str]:
    names = [(layout.header and layout.header[at]) or f"column_{at + 1}" for at in used]
    counts = Counter(map(str.lower, names))
    return [f"{name}_{at + 1}" if counts[name.lower()] > 1 else name for at, name in zip(used, names)]


def _batches(wanted: list[int], partition: int, parts: Iterator[Columns]) -> Batches:
    return (batch_of([part.texts[at] for at in wanted], len(part.texts[0])) for part in parts)


def _call(name: str, column: Column, *values: Any) -> Column:
    return call_function(name, column, *map(lit, values))


def _numbers(decimal: str) -> list[Reading]:
    point, others = re.escape(decimal), "[,' \xa0\u202f]" if decimal == "." else "[.' \xa0\u202f]"
    whole = rf"[+-]?(0|[1-9]\d*|[1-9]\d?\d?({others}\d\d\d)+)"

    def number(kind: str, text: Column) -> Column:
        return _call("replace", _call("regexp_replace", text, others, ""), decimal, ".").try_cast(kind)

    return [
        Reading("whole numbers", whole, partial(number, "bigint")),
        Reading("numbers", rf"({whole}({point}\d*)?|[+-]?{point}\d+)([eE][+-]?\d+)?", partial(number, "double")),
        Reading("true and false", "true|false|TRUE|FALSE|True|False", lambda text: text.try_cast("boolean")),
    ]


def _dates(order: str) -> list[Reading]:
    def iso(kind: str, pattern: str, replacement: str, text: Column) -> Column:
        return _call("regexp_replace", text, pattern, replacement).try_cast(kind)

    def by_pattern(pattern: str, text: Column) -> Column:
        words = _call("regexp_replace", _call("regexp_replace", text, "[ ,.-]+", " "), "([A-Za-z]{3})[A-Za-z]*", "$1")
        return _call("try_to_date", words, pattern)

    year_first, year_last = r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
    orders = {
        "year first": (year_first, "$1-$2-$3"),
        "day first": (year_last, "$3-$2-$1"),
        "month first": (year_last, "$3-$1-$2"),
    }
    return [
        *(
            Reading(f"dates with the {name}", shape + clock, partial(iso, kind, f"^{shape}", replacement))
            for kind, clock in (("date", ""), ("timestamp", rf"({_CLOCK}(Z|[+-]\d\d:?\d\d)?)?"))
            for name, (shape, replacement) in orders.items()
            if order in ("detect", name) or name == "year first"
        ),
        Reading("dates", r"\d\d?[ .-]+[A-Za-z]{3,9}[ ,.-]+\d{4}", partial(by_pattern, "d MMM yyyy")),
        Reading("dates", r"[A-Za-z]{3,9}[ .]+\d\d?,? \d{4}", partial(by_pattern, "MMM d yyyy")),
    ]


def _likely(readings: list[Reading], sample: list[str]) -> list[Reading]:
    """Those that are worth trying on the whole column."""
    given = [cell for cell in sample if not is_missing(cell)]
    return [it for it in readings if 2 * sum(bool(re.fullmatch(it.shape, cell)) for cell in given) >= len(given)]


def _given(text: Column) -> Column:
    return ~_call("lower", text).isin(*MISSING)


def _value(text: Column, reading: Reading) -> Column:
    return when(text.rlike(f"^(?:{reading.shape})$"), reading.convert(text))


def _counts(text: Column, readings: list[Reading]) -> Iterator[Column]:
    """How many values it has and, for each reading, how many that takes and one that it does not."""
    yield _call("count_if", _given(text))
    for reading in readings:
        yield _call("count", _value(text, reading))
        yield _call("min", when(_given(text) & _value(text, reading).isNull(), text))


def _typed(text: Column, name: str, readings: list[Reading], counts: Iterator[Any], notes: list[str]) -> Column:
    given, tried = next(counts), [(reading, next(counts), next(counts)) for reading in readings]
    fitting = [reading for reading, taken, _ in tried if taken == given > 0]
    if not fitting:
        for nearest, taken, odd in sorted(tried, key=lambda it: -it[1])[:1]:
            if 2 * taken > given:
                notes.append(f"{name} is text, since not all of it is {nearest.name}, such as {odd[:40]!r}.")
        return _call("nullif", text, "")
    if {"dates with the day first", "dates with the month first"} <= {reading.name for reading in fitting}:
        doubt = f"The dates in {name} could have the day or the month first. Say which, in the parameter `dates`."
        return when(text.isNotNull(), call_function("raise_error", lit(doubt))).otherwise(_value(text, fitting[0]))
    return _value(text, fitting[0])
