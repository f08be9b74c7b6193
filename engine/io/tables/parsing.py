"""Parsing a table on the executors, into Arrow columns.

Arrow parses megabytes at a time. A stretch that it cannot take as it stands is tidied line by line, which is also
what finds the line to name in an error. No row is ever dropped for being wrong.
"""

from __future__ import annotations

import csv
import io
import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial, reduce
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from engine.errors import InputError
from engine.io.filesystem import Split, cut
from engine.io.inputs import Input
from engine.io.lines import line_blocks
from engine.io.tables.cells import (
    BLANKS,
    OPEN_QUOTE_ADVICE,
    has_grouped_digits,
    has_open_quote,
    is_comment,
    is_missing,
    is_number,
    split_cells,
)
from engine.io.tables.layout import SAMPLE_BYTES, Layout
from engine.rdd.rdd import RDD
from engine.rdd.sources import FileRDD
from engine.taskcontext import current_task
from engine.units import MB

if TYPE_CHECKING:
    from engine.context import SparkContext

STRETCH = 4 * MB
LARGEST_SPLIT = 64 * MB


class Columns(NamedTuple):
    """Some rows of the columns that were asked for."""

    numbers: list[np.ndarray]
    texts: list[pa.Array]
    comments: int = 0  # how many lines were skipped as such


class Selection(NamedTuple):
    layout: Layout
    numbers: Sequence[int]
    texts: Sequence[int]
    ragged: bool = False  # whether rows that start with numbers may differ in their number of further columns
    forbidden: frozenset[str] = frozenset()  # texts that stand for a missing value, in lower case
    allows_empty: bool = False  # whether a text may be empty, as long as its whole row is not
    by_line: bool = False  # in plain Python throughout, as a textbook's program would


class BadLine(Exception):
    def __init__(self, index: int, problem: str) -> None:
        self.index, self.problem = index, problem

    def after(self, lines: int) -> InputError:
        return InputError(f"Line {lines + self.index + 1}: {self.problem}")


def find_file(sc: SparkContext, path: str) -> Split:
    files = Input.of(path, sc.conf).files()
    if len(files) != 1:
        raise InputError(f"{path} names {len(files)} files, and one is needed.")
    return files[0]


def read_table(sc: SparkContext, file: Split, selection: Selection, partitions: int | None = None) -> RDD:
    """An RDD of `Columns`, in as few partitions as will keep every slot equally busy."""
    slots = partitions or sc.defaultParallelism
    count = slots * max(1, math.ceil(file.end / LARGEST_SPLIT / slots))
    size = file.end if selection.layout.encoding == "utf_16" else max(SAMPLE_BYTES, math.ceil(file.end / count))
    return RDD(sc, FileRDD(lambda: list(cut(file, size)), partial(_read_split, selection)))


def read_text(sc: SparkContext, file: Split, encoding: str, partitions: int) -> RDD:
    """An RDD of lines, from a file that need not be a table."""
    size = file.end if encoding == "utf_16" else min(LARGEST_SPLIT, math.ceil(file.end / partitions))
    return RDD(sc, FileRDD(lambda: list(cut(file, size)), partial(_read_lines, encoding)))


def _read_lines(encoding: str, split: Split) -> Iterator[str]:
    with _reporting_damage():
        for position, stretch in enumerate(_stretches(split, encoding)):
            try:
                lines = _as_utf8(stretch, encoding).decode().removesuffix("\n").split("\n")
            except BadLine as bad:
                raise bad.after(_lines_before(split, encoding, position)) from None
            current_task().metrics["input_records"] += len(lines)
            yield from lines


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, UnicodeError) as error:
        raise InputError(f"The file is damaged: {error}.") from None


def _read_split(selection: Selection, split: Split) -> Iterator[Columns]:
    encoding = selection.layout.encoding
    to_skip = 0 if split.start else selection.layout.first_line
    with _reporting_damage():
        for position, whole in enumerate(_stretches(split, encoding)):
            *skipped, stretch = whole.split(b"\n", to_skip)
            to_skip -= len(skipped)
            try:
                columns = _parse(stretch, selection)
                current_task().metrics["input_records"] += len([*columns.numbers, *columns.texts][0])
                yield columns
            except BadLine as bad:
                raise bad.after(_lines_before(split, encoding, position) + len(skipped)) from None


def _stretches(split: Split, encoding: str) -> Iterator[bytes]:
    """Whole lines, ending in \\n, in an encoding that agrees with ASCII."""
    if encoding == "utf_16":
        with io.TextIOWrapper(split.file.open(), encoding) as text:
            while lines := text.readlines(STRETCH):
                yield "".join(lines).encode()
    else:
        for block in line_blocks(split, largest=STRETCH):
            yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def _lines_before(split: Split, encoding: str, position: int) -> int:
    """Counted only when there is an error to report."""
    earlier_splits = _stretches(Split(split.file, 0, split.start), encoding) if split.start else ()
    return sum(stretch.count(b"\n") for stretch in chain(earlier_splits, islice(_stretches(split, encoding), position)))


def _as_utf8(stretch: bytes, encoding: str) -> bytes:
    try:
        return stretch if stretch.isascii() else stretch.decode("cp1252" if encoding == "cp1252" else "utf-8").encode()
    except UnicodeDecodeError as error:
        problem = "this line is not in the same encoding as the start of the file. Save the file as UTF-8."
        raise BadLine(stretch.count(b"\n", 0, error.start), problem) from None


def _parse(stretch: bytes, selection: Selection) -> Columns:
    stretch = _as_utf8(stretch, selection.layout.encoding)
    plain = b"#" not in stretch and (selection.layout.separator != BLANKS or b"\t" not in stretch)
    if plain and not selection.by_line:
        with suppress(pa.ArrowInvalid):
            if columns := _parse_in_bulk(stretch, selection):
                return columns
    return _parse_by_line(stretch, selection)


def _parse_in_bulk(stretch: bytes, selection: Selection) -> Columns | None:
    layout = selection.layout
    types = {str(column): pa.float64() for column in selection.numbers}
    types |= {str(column): pa.string() for column in selection.texts}
    table = pyarrow.csv.read_csv(
        pa.BufferReader(stretch),
        pyarrow.csv.ReadOptions(
            column_names=list(map(str, range(layout.width))), use_threads=False, block_size=len(stretch) + 1
        ),
        pyarrow.csv.ParseOptions(delimiter=layout.separator),
        pyarrow.csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            decimal_point=layout.decimal,
            null_values=[],
            check_utf8=False,
        ),
    )
    if b'"' in stretch and table.num_rows != sum(map(bool, stretch.split(b"\n"))):
        return None  # an unclosed quote has swallowed lines
    numbers = [table[str(column)].to_numpy() for column in selection.numbers]
    texts = [table[str(column)].combine_chunks() for column in selection.texts]
    paddings = {b" ", b"\t", b'"'} - {layout.separator.encode()}
    if not stretch.isascii() or any(padding in stretch for padding in paddings):
        texts = list(map(pc.utf8_trim_whitespace, texts))
    lengths = list(map(pc.binary_length, texts))
    lengths = [reduce(pc.add, lengths)] if selection.allows_empty else lengths
    is_whole = all(np.isfinite(column).all() for column in numbers) and all(pc.min(it).as_py() for it in lengths)
    spellings = (text.lower() for column in texts for text in column.unique().to_pylist())
    if selection.forbidden and not selection.forbidden.isdisjoint(spellings):
        return None
    return Columns(numbers, texts) if is_whole else None


def _parse_by_line(stretch: bytes, selection: Selection) -> Columns:
    numbers: list[list[float]] = [[] for _ in selection.numbers]
    texts: list[list[str]] = [[] for _ in selection.texts]
    layout, comments = selection.layout, 0
    for index, line in enumerate(stretch.decode().split("\n")):
        if is_comment(line):
            comments += 1
            continue
        try:
            if has_open_quote(line):
                raise ValueError(OPEN_QUOTE_ADVICE)
            if any(cells := split_cells(line, layout.separator)):
                _check_width(cells, selection)
                for values, column in zip(numbers, selection.numbers):
                    values.append(_number(cells[column], layout, column))
                for names, column in zip(texts, selection.texts):
                    if not cells[column] and not selection.allows_empty:
                        raise ValueError(f"{layout.name(column)} has no value. Fill it in, or remove the row.")
                    if cells[column].lower() in selection.forbidden:
                        raise _missing(layout.name(column), cells[column])
                    names.append(cells[column])
        except (ValueError, csv.Error) as error:
            raise BadLine(index, str(error)) from None
    return Columns(
        [np.array(values) for values in numbers], [pa.array(names, pa.string()) for names in texts], comments
    )


def _check_width(cells: list[str], selection: Selection) -> None:
    layout, needed = selection.layout, max([*selection.numbers, *selection.texts]) + 1
    only_empty_differ = not any(cells[layout.width :]) and not any(layout.filled[len(cells) :])
    is_ragged_edge = selection.ragged and all(map(is_number, cells[:needed]))
    if len(cells) < needed or not (only_empty_differ or is_ragged_edge):
        shown = layout.separator.join(cells)[:80]
        raise ValueError(f"expected {layout.width} values, but found {len(cells)}: {shown!r}.")


def _missing(name: str, cell: str) -> ValueError:
    return ValueError(f"{name} has a missing value ({cell!r}). Fill it in, or remove the row.")


def _number(cell: str, layout: Layout, column: int) -> float:
    other_mark = "," if layout.decimal == "." else "."
    if is_number(cell) and other_mark not in cell and math.isfinite(number := float(cell.replace(",", "."))):
        return number
    name = layout.name(column)
    if is_missing(cell):
        raise _missing(name, cell)
    if has_grouped_digits(cell) or (is_number(cell) and other_mark in cell):
        raise ValueError(
            f"{name} is {cell!r}. Write every number with {layout.decimal!r} for decimals, and no thousands separator."
        )
    raise ValueError(f"{name} is {cell[:80]!r}, which is not a finite number.")
