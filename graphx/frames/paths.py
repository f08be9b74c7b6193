"""Breadth-first search. It goes forwards with only the vertices' ids, and then builds the paths backwards."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.core.errors import require
from engine.sql import functions as F
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame
from graphx.frames.columns import row_as_struct

if TYPE_CHECKING:
    from graphx.frames.graphframe import GraphFrame


def bfs(
    graph: GraphFrame,
    fromExpr: str | Column,
    toExpr: str | Column,
    edgeFilter: str | Column | None = None,
    maxPathLength: int = 10,
) -> DataFrame:
    """Every shortest path from a vertex that meets `fromExpr` to one that meets `toExpr`.

    A row has the structs `from, e0, v1, e1, …, to`. If there is no path of at most `maxPathLength` edges that meet
    `edgeFilter`, the result has no rows, and the vertices' columns.
    """
    require(maxPathLength >= 0, f"maxPathLength must not be negative, but is {maxPathLength}.")
    vertices = graph.vertices
    edges = graph.edges if edgeFilter is None else graph.edges.where(edgeFilter)
    goals = vertices.where(toExpr).select("id")
    successors = edges.select(F.col("src").alias("id"), "dst")

    frontier = vertices.where(fromExpr).select("id").distinct().localCheckpoint()
    levels = [frontier]  # level i has the ids that are first reached after i edges
    visited = frontier
    while True:
        reached_goals = frontier.join(goals, "id", "semi")
        if not reached_goals.isEmpty():
            return _paths_to(reached_goals, levels, vertices, edges)
        if len(levels) > maxPathLength or frontier.isEmpty():
            return vertices.limit(0)
        neighbours = successors.join(frontier, "id", "semi").select(F.col("dst").alias("id")).distinct()
        frontier = neighbours.join(visited, "id", "anti").join(vertices, "id", "semi").localCheckpoint()
        levels.append(frontier)
        visited = visited.union(frontier)


def _paths_to(goals: DataFrame, levels: list[DataFrame], vertices: DataFrame, edges: DataFrame) -> DataFrame:
    """Extend paths backwards from goals in the last level, by an edge from each earlier level in turn."""

    def with_vertex(paths: DataFrame, name: str) -> DataFrame:
        return paths.join(vertices.select("id", row_as_struct(vertices).alias(name)), "id")

    paths = with_vertex(goals, "to")  # the column `id` has the vertex at which each path starts so far
    if len(levels) == 1:
        return paths.select(F.col("to").alias("from"), "to")
    columns = ["to"]
    for level in reversed(range(len(levels) - 1)):
        edge_name = f"e{level}"
        vertex_name = f"v{level}" if level else "from"
        steps = edges.select(
            F.col("src").alias("id"), F.col("dst").alias("next"), row_as_struct(edges).alias(edge_name)
        )
        steps_from_level = steps.join(levels[level], "id", "semi")
        extended = paths.withColumnRenamed("id", "next").join(steps_from_level, "next").drop("next")
        paths = with_vertex(extended, vertex_name)
        columns = [vertex_name, edge_name, *columns]
    return paths.select(columns)
