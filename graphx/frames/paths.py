"""Breadth-first search. Only vertices are followed outwards; the paths are then put together backwards."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.core.errors import require
from engine.sql import functions as F
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame
from graphx.frames.motifs import whole_row

if TYPE_CHECKING:
    from graphx.frames.graphframe import GraphFrame


def bfs(
    graph: GraphFrame,
    fromExpr: str | Column,
    toExpr: str | Column,
    edgeFilter: str | Column | None = None,
    maxPathLength: int = 10,
) -> DataFrame:
    """Every shortest path from the one kind of vertex to the other, as `from, e0, v1, e1, …, to`.

    If there is none, it gives no rows, with the vertices' columns.
    """
    require(maxPathLength >= 0, f"maxPathLength must not be negative, but is {maxPathLength}.")
    vertices, edges = graph.vertices, graph.edges if edgeFilter is None else graph.edges.where(edgeFilter)
    goals, ends = vertices.where(toExpr).select("id"), edges.select(F.col("src").alias("id"), "dst")
    levels = [seen := vertices.where(fromExpr).select("id").distinct().localCheckpoint()]
    while (reached := levels[-1].join(goals, "id", "semi")).isEmpty():
        if len(levels) > maxPathLength or levels[-1].isEmpty():
            return vertices.limit(0)
        onward = ends.join(levels[-1], "id", "semi").select(F.col("dst").alias("id")).distinct()
        levels.append(onward.join(seen, "id", "anti").join(vertices, "id", "semi").localCheckpoint())
        seen = seen.union(levels[-1])

    def described(ids: DataFrame, name: str) -> DataFrame:
        return ids.join(vertices.select("id", whole_row(vertices).alias(name)), "id")

    paths, names = described(reached, "to"), ["to"]
    for step in reversed(range(len(levels) - 1)):
        hops = edges.select(F.col("src").alias("id"), F.col("dst").alias("next"), whole_row(edges).alias(f"e{step}"))
        paths = paths.withColumnRenamed("id", "next").join(hops.join(levels[step], "id", "semi"), "next").drop("next")
        names = [f"v{step}" if step else "from", f"e{step}", *names]
        paths = described(paths, names[0])
    return paths.select(names) if len(levels) > 1 else paths.select(F.col("to").alias("from"), "to")
