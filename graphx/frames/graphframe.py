"""The GraphFrame that programs see: a thin face, with its searches and algorithms in the modules beside it."""

from __future__ import annotations

from typing import Any, Self

from engine.core.errors import require
from engine.core.unsupported import unsupported
from engine.sql import functions as F
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame
from engine.storage.level import StorageLevel
from graphx.frames import analytics, motifs, paths

__all__ = ["GraphFrame"]


class GraphFrame:
    """`vertices` has a column `id`, and `edges` has `src` and `dst`. Other columns are their attributes."""

    driver_only = True
    ID, SRC, DST, EDGE = "id", "src", "dst", "edge"

    def __init__(self, v: DataFrame, e: DataFrame) -> None:
        for kind, frame, names in (("vertices", v, ["id"]), ("edges", e, ["src", "dst"])):
            if not isinstance(frame, DataFrame):
                raise TypeError(f"The {kind} must be a DataFrame, not a {type(frame).__name__}.")
            for name in names:
                require(
                    name in frame.columns, f"The {kind} need a column `{name}`, but have {', '.join(frame.columns)}."
                )
        self.vertices, self.nodes, self.edges = v, v, e

    def __repr__(self) -> str:
        return f"GraphFrame(v:{_in_short(self.vertices, ['id'])}, e:{_in_short(self.edges, ['src', 'dst'])})"

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER) -> Self:
        self.vertices.persist(storageLevel)
        self.edges.persist(storageLevel)
        return self

    def cache(self) -> Self:
        return self.persist()

    def unpersist(self, blocking: bool = False) -> Self:
        self.vertices.unpersist()
        self.edges.unpersist()
        return self

    def _degrees(self, end: Any, name: str) -> DataFrame:
        return self.edges.select(end.alias("id")).groupBy("id").agg(F.count("*").cast("int").alias(name))

    @property
    def degrees(self) -> DataFrame:
        """As with the other degrees, a vertex with none is left out."""
        return self._degrees(F.explode(F.array("src", "dst")), "degree")

    @property
    def inDegrees(self) -> DataFrame:
        return self._degrees(F.col("dst"), "inDegree")

    @property
    def outDegrees(self) -> DataFrame:
        return self._degrees(F.col("src"), "outDegree")

    @property
    def triplets(self) -> DataFrame:
        return self.find("(src)-[edge]->(dst)")

    def filterVertices(self, condition: str | Column) -> GraphFrame:
        """The edges of those that go, go too."""
        kept, edges = self.vertices.where(condition), self.edges
        for end in ("src", "dst"):
            edges = edges.join(kept.select(F.col("id").alias(end)), end, "semi").select(
                *map(motifs.named, self.edges.columns)
            )
        return GraphFrame(kept, edges)

    def filterEdges(self, condition: str | Column) -> GraphFrame:
        return GraphFrame(self.vertices, self.edges.where(condition))

    def dropIsolatedVertices(self) -> GraphFrame:
        joined = self.vertices.join(self.degrees.select("id"), "id", "semi")
        return GraphFrame(joined.select(*map(motifs.named, self.vertices.columns)), self.edges)

    def as_reversed(self) -> GraphFrame:
        return GraphFrame(self.vertices, self.edges.withColumns({"src": F.col("dst"), "dst": F.col("src")}))

    def as_undirected(self) -> GraphFrame:
        """Every edge both ways."""
        return GraphFrame(self.vertices, self.edges.union(self.as_reversed().edges))

    def aggregateMessages(self, aggCol: Any, sendToSrc: Any = None, sendToDst: Any = None) -> DataFrame:
        """Each edge sends its ends an expression of `src`, `edge` and `dst`. `aggCol` totals them, as `MSG`."""
        sent = [(end, it) for end, given in (("src", sendToSrc), ("dst", sendToDst)) for it in _columns(given)]
        require(
            len(sent) in (1, 2) and len(dict(sent)) == len(sent), "Give one expression as sendToSrc, sendToDst or each."
        )
        first, *others = (self.triplets.select(F.col(f"{end}.id").alias("id"), it.alias("MSG")) for end, it in sent)
        return (first.union(*others) if others else first).groupBy("id").agg(*_columns(aggCol))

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

    pregel = property(unsupported("Pregel on a GraphFrame"))
    all_paths = detectingCycles = k_core = powerIterationClustering = unsupported("This method of GraphFrame")


def _columns(given: Any) -> list[Column]:
    listed = given if isinstance(given, list) else [] if given is None else [given]
    return [F.expr(it) if isinstance(it, str) else it for it in listed]


def _in_short(frame: DataFrame, first: list[str]) -> str:
    kinds = dict(frame.dtypes)
    fields = [f"{name}: {kinds[name]}" for name in dict.fromkeys([*first, *kinds])]
    more = len(fields) - 2
    return f"[{', '.join(fields[:2])}{f' ... {more} more field' + 's' * (more > 1) if more > 0 else ''}]"
