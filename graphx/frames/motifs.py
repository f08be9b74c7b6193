"""Finding a pattern such as `(a)-[e]->(b); (b)-[]->(c); !(c)-[]->(a)`, with a join for each of its edges."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from engine.core.errors import InputError, require
from engine.sql import functions as F
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame

if TYPE_CHECKING:
    from graphx.frames.graphframe import GraphFrame

MOST_TERMS = 50
_TERM = re.compile(r"(!?)\((\w*)\)(?:(<?)-\[(\w*)\]-(>?)\((\w*)\))?")


class Term(NamedTuple):
    """A name is empty for what is anonymous. A lone vertex has no edge."""

    is_negated: bool
    source: str
    edge: str | None
    target: str


def named(name: str) -> Column:
    return F.col(f"`{name.replace('`', '``')}`")


def whole_row(frame: DataFrame) -> Column:
    return F.struct(*map(named, frame.columns))


def _parsed(text: str) -> Term:
    if not (found := _TERM.fullmatch("".join(text.split()))):
        raise InputError(
            f"{text.strip()!r:.80} is not (a), (a)-[e]->(b) or !(a)-[]->(b). Put a semicolon between terms."
        )
    negation, left, backwards, edge, forwards, right = found.groups(default="")
    if found[4] is None:
        require(left and not negation, f"A vertex on its own must have a name, and cannot be negated: {text.strip()}")
        return Term(False, left, None, "")
    if bool(backwards) == bool(forwards):
        raise NotImplementedError(
            f"An edge with no one direction is not supported: {text.strip()}. Search g.as_undirected()."
        )
    require(not (negation and edge), f"A negated edge cannot have a name: {text.strip()}")
    require(left or edge or right, f"Something in each term must have a name: {text.strip()}")
    return Term(bool(negation), right, edge, left) if backwards else Term(bool(negation), left, edge, right)


def find(graph: GraphFrame, pattern: str) -> DataFrame:
    """A row for each match, with a struct for each name. Two names may stand for one vertex."""
    texts = list(filter(str.strip, pattern.split(";")))
    require(0 < len(texts) <= MOST_TERMS, f"A pattern has from 1 to {MOST_TERMS} terms.")
    terms = list(map(_parsed, texts))
    edges = [term.edge for term in terms if term.edge]
    vertices = list(dict.fromkeys(name for term in terms for name in (term.source, term.target) if name))
    require(
        len({name.lower() for name in edges + vertices}) == len(edges + vertices),
        "An edge's name is used twice, or two names differ only in case.",
    )

    found = None  # it has a column `id:NAME` for each vertex so far
    waiting = [term for term in terms if term.edge is not None and not term.is_negated]
    while waiting:
        connected = (term for term in waiting if found and _shared(found, _matches(graph, term)))
        waiting.remove(term := next(connected, waiting[0]))
        found = _joined(found, _matches(graph, term))
    for name in vertices:
        found = _joined(
            found, graph.vertices.select(F.col("id").alias(f"id:{name}"), whole_row(graph.vertices).alias(name))
        )
    assert found
    for term in (negated := [term for term in terms if term.is_negated]):
        found = found.join(matches := _matches(graph, term), _shared(found, matches), "anti")
    result = found.select(*dict.fromkeys(name for term in terms for name in term[1:] if name))
    return result.distinct() if negated else result  # GraphFrames subtracts, which leaves no repeats


def _matches(graph: GraphFrame, term: Term) -> DataFrame:
    edges = graph.edges.where(F.col("src") == F.col("dst")) if term.source == term.target != "" else graph.edges
    ends = {name: end for name, end in ((term.source, "src"), (term.target, "dst")) if name}
    return edges.select(
        *(F.col(end).alias(f"id:{name}") for name, end in ends.items()),
        *([whole_row(edges).alias(term.edge)] if term.edge else []),
    )


def _shared(ours: DataFrame, theirs: DataFrame) -> list[str]:
    return [name for name in theirs.columns if name in ours.columns]


def _joined(ours: DataFrame | None, theirs: DataFrame) -> DataFrame:
    if ours is None:
        return theirs
    return ours.join(theirs, keys) if (keys := _shared(ours, theirs)) else ours.crossJoin(theirs)
