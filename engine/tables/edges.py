"""Detecting an edge list's header, and files that are not edge lists.

An edge list may have no numbers. So the evidence that a row is data is that its names are in other rows too.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from engine.core.errors import InputError, Remedy, require
from engine.tables.cells import BLANKS
from engine.tables.headers import AS_DATA, Top, as_header, describe_row, detect_header, numeric_columns
from engine.tables.layout import Layout, Row, of_width
from engine.tables.numbers import is_number
from engine.tables.options import Doubt

ROWS_SEARCHED = 10  # for a header that names the ends
_FILLER = r"(?:node|vertex|page|user|id|name|url|[ _-])*"  # around the word that matters, as in `from_node_id`
_NUMBERED = r"(?:node|vertex|id|user)[ _]?"  # as in `node1` and `user_b`
_SOURCE = re.compile(rf"{_FILLER}(?:source|src|from|start|origin|follower){_FILLER}|{_NUMBERED}[1a]")
_TARGET = re.compile(rf"{_FILLER}(?:target|dst|dest|destination|to|end|followee){_FILLER}|{_NUMBERED}[2b]")
_WORDS = "a"  # the shape of a name that has only words
_ONE_PAIR = "Write one source and one target on each line."


def named_ends(cells: Sequence[str]) -> list[int] | None:
    """The columns of the source and the target, if these cells are a header that names both."""
    sources = [index for index, cell in enumerate(cells) if _SOURCE.fullmatch(cell.lower())]
    targets = [index for index, cell in enumerate(cells) if _TARGET.fullmatch(cell.lower())]
    return [sources[0], targets[0]] if sources and targets else None


def usual_ends(layout: Layout) -> list[int]:
    """The columns of the source and the target: as the header names them, or else the first two."""
    columns = [column for column in range(layout.width) if layout.filled[column]]
    if layout.header:
        columns = [column for column in columns if layout.header[column]]
    require(
        len(columns) > 1, f"An edge needs a source and a target, but line {layout.first_line + 1} has only one value."
    )
    return named_ends(layout.header or []) or columns[:2]


def _ends(row: Row) -> list[str]:
    """The names of the row's two vertices, if it is an edge."""
    return row.filled_cells[:2]


def _vertices(rows: Iterable[Row]) -> set[str]:
    return {name for row in rows for name in _ends(row)}


def _shares_a_vertex(row: Row, rows: Sequence[Row]) -> bool:
    others = (other for other in rows if other is not row)
    return not _vertices(others).isdisjoint(_ends(row))


def first_edge(rows: list[Row], first: int) -> int:
    """Correct `first`, the index of the first row below the titles. A title that starts with a vertex is a bad edge."""
    vertices = _vertices(rows[first:])
    for index in range(first):
        if not vertices.isdisjoint(_ends(rows[index])):
            return index
    return first


def detect_edge_header(rows: list[Row], first: int, width: int, text: str) -> Top:
    """Decide whether there is a header. `text` is the whole sample, which has more names than `rows` do."""
    for index, row in enumerate(rows[:ROWS_SEARCHED]):
        if len(row.cells) <= width and named_ends(row.cells) and not _shares_a_vertex(row, rows[index + 1 :]):
            return Top(index + 1, row)

    row = rows[first]
    body = of_width(rows[first + 1 :], width)
    if not body or _shares_a_vertex(row, rows[first:]) or all(map(is_number, _ends(row))):
        return Top(first, None)
    if any(numeric_columns(body, width)):
        return detect_header(rows, first, width, words_are_header=False)

    vertex_shapes = {_shape(name) for name in _vertices(body)}
    own_shapes = {_shape(name) for name in _ends(row)}
    if own_shapes == {_WORDS} and _WORDS not in vertex_shapes:
        doubt = Doubt(f"{describe_row(row)} is taken for the header, unlike any vertex.", [AS_DATA])
        return Top(first + 1, row, [doubt])

    is_shaped_like_a_vertex = any(shape != _WORDS and shape in vertex_shapes for shape in own_shapes)
    occurrences = Counter(re.split(r"[\s,;|\"]+", text))
    if is_shaped_like_a_vertex or any(occurrences[name] > 1 for name in _ends(row)):
        return Top(first, None)
    question = f"{describe_row(row)} is read as an edge, but neither name comes again. Is it a header?"
    return Top(first, None, [Doubt(question, [as_header(row)])])


def _shape(name: str) -> str:
    """The name with `a` for each run of words, and `9` for each run of digits. So `user17` has the shape `a9`."""
    without_words = re.sub(r"[^\W0-9](?:[^\W0-9]| )*", _WORDS, name)
    return re.sub(r"[0-9]+", "9", without_words)


def check_edge_list(layout: Layout, body: list[Row], titles: list[Row]) -> list[Doubt]:
    """Refuse a file that is plainly not an edge list, and return doubts about one that may not be."""
    if layout.header:
        return []
    widths_differ = len({len(row.cells) for row in body}) != 1
    lists_neighbours = _lists_neighbours(body)
    if (lists_neighbours and widths_differ) or all(row.cells[0].endswith(":") for row in body):
        raise InputError(
            f"This looks like an adjacency list, with all of a vertex's targets on one line. {_ONE_PAIR}",
            remedies=[Remedy("Use only the first two columns", {"source": "#1", "target": "#2"})],
        )

    third_cells = [row.cells[2] for row in body if len(row.cells) > 2]
    has_more_words = layout.separator == BLANKS and any(cell[:1].isalpha() for cell in third_cells)
    is_prose = has_more_words and (titles or widths_differ) and not _shares_a_vertex(body[0], body)
    if is_prose or len(titles) > len(body):
        raise InputError(f"This is not an edge list: its lines have different numbers of words. {_ONE_PAIR}")

    second_column = "".join(row.cells[1] for row in body if len(row.cells) > 1)
    if layout.width > 2 and not any(character.isalnum() for character in second_column):
        raise InputError(f"{describe_row(body[0])} has a sign where its target should be. {_ONE_PAIR}")

    if lists_neighbours:
        return [Doubt(f"Only two columns are used, but the others name vertices too. {_ONE_PAIR}")]
    if has_more_words:
        return [Doubt("Only two words of each line are used. If names have spaces, put a comma between the two.")]
    return []


def _lists_neighbours(body: list[Row]) -> bool:
    """Whether each source has one line, and most of the cells after the first two name vertices as well."""
    sources = {row.cells[0] for row in body}
    if len(body) < 2 or len(sources) < len(body):
        return False
    vertices = _vertices(body)
    further_cells = [cell for row in body for cell in row.cells[2:] if cell]
    further_vertices = [cell for cell in further_cells if cell in vertices]
    return 2 * len(further_vertices) > len(further_cells)


def spelling_doubts(rows: Sequence[Row], ends: Sequence[int]) -> list[Doubt]:
    """Look for names that differ only as `Ayr` and `ayr.` do. They are two vertices, which may not have been meant."""
    first_spellings: dict[str, str] = {}
    names = (row.cells[end] for row in rows for end in ends if end < len(row.cells))
    for name in names:
        normal_form = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        earlier = first_spellings.setdefault(normal_form, name)
        if earlier != name:
            return [Doubt(f"{earlier[:40]!r} and {name[:40]!r} are two vertices. If they are one, spell them alike.")]
    return []
