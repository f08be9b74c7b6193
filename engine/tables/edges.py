"""What is particular to edge lists. They may have no numbers, so the evidence is that a vertex's name comes again."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from engine.core.errors import InputError, Remedy, require
from engine.tables.cells import BLANKS
from engine.tables.headers import AS_DATA, Top, as_header, numeric_columns, shown, weigh_header
from engine.tables.layout import Layout, Row
from engine.tables.numbers import is_number
from engine.tables.options import Doubt

ROWS_SEARCHED = 10  # for a header that names the ends
_END = r"(?:node|vertex|page|user|id|name|url|[ _-])*"
_SOURCE = re.compile(rf"{_END}(?:source|src|from|start|origin|follower){_END}|(?:node|vertex|id|user)[ _]?[1a]")
_TARGET = re.compile(rf"{_END}(?:target|dst|dest|destination|to|end|followee){_END}|(?:node|vertex|id|user)[ _]?[2b]")
_ONE_PAIR = "Write one source and one target on each line."


def named_ends(cells: Sequence[str]) -> list[int] | None:
    sources = [index for index, cell in enumerate(cells) if _SOURCE.fullmatch(cell.lower())]
    targets = [index for index, cell in enumerate(cells) if _TARGET.fullmatch(cell.lower())]
    return [sources[0], targets[0]] if sources and targets else None


def usual_ends(layout: Layout) -> list[int]:
    """Source and target: as the header names them, or else the first two."""
    columns = [it for it in range(layout.width) if layout.filled[it] and (not layout.header or layout.header[it])]
    require(
        len(columns) > 1, f"An edge needs a source and a target, but line {layout.first_line + 1} has only one value."
    )
    return named_ends(layout.header or []) or columns[:2]


def _ends(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell][:2]


def _comes_again(row: Row, rows: Sequence[Row]) -> bool:
    return not set(_ends(row)).isdisjoint(name for other in rows if other is not row for name in _ends(other))


def first_edge(rows: list[Row], first: int) -> int:
    """A line that looks like a title is a faulty edge, if it starts with a vertex."""
    return next((index for index in range(first) if _comes_again(rows[index], rows[first:])), first)


def weigh_edge_header(rows: list[Row], first: int, width: int, text: str) -> Top:
    """`text` is the whole sample, in which a name may come again that the first rows lack."""
    for index, row in enumerate(rows[:ROWS_SEARCHED]):
        if len(row.cells) <= width and named_ends(row.cells) and not _comes_again(row, rows[index + 1 :]):
            return Top(index + 1, row)
    row, body = rows[first], [other for other in rows[first + 1 :] if len(other.cells) == width]
    if not body or _comes_again(row, rows[first:]) or all(map(is_number, _ends(row))):
        return Top(first, None)
    if any(numeric_columns(body, width)):
        return weigh_header(rows, first, width, words_are_header=False)
    shapes = {_shape(name) for other in body for name in _ends(other)}
    own_shapes = set(map(_shape, _ends(row)))
    if own_shapes == {"a"} and "a" not in shapes:
        return Top(first + 1, row, [Doubt(f"{shown(row)} is taken for the header, unlike any vertex.", [AS_DATA])])
    names = Counter(re.split(r"[\s,;|\"]+", text))
    if (own_shapes - {"a"}) & shapes or any(names[name] > 1 for name in _ends(row)):
        return Top(first, None)
    doubt = Doubt(f"{shown(row)} is read as an edge, but neither name comes again. Is it a header?", [as_header(row)])
    return Top(first, None, [doubt])


def _shape(name: str) -> str:
    """`user17` is `a9`, and words are `a`."""
    return re.sub(r"[0-9]+", "9", re.sub(r"[^\W0-9](?:[^\W0-9]| )*", "a", name))


def check_edge_list(layout: Layout, body: list[Row], titles: list[Row]) -> list[Doubt]:
    """Refuse what is plainly something else."""
    if layout.header:
        return []
    sources = [row.cells[0] for row in body]
    further = [cell for row in body for cell in row.cells[2:] if cell]
    vertices = {name for row in body for name in _ends(row)}
    is_even = len({len(row.cells) for row in body}) == 1
    further_are_vertices = 2 * sum(cell in vertices for cell in further) > len(further)
    lists_neighbours = further_are_vertices and len(set(sources)) == len(sources) > 1
    if (lists_neighbours and not is_even) or all(source.endswith(":") for source in sources):
        raise InputError(
            f"This looks like an adjacency list, with all of a vertex's targets on one line. {_ONE_PAIR}",
            remedies=[Remedy("Use only the first two columns", {"source": "#1", "target": "#2"})],
        )
    has_more_words = layout.separator == BLANKS and any(row.cells[2][:1].isalpha() for row in body if row.cells[2:])
    if len(titles) > len(body) or (has_more_words and (titles or not is_even) and not _comes_again(body[0], body)):
        raise InputError(f"This is not an edge list: its lines have different numbers of words. {_ONE_PAIR}")
    if layout.width > 2 and not any(character.isalnum() for row in body for character in "".join(row.cells[1:2])):
        raise InputError(f"{shown(body[0])} has a sign where its target should be. {_ONE_PAIR}")
    if lists_neighbours:
        return [Doubt(f"Only two columns are used, but the others name vertices too. {_ONE_PAIR}")]
    if has_more_words:
        return [Doubt("Only two words of each line are used. If names have spaces, put a comma between the two.")]
    return []


def spelling_doubts(rows: Sequence[Row], ends: Sequence[int]) -> list[Doubt]:
    """Names are compared exactly, which may not be what somebody who typed them meant."""
    spellings: dict[str, str] = {}
    for name in (row.cells[end] for row in rows for end in ends if end < len(row.cells)):
        earlier = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if earlier != name:
            return [Doubt(f"{earlier[:40]!r} and {name[:40]!r} are two vertices. If they are one, spell them alike.")]
    return []
