"""The GraphFrame that programs see. Its searches and algorithms are defined in the modules beside this one."""

from __future__ import annotations

from typing import Self

from engine.core.errors import require
from engine.core.unsupported import unsupported
from engine.sql import functions as F
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame
from engine.storage.level import StorageLevel
from graphx.frames import analytics, motifs, paths
from graphx.frames.columns import quoted
from graphx.frames.pregel import Pregel

__all__ = ["GraphFrame"]

Expressions = Column | str | list[Column | str]


class GraphFrame:
    """A graph as two DataFrames: the vertices `v`, with a column `id`, and the edges `e`, with `src` and `dst`.

    Their other columns are attributes.

    >>> towns = spark.createDataFrame([(1, "Ayr"), (2, "Perth")], ["id", "name"])
    >>> roads = spark.createDataFrame([(1, 2, "A9")], ["src", "dst", "road"])
    >>> GraphFrame(towns, roads).find("(a)-[e]->(b)").select("e.road", "b.name").collect()
    [Row(road='A9', name='Perth')]
    """

    driver_only = True
    ID = "id"
    SRC = "src"
    DST = "dst"
    EDGE = "edge"

    def __init__(self, v: DataFrame, e: DataFrame) -> None:
        _require_columns(v, "vertices", ["id"])
        _require_columns(e, "edges", ["src", "dst"])
        self.vertices = v
        self.nodes = v  # another name for them
        self.edges = e

    def __repr__(self) -> str:
        return f"GraphFrame(v:{_brief_schema(self.vertices, ['id'])}, e:{_brief_schema(self.edges, ['src', 'dst'])})"

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER) -> Self:
        """Cache the vertices and the edges, at that level."""
        self.vertices.persist(storageLevel)
        self.edges.persist(storageLevel)
        return self

    def cache(self) -> Self:
        """Cache the vertices and the edges, in memory and on disk."""
        return self.persist()

    def unpersist(self, blocking: bool = False) -> Self:
        """Free the cached vertices and edges."""
        self.vertices.unpersist()
        self.edges.unpersist()
        return self

    def _degrees(self, end: Column, name: str) -> DataFrame:
        return self.edges.select(end.alias("id")).groupBy("id").agg(F.count("*").cast("int").alias(name))

    @property
    def degrees(self) -> DataFrame:
        """The columns `id` and `degree`, which counts edges in and out, for the vertices that have any."""
        return self._degrees(F.explode(F.array("src", "dst")), "degree")

    @property
    def inDegrees(self) -> DataFrame:
        """The columns `id` and `inDegree`, for the vertices that have any in-edge."""
        return self._degrees(F.col("dst"), "inDegree")

    @property
    def outDegrees(self) -> DataFrame:
        """The columns `id` and `outDegree`, for the vertices that have any out-edge."""
        return self._degrees(F.col("src"), "outDegree")

    @property
    def triplets(self) -> DataFrame:
        """A row for each edge, with the structs `src`, `edge` and `dst`."""
        return self.find("(src)-[edge]->(dst)")

    def filterVertices(self, condition: str | Column) -> GraphFrame:
        """The graph of the vertices that meet the condition, and the edges between them."""
        vertices = self.vertices.where(condition)
        edges = self.edges
        for end in ("src", "dst"):
            kept_ids = vertices.select(F.col("id").alias(end))
            edges = edges.join(kept_ids, end, "semi").select(*quoted(self.edges.columns))
        return GraphFrame(vertices, edges)

    def filterEdges(self, condition: str | Column) -> GraphFrame:
        """The graph of all the vertices, and the edges that meet the condition."""
        return GraphFrame(self.vertices, self.edges.where(condition))

    def dropIsolatedVertices(self) -> GraphFrame:
        """The graph without the vertices that have no edge."""
        joined = self.vertices.join(self.degrees.select("id"), "id", "semi")
        return GraphFrame(joined.select(*quoted(self.vertices.columns)), self.edges)

    def as_reversed(self) -> GraphFrame:
        """The graph with every edge turned round."""
        return GraphFrame(self.vertices, self.edges.withColumns({"src": F.col("dst"), "dst": F.col("src")}))

    def as_undirected(self) -> GraphFrame:
        """The graph with every edge both ways."""
        return GraphFrame(self.vertices, self.edges.union(self.as_reversed().edges))

    def aggregateMessages(
        self, aggCol: Expressions, sendToSrc: Expressions | None = None, sendToDst: Expressions | None = None
    ) -> DataFrame:
        """Have each edge send messages to its ends, and aggregate those of each vertex that gets any.

        A message is an expression of the structs `src`, `edge` and `dst`. `aggCol` aggregates the column `MSG`.
        """
        to_source = _as_columns(sendToSrc)
        to_target = _as_columns(sendToDst)
        is_valid = (to_source or to_target) and len(to_source) <= 1 and len(to_target) <= 1
        require(is_valid, "Give one expression as sendToSrc, sendToDst or each.")
        sent = []
        for end, expressions in (("src", to_source), ("dst", to_target)):
            if expressions:
                sent.append(self.triplets.select(F.col(f"{end}.id").alias("id"), expressions[0].alias("MSG")))
        messages = sent[0] if len(sent) == 1 else sent[0].union(sent[1])
        return messages.groupBy("id").agg(*_as_columns(aggCol))

    @property
    def pregel(self) -> Pregel:
        """A new builder of an algorithm in which vertices send messages along edges, round after round."""
        return Pregel(self)

    find = motifs.find
    bfs = paths.bfs

    connectedComponents = analytics.connectedComponents
    labelPropagation = analytics.labelPropagation
    pageRank = analytics.pageRank
    parallelPersonalizedPageRank = analytics.parallelPersonalizedPageRank
    shortestPaths = analytics.shortestPaths
    stronglyConnectedComponents = analytics.stronglyConnectedComponents
    svdPlusPlus = analytics.svdPlusPlus
    triangleCount = analytics.triangleCount

    all_paths = detectingCycles = k_core = powerIterationClustering = unsupported("This method of GraphFrame")


def _require_columns(frame: DataFrame, role: str, names: list[str]) -> None:
    if not isinstance(frame, DataFrame):
        raise TypeError(f"The {role} must be a DataFrame, not a {type(frame).__name__}.")
    for name in names:
        require(name in frame.columns, f"The {role} need a column `{name}`, but have {', '.join(frame.columns)}.")


def _as_columns(given: Expressions | None) -> list[Column]:
    if given is None:
        return []
    expressions = given if isinstance(given, list) else [given]
    return [F.expr(expression) if isinstance(expression, str) else expression for expression in expressions]


def _brief_schema(frame: DataFrame, keys: list[str]) -> str:
    """The first two fields, starting with the keys, and how many more there are."""
    types = dict(frame.dtypes)
    names = keys + [name for name in types if name not in keys]
    text = ", ".join(f"{name}: {types[name]}" for name in names[:2])
    more = len(names) - 2
    if more == 1:
        text += " ... 1 more field"
    elif more > 1:
        text += f" ... {more} more fields"
    return f"[{text}]"
