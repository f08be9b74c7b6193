"""Deciding how to read a file, one question after another: separator, comments, header, numbers and totals."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Literal, NamedTuple

from engine.core.errors import Remedy, require
from engine.io.filesystem import Location
from engine.tables import edges, headers, separators, totals
from engine.tables.cells import ARROW, BLANKS, SEPARATORS, split_cells
from engine.tables.layout import Comments, Layout, Row
from engine.tables.numbers import NumberColumn, NumberFormat, looks_numeric, weigh_formats
from engine.tables.options import DETECT, Doubt, ReadOptions
from engine.tables.sample import Sample, tail_of, take_sample
from engine.tables.separators import ROWS_WEIGHED, rows_in

Kind = Literal["numbers", "words", "edges"]  # in a table of words, the first row is the header
CELLS_WEIGHED = 40_000


class Reading(NamedTuple):
    """The likeliest way to read a file."""

    layout: Layout
    titles: list[Row]
    rows: list[Row]  # the first of the data
    notes: list[str]
    doubts: list[Doubt]

    def units_of(self, columns: Iterable[int]) -> list[str]:
        by_unit: dict[str, list[int]] = {}
        for column in columns:
            if unit := self.layout.formats[column].unit:
                by_unit.setdefault("percent" if unit == "%" else unit, []).append(column)
        return [f"In {unit}: {self.layout.names(listed)}." for unit, listed in by_unit.items()]


def weigh(file: Location, kind: Kind, options: ReadOptions, look_at_end: bool = True) -> Reading:
    sample = take_sample(file, options)
    comments = _comments(options.comment)
    text = sample.text if options.comment == "none" else _without_preamble(sample.text)
    separator, separator_doubts = _separator(text, sample, kind, comments, options)
    marked, rows, width = _first_rows(text, separator, comments, options.header_line)
    top = _top(rows, width, kind, text, options)
    body = rows[top.start :]
    require(body, "The file has a header but no rows of data.")
    regular = [row for row in body if len(row.cells) == width]
    layout = Layout(
        sample.storage,
        separator,
        comments,
        first_line=body[0].line,
        header=top.header and (top.header.cells + [""] * width)[:width],
        numeric=headers.numeric_columns(regular, width),
        filled=[any(row.cells[column] for row in regular) for column in range(width)],
        formats=[NumberFormat()] * width,
    )
    if not top.header and options.header != "no" and not comments.is_certain:
        layout = layout._replace(header=_header_in_comment(marked, layout, kind))
    titles = [row for row in rows[: top.start] if row is not top.header]
    reading = Reading(layout, titles, body, [], [*sample.doubts, *separator_doubts, *top.doubts])
    if kind != "edges":
        tail = tail_of(file, sample.storage) if look_at_end and not sample.is_whole else ""
        reading = _with_totals(_with_formats(reading, text, tail, options), sample, tail, options.totals)
        reading.doubts.extend(_one_column_doubts(reading, options))
    notes = [reading.layout.describe()]
    if titles:
        notes.append(f"Skipped as a title: line {', '.join(str(row.line + 1) for row in titles[:20])}.")
    return reading._replace(notes=notes + reading.notes)


def _comments(option: str) -> Comments:
    if option == DETECT:
        return Comments("#", is_certain=False)
    return Comments("" if option == "none" else option, is_certain=True)


def _without_preamble(text: str) -> str:
    """Matrix Market and KONECT files start with % comments, and Excel's with `sep=;`. Their lines become blank."""
    preamble = re.match(r"(?:%(?![,;\t]).*\n|sep=.\n)*", text)
    assert preamble
    return "\n" * preamble[0].count("\n") + text[preamble.end() :]


def _separator(
    text: str, sample: Sample, kind: Kind, comments: Comments, options: ReadOptions
) -> tuple[str, list[Doubt]]:
    if sample.storage.sheet:
        return ",", []
    if options.separator != DETECT:
        return SEPARATORS[options.separator], []
    below_titles = text.split("\n", max(0, options.header_line - 1))[-1]
    candidates = [mark for mark in SEPARATORS.values() if mark != ARROW or kind == "edges"]
    return separators.weigh_separators(below_titles, comments, candidates)


def _first_rows(text: str, separator: str, comments: Comments, header_line: int) -> tuple[list[Row], list[Row], int]:
    """The comments, the other rows, and the table's width."""
    everything: list[Row] = []
    plain_rows = cells = 0
    for row in rows_in(text, separator, comments):
        everything.append(row)
        if row.line >= header_line and not comments.marks(row.text):
            plain_rows += 1
            cells += len(row.cells)
        if plain_rows >= ROWS_WEIGHED or (cells > CELLS_WEIGHED and plain_rows >= 20):
            break
    plain = separators.unmarked([row for row in everything if row.line >= header_line - 1], comments)
    require(plain, "The file has no data: it is empty, or has only blank lines and comments.")
    width = separators.usual_width(plain)
    regular = [row for row in plain if len(row.cells) == width]
    numeric = headers.numeric_columns(regular[len(regular) // 2 :], width)
    marked, rows = [], []
    for row in everything:
        if row.line != header_line - 1 and comments.marks(row.text) and not comments.spares(row.cells, numeric):
            marked.append(row)
        else:
            rows.append(row)
    require(rows, "The file has no data: it is empty, or has only blank lines and comments.")
    return marked, rows, width


def _top(rows: list[Row], width: int, kind: Kind, text: str, options: ReadOptions) -> headers.Top:
    first = headers.first_full_row(rows, width)
    if kind == "edges":
        first = edges.first_edge(rows, first)
    if told := headers.as_told(rows, first, options):
        return told
    if kind == "edges":
        return edges.weigh_edge_header(rows, first, width, text)
    return headers.weigh_header(rows, first, width, words_are_header=kind == "words")


def _header_in_comment(marked: list[Row], layout: Layout, kind: Kind) -> list[str] | None:
    """As `#,people,shops` is, or the `# x y` that NumPy writes."""
    above = [row for row in marked if row.line == layout.first_line - 1]
    if not above or above[0].text.count('"') % 2:
        return None
    cells = above[0].cells
    if cells[0] != layout.comments.mark or layout.separator == BLANKS:
        cells = split_cells(above[0].text.lstrip().removeprefix(layout.comments.mark), layout.separator)
    names_columns = edges.named_ends(cells) if kind == "edges" else not any(map(looks_numeric, cells))
    return cells if len(cells) == layout.width > 1 and names_columns else None


def _with_formats(reading: Reading, text: str, tail: str, options: ReadOptions) -> Reading:
    layout = reading.layout
    # The first rows may have only small whole numbers, so later ones that have a mark are evidence too.
    has_mark = re.compile(r'\.[0-9]|[0-9],[0-9]*"' if layout.separator == "," else r"[.,][0-9]").search
    later = [*tail.split("\n")[-20:], *text.split("\n")[reading.rows[-1].line + 1 :]]
    lines = "\n".join(islice(filter(has_mark, later), len(reading.rows)))
    rows = [*reading.rows, *rows_in(lines, layout.separator, layout.comments)]
    rows = [row for row in rows if len(row.cells) == layout.width]
    columns = [
        NumberColumn(at, layout.name(at), [row.cells[at] for row in rows if looks_numeric(row.cells[at])])
        for at in range(layout.width)
        if layout.numeric[at]
    ]
    decimal = "point" if layout.storage.sheet and options.decimal == DETECT else options.decimal
    found, doubts = weigh_formats(columns, layout.separator, decimal)
    usual = NumberFormat(found[columns[0].place].decimal if columns else ".")
    formats = [found.get(column, usual) for column in range(layout.width)]
    return reading._replace(layout=layout._replace(formats=formats), doubts=reading.doubts + doubts)


def _with_totals(reading: Reading, sample: Sample, tail: str, option: str) -> Reading:
    layout = reading.layout

    def data_in(text: str) -> list[Row]:
        rows = rows_in(text, layout.separator, layout.comments)
        return [row for row in rows if len(row.cells) == layout.width and not layout.comments.marks(row.text)]

    ending = data_in("\n".join((tail or sample.text).split("\n")[-200:]))
    if option == "keep" or not any(layout.numeric) or not ending or not (sample.is_whole or tail):
        return reading
    is_suspect = totals.may_have_totals(reading.rows, ending[-1], layout) or any(map(totals.is_labelled, reading.rows))
    if option == DETECT and not is_suspect:
        return reading
    rows = [row for row in data_in(sample.text) if row.line >= layout.first_line]
    if tail:
        rows.append(ending[-1]._replace(line=len(sample.text)))
    if not rows:
        return reading
    left_out, doubts = totals.weigh_totals(rows, layout, sample.is_whole, option)
    texts = frozenset(row.text for row in left_out)
    kept = [row for row in reading.rows if row.text not in texts]
    require(kept, "The file has no rows of data besides its totals.")
    labels = ", ".join(dict.fromkeys(repr(totals.label_of(row)) for row in left_out))
    return Reading(
        layout._replace(totals=texts),
        reading.titles,
        kept,
        [f"Left out, as a total that sums other rows: {labels}."] if left_out else [],
        reading.doubts + doubts,
    )


def _one_column_doubts(reading: Reading, options: ReadOptions) -> list[Doubt]:
    """`height` above `1,62` is either a title above two columns, or the header of one."""
    layout = reading.layout
    is_pair = layout.separator == "," and layout.width == 2 and not layout.header and options.separator == DETECT
    if not (is_pair and reading.titles and all(re.fullmatch(r"-?[0-9]+,[0-9]+", row.text) for row in reading.rows)):
        return []
    text = f"{reading.rows[0].text} is read as two numbers, but could be one with a decimal comma."
    return [Doubt(text, [Remedy("Read it as one", {"separator": "semicolon", "decimal": "comma"})])]
