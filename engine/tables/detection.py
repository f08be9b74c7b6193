"""Deciding how to read a file, one question after another: separator, comments, header, numbers and totals."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from engine.core.errors import Remedy, require
from engine.io.filesystem import Location
from engine.tables import edges, headers, separators, totals
from engine.tables.cells import ARROW, BLANKS, SEPARATORS, split_cells
from engine.tables.layout import Comments, Layout, Row, lower_half, of_width
from engine.tables.numbers import NumberColumn, NumberFormat, detect_formats, looks_numeric
from engine.tables.options import DETECT, Doubt, ReadOptions
from engine.tables.sample import Sample, tail_of, take_sample
from engine.tables.separators import ROWS_WEIGHED, rows_in

Kind = Literal["numbers", "words", "edges", "weighted edges"]  # in a table of words, the first row is the header
EDGE_LISTS = ("edges", "weighted edges")
CELLS_WEIGHED = 40_000
_NO_DATA = "The file has no data: it is empty, or has only blank lines and comments."


class Reading(NamedTuple):
    """The likeliest way to read a file."""

    layout: Layout
    titles: list[Row]
    rows: list[Row]  # the first of the data
    notes: list[str]
    doubts: list[Doubt]

    def units_of(self, columns: Iterable[int]) -> list[str]:
        """A note for each unit that these columns are in."""
        by_unit: dict[str, list[int]] = {}
        for column in columns:
            if unit := self.layout.formats[column].unit:
                by_unit.setdefault("percent" if unit == "%" else unit, []).append(column)
        return [f"In {unit}: {self.layout.names(listed)}." for unit, listed in by_unit.items()]


def detect_layout(file: Location, kind: Kind, options: ReadOptions, look_at_end: bool = True) -> Reading:
    """Detect, from a sample of the file, whatever `options` leave open."""
    sample = take_sample(file, options)
    comments = _comments(options.comment)
    text = sample.text if options.comment == "none" else _without_preamble(sample.text)
    separator, separator_doubts = _separator(text, sample, kind, comments, options)
    comment_rows, rows, width = _first_rows(text, separator, comments, options.header_line)
    top = _top(rows, width, kind, text, options)
    titles = [row for row in rows[: top.start] if row is not top.header]
    body = rows[top.start :]
    require(body, "The file has a header but no rows of data.")

    regular = of_width(body, width)
    layout = Layout(
        sample.storage,
        separator,
        comments,
        first_line=body[0].line,
        header=_padded(top.header.cells, width) if top.header else None,
        numeric=headers.numeric_columns(regular, width),
        filled=[any(row.cells[column] for row in regular) for column in range(width)],
        formats=[NumberFormat()] * width,
    )
    if not top.header and options.header != "no" and not comments.is_certain:
        layout = layout._replace(header=_header_in_comment(comment_rows, layout, kind))
    reading = Reading(layout, titles, body, notes=[], doubts=[*sample.doubts, *separator_doubts, *top.doubts])

    if kind != "edges":
        tail = tail_of(file, sample.storage) if look_at_end and not sample.is_whole else ""
        reading = _with_formats(reading, text, tail, options)
        if kind not in EDGE_LISTS:
            reading = _with_totals(reading, sample, tail, options.totals)
            reading.doubts.extend(_one_column_doubts(reading, options))

    notes = [reading.layout.describe()]
    if titles:
        notes.append(f"Skipped as a title: line {', '.join(str(row.line + 1) for row in titles[:20])}.")
    return reading._replace(notes=notes + reading.notes)


def _padded(cells: list[str], width: int) -> list[str]:
    """Exactly `width` cells."""
    return (cells + [""] * width)[:width]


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
    candidates = [mark for mark in SEPARATORS.values() if mark != ARROW or kind in EDGE_LISTS]
    return separators.detect_separator(below_titles, comments, candidates)


def _first_rows(text: str, separator: str, comments: Comments, header_line: int) -> tuple[list[Row], list[Row], int]:
    """The comments at the start of the file, the other rows there, and the table's width."""
    all_rows = _enough_rows(text, separator, comments, header_line)
    header_index = header_line - 1  # rows count their lines from 0, so this is -1 if the header's is not given
    table_rows = separators.without_comments([row for row in all_rows if row.line >= header_index], comments)
    require(table_rows, _NO_DATA)
    width = separators.usual_width(table_rows)
    numeric = headers.numeric_columns(lower_half(of_width(table_rows, width)), width)

    comment_rows = []
    other_rows = []
    for row in all_rows:
        if row.line != header_index and comments.is_marked(row.text) and not comments.is_data(row.cells, numeric):
            comment_rows.append(row)
        else:
            other_rows.append(row)
    require(other_rows, _NO_DATA)
    return comment_rows, other_rows, width


def _enough_rows(text: str, separator: str, comments: Comments, header_line: int) -> list[Row]:
    """Rows from the start, until there is enough data to judge by. A wide table needs fewer."""
    rows = []
    data_rows = 0
    data_cells = 0
    for row in rows_in(text, separator, comments):
        rows.append(row)
        if row.line >= header_line and not comments.is_marked(row.text):
            data_rows += 1
            data_cells += len(row.cells)
        if data_rows >= ROWS_WEIGHED or (data_cells > CELLS_WEIGHED and data_rows >= 20):
            break
    return rows


def _top(rows: list[Row], width: int, kind: Kind, text: str, options: ReadOptions) -> headers.Top:
    first = headers.first_full_row(rows, width)
    if kind in EDGE_LISTS:
        first = edges.first_edge(rows, first)
    if top := headers.top_from_options(rows, first, options):
        return top
    if kind in EDGE_LISTS:
        return edges.detect_edge_header(rows, first, width, text)
    return headers.detect_header(rows, first, width, words_are_header=kind == "words")


def _header_in_comment(comment_rows: list[Row], layout: Layout, kind: Kind) -> list[str] | None:
    """A header in the comment just above the data, such as `#,people,shops`, or the `# x y` that NumPy writes."""
    above = next((row for row in comment_rows if row.line == layout.first_line - 1), None)
    if above is None or above.text.count('"') % 2 == 1:
        return None
    cells = above.cells
    mark_names_a_column = cells[0] == layout.comments.mark and layout.separator != BLANKS
    if not mark_names_a_column:
        cells = split_cells(above.text.lstrip().removeprefix(layout.comments.mark), layout.separator)
    if layout.width < 2 or len(cells) != layout.width:
        return None
    names_columns = edges.named_ends(cells) if kind in EDGE_LISTS else not any(map(looks_numeric, cells))
    return cells if names_columns else None


def _with_formats(reading: Reading, text: str, tail: str, options: ReadOptions) -> Reading:
    """The reading, with the format of each column's numbers."""
    layout = reading.layout
    rows = of_width([*reading.rows, *_later_rows_with_marks(reading, text, tail)], layout.width)
    columns = []
    for column in range(layout.width):
        if layout.numeric[column]:
            cells = [row.cells[column] for row in rows if looks_numeric(row.cells[column])]
            columns.append(NumberColumn(column, layout.name(column), cells))

    decimal = "point" if layout.storage.sheet and options.decimal == DETECT else options.decimal
    detected, doubts = detect_formats(columns, layout.separator, decimal)
    # A column of words may still be asked for as numbers. It takes the first numeric column's decimal mark.
    fallback = NumberFormat(detected[columns[0].position].decimal if columns else ".")
    formats = [detected.get(column, fallback) for column in range(layout.width)]
    return reading._replace(layout=layout._replace(formats=formats), doubts=reading.doubts + doubts)


def _later_rows_with_marks(reading: Reading, text: str, tail: str) -> Iterator[Row]:
    """The first rows may have only small whole numbers, so later ones with a point or a comma are evidence too."""
    layout = reading.layout
    # Where commas separate cells, a comma can be part of a number only within quotes.
    mark_in_number = re.compile(r'\.[0-9]|[0-9],[0-9]*"' if layout.separator == "," else r"[.,][0-9]")
    last_lines = tail.split("\n")[-20:]
    rest_of_sample = text.split("\n")[reading.rows[-1].line + 1 :]
    with_marks = filter(mark_in_number.search, [*last_lines, *rest_of_sample])
    lines = islice(with_marks, len(reading.rows))
    return rows_in("\n".join(lines), layout.separator, layout.comments)


def _with_totals(reading: Reading, sample: Sample, tail: str, option: str) -> Reading:
    """The reading, without the rows that sum others."""
    layout = reading.layout
    if option == "keep" or not any(layout.numeric):
        return reading
    rows = _rows_to_add_up(reading, sample, tail, option)
    if not rows:
        return reading

    left_out, doubts = totals.detect_totals(rows, layout, sample.is_whole, option)
    texts = frozenset(row.text for row in left_out)
    kept = [row for row in reading.rows if row.text not in texts]
    require(kept, "The file has no rows of data besides its totals.")
    labels = ", ".join(dict.fromkeys(repr(totals.label_of(row)) for row in left_out))
    notes = [f"Left out, as a total that sums other rows: {labels}."] if left_out else []
    return Reading(layout._replace(totals=texts), reading.titles, kept, notes, reading.doubts + doubts)


def _rows_to_add_up(reading: Reading, sample: Sample, tail: str, option: str) -> list[Row]:
    """The sample's data and the file's last row, or an empty list if there is no sign of a total."""
    layout = reading.layout
    if not sample.is_whole and not tail:  # the end of the file has not been seen
        return []
    last_lines = (tail or sample.text).split("\n")[-200:]
    last_rows = _data_rows("\n".join(last_lines), layout)
    if not last_rows:
        return []
    last = last_rows[-1]
    is_suspect = totals.may_have_totals(reading.rows, last, layout) or any(map(totals.is_labelled, reading.rows))
    if option == DETECT and not is_suspect:
        return []
    rows = [row for row in _data_rows(sample.text, layout) if row.line >= layout.first_line]
    if tail:
        rows.append(last._replace(line=len(sample.text)))  # its number is not known, but is past all of the sample's
    return rows


def _data_rows(text: str, layout: Layout) -> list[Row]:
    rows = of_width(rows_in(text, layout.separator, layout.comments), layout.width)
    return [row for row in rows if not layout.comments.is_marked(row.text)]


def _one_column_doubts(reading: Reading, options: ReadOptions) -> list[Doubt]:
    """`height` above `1,62` is either a title above two columns, or the header of one."""
    layout = reading.layout
    was_cut_in_two = options.separator == DETECT and layout.separator == "," and layout.width == 2
    if not was_cut_in_two or layout.header or not reading.titles:
        return []
    if not all(re.fullmatch(r"-?[0-9]+,[0-9]+", row.text) for row in reading.rows):
        return []
    text = f"{reading.rows[0].text} is read as two numbers, but could be one with a decimal comma."
    return [Doubt(text, [Remedy("Read it as one", {"separator": "semicolon", "decimal": "comma"})])]
