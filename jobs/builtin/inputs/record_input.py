"""An input that a DataFrame reads: Parquet, ORC, JSON, or CSV in directories such as `year=2024`."""

import io
import math
from collections.abc import Iterator
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.csv
from pyarrow import parquet

from engine.api.local_properties import own_purpose
from engine.api.rdd.rdd import RDD
from engine.core.errors import InputError, require
from engine.lineage.taskcontext import current_task
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.errors import AnalysisException
from engine.sql.execution.rdds import Batches
from engine.sql.session import SparkSession
from engine.tables.detection import Kind, Reading, detect_layout
from engine.tables.parsing import Columns, parse
from engine.tables.reading import Tallies
from engine.tables.rows import Selection, Tally
from engine.tables.sample import SAMPLE_BYTES, take_sample
from engine.tables.separators import ROWS_WEIGHED
from engine.tables.text import BadLine
from jobs.builtin.inputs import first_rows, table_parts
from jobs.builtin.inputs.base import Input, joined_if_small
from jobs.builtin.inputs.file_kinds import TEXT, format_of
from jobs.builtin.inputs.members import Member, different_columns


class RecordInput(Input):
    _table: DataFrame  # `frame`, with its columns in the order that `as_table` gave

    @property
    def format(self) -> str:
        return format_of(self.members[0].file.name)

    @cached_property
    def frame(self) -> DataFrame:
        reader = SparkSession(self.sc).read
        if self.format == "json":
            first_line = self._start_of_json.partition("\n")[0].strip()
            has_a_record_on_each_line = first_line.startswith("{") and first_line.endswith("}")
            reader.options(multiLine=not has_a_record_on_each_line, mode="FAILFAST")
        elif self.format == "parquet":
            self._require_same_parquet_columns()
        elif self.format == TEXT:
            reader.options(**self._csv_options(), mode="FAILFAST")
        paths = [member.file.path for member in self.members]
        if self.is_spark_s_output:
            paths = [self.location.path]  # so that the query's plan shows its name
        elif self.members[0].name:
            reader.option("basePath", self.location.path)
        try:
            return reader.load(paths, "csv" if self.format == TEXT else self.format)
        except AnalysisException as error:
            raise InputError(str(error)) from None

    @cached_property
    def _start_of_json(self) -> str:
        with self.members[0].named_in_errors():
            return take_sample(self.members[0].file, self.options).text.lstrip()

    def _require_same_parquet_columns(self) -> None:
        """Spark would take the first file's columns, and give NULL for those that another lacks."""
        if len(self.members) == 1:
            return
        first_names, *other_names = self.sc.parallelize(self.members).map(_parquet_columns).collect()
        for member, names in zip(self.members[1:], other_names):
            if sorted(map(str.lower, names)) != sorted(map(str.lower, first_names)):
                raise InputError(different_columns(member, ", ".join(names), self.members[0], ", ".join(first_names)))

    def _csv_options(self) -> dict[str, object]:
        """Spark takes every file's columns by position, so their headers must agree."""
        options = self.options.for_spark_s_files()
        largest = max(self.members, key=lambda member: member.size)
        with largest.named_in_errors():
            model = detect_layout(largest.file, "words", options)
        detect = partial(table_parts.detect_like, model.layout, "words", options)
        layouts = self.sc.parallelize(self.members).map(detect).map(lambda reading: reading and reading.layout)
        for member, layout in zip(self.members, layouts.collect()):
            if layout and (layout.header, layout.width) != (model.layout.header, model.layout.width):
                columns, usual = map(table_parts.columns_in_words, (layout, model.layout))
                raise InputError(different_columns(member, columns, largest, usual))
        has_line_breaks = any("\n" in row.text for row in model.rows)
        return {"sep": model.layout.separator, "header": bool(model.layout.header), "multiLine": has_line_breaks}

    def lines(self, partitions: int) -> RDD:
        """The values of its columns of text. Each row is a line."""
        texts = [self.frame[index] for index, field in enumerate(self.frame.schema) if field.dataType == t.STRING]
        require(texts, f"{self.location.name} has no column of text.")
        self.remark(["The words are those in its columns of text."])
        return self.frame.select(F.concat_ws(" ", *texts)).rdd.map(lambda row: row[0])

    def as_table(self, kind: Kind) -> Reading:
        names = self._columns_as_written()
        self._table = self.frame.select(*(F.col(t.quoted(name)).cast("string").alias(name) for name in names))
        with own_purpose(f"Read the first rows of {self.location.name}"):
            records = [[cell or "" for cell in row] for row in self._table.take(ROWS_WEIGHED)]
        return self.remark_on(first_rows.FirstRows(names, records).as_reading())

    def _columns_as_written(self) -> list[str]:
        """Spark sorts JSON's keys by name, which would put `dst` before `src`, and any column last as the label."""
        keys = first_rows.of_json(self._start_of_json).names if self.format == "json" else []
        known = [key for key in keys if key in self.frame.columns]
        return known + [name for name in self.frame.columns if name not in known]

    def scan(self, selection: Selection) -> RDD:
        wanted = [*selection.numbers, *selection.texts]
        cells = self._table.select(*(self._table[column] for column in wanted))
        batches = RDD(self.sc, cells._query().lineage())
        batches = batches.coalesce(math.ceil(self.size / SAMPLE_BYTES))  # no more than a text file would have
        return batches.mapPartitions(partial(_read, _of_wanted_columns(selection), self.tallies))


def _parquet_columns(member: Member) -> list[str]:
    try:
        return parquet.read_schema(member.file.path).names
    except (pa.ArrowException, OSError):
        raise InputError(member.about("The file cannot be read as Parquet.")) from None


def _of_wanted_columns(selection: Selection) -> Selection:
    """The same selection, from lines that have a filler and then just the selected columns."""
    wanted = [*selection.numbers, *selection.texts]
    layout = first_rows.layout_of(["filler", *map(selection.layout.name, wanted)])
    first_text = 1 + len(selection.numbers)
    return selection._replace(layout=layout, numbers=range(1, first_text), texts=range(first_text, layout.width))


def _read(selection: Selection, tallies: Tallies, batches: Batches) -> Iterator[Columns]:
    tally = Tally()
    yield from joined_if_small(_parsed(batch, selection, tally) for batch in batches if len(batch))
    tallies.add(current_task().partition, tally)


def _parsed(batch: pa.Table, selection: Selection, tally: Tally) -> Columns:
    """The rows go through the parser of text files, so that one rule says what is a number and what is missing."""
    filler = pa.repeat(1, len(batch))  # without it, a row of missing values would be a blank line, and be skipped
    lines = io.BytesIO()
    pyarrow.csv.write_csv(batch.add_column(0, "filler", filler), lines, pyarrow.csv.WriteOptions(include_header=False))
    try:
        return parse(lines.getvalue(), selection, tally)
    except BadLine as bad:
        raise bad.problem from None
