"""Finding a pattern such as `(a)-[e]->(b); (b)-[]->(c); !(c)-[]->(a)`, with a join for each of its edges."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.sql import functions as F
from engine.sql.dataframe import DataFrame
from graphx.frames.columns import row_as_struct
from graphx.frames.motif_patterns import Choice, Term, distinct_names, parse, vertex_names

if TYPE_CHECKING:
    from graphx.frames.graphframe import GraphFrame


def find(graph: GraphFrame, pattern: str) -> DataFrame:
    """A row for each match of a pattern, with a struct column for each name in it.

    A pattern is terms with semicolons between them: `(a)-[e]->(b)` is an edge, `(a)` a vertex, and `!(a)-[]->(b)` an
    edge that must not exist. Names may be left out. Two names may stand for the same vertex.

    `(a)-[e]-(b)` is an edge either way, `(a)<-[e]->(b)` one each way, and `(a)-[e*1..3]->(b)` a path of up to three.
    """
    first, *others = [_labelled(_matches(graph, way.terms), way.choices) for way in parse(pattern)]
    for matches in others:
        first = first.unionByName(matches, allowMissingColumns=True)
    return first


def _labelled(matches: DataFrame, choices: list[Choice]) -> DataFrame:
    """With columns that say how the pattern was read, if it left that open."""
    if not choices:
        return matches
    if hops := [choice.hops for choice in choices if choice.hops]:
        matches = matches.withColumn("_hop", F.lit(sum(hops)))
    matches = matches.withColumn("_pattern", F.lit("; ".join(choice.pattern for choice in choices)))
    return matches.withColumn("_direction", F.lit("; ".join(choice.direction for choice in choices)))


def _matches(graph: GraphFrame, terms: list[Term]) -> DataFrame:
    # The matches so far have a column `id:NAME` for each named vertex, and joins go by those columns.
    matches = _join_edges(graph, [term for term in terms if term.edge is not None and not term.is_negated])
    for name in vertex_names(terms):
        vertices = graph.vertices.select(F.col("id").alias(f"id:{name}"), row_as_struct(graph.vertices).alias(name))
        matches = _join(matches, vertices)
    assert matches is not None  # every term names something

    negated = [term for term in terms if term.is_negated]
    for term in negated:
        forbidden = _edges_matching(graph, term)
        matches = matches.join(forbidden, _shared_columns(matches, forbidden), "anti")
    names = distinct_names(name for term in terms for name in (term.source, term.edge, term.target))
    result = matches.select(*names)
    return result.distinct() if negated else result  # GraphFrames subtracts, which leaves no repeats


def _join_edges(graph: GraphFrame, terms: list[Term]) -> DataFrame | None:
    """Join the terms' edges. One that shares a vertex with the matches so far goes first, to avoid cross joins."""
    matches = None
    waiting = [_edges_matching(graph, term) for term in terms]
    while waiting:
        chosen = 0
        if matches is not None:
            connected = [place for place, edges in enumerate(waiting) if _shared_columns(matches, edges)]
            chosen = min(connected, default=0)
        matches = _join(matches, waiting.pop(chosen))
    return matches


def _edges_matching(graph: GraphFrame, term: Term) -> DataFrame:
    edges = graph.edges
    is_loop = term.source != "" and term.source == term.target
    if is_loop:
        edges = edges.where(F.col("src") == F.col("dst"))
    columns = []
    if term.source and not is_loop:
        columns.append(F.col("src").alias(f"id:{term.source}"))
    if term.target:
        columns.append(F.col("dst").alias(f"id:{term.target}"))
    if term.edge:
        columns.append(row_as_struct(edges).alias(term.edge))
    return edges.select(*columns)


def _shared_columns(left: DataFrame, right: DataFrame) -> list[str]:
    return [name for name in right.columns if name in left.columns]


def _join(left: DataFrame | None, right: DataFrame) -> DataFrame:
    if left is None:
        return right
    keys = _shared_columns(left, right)
    return left.join(right, keys) if keys else left.crossJoin(right)
