"""Pregel on a GraphFrame: rounds in which edges send messages, and vertices update their columns from them."""

from __future__ import annotations

from functools import reduce
from typing import TYPE_CHECKING, Self

from engine.core.errors import require
from engine.sql import functions as F
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame
from graphx.frames.columns import row_as_struct

if TYPE_CHECKING:
    from graphx.frames.graphframe import GraphFrame

__all__ = ["Pregel"]

_MESSAGE = "_pregel_msg"


def _column(given: Column | str) -> Column:
    return F.expr(given) if isinstance(given, str) else given


class Pregel:
    """`graph.pregel`. Say what the vertices hold, what is sent and how it is aggregated, and then call `run`."""

    def __init__(self, graph: GraphFrame) -> None:
        self._graph = graph
        self._most_rounds = 10
        self._stops_early = False
        self._initial: dict[str, Column] = {}
        self._updates: dict[str, Column] = {}
        self._sent: list[tuple[str, Column]] = []  # each message, with the end of the edge that it goes to
        self._aggregate: Column | None = None

    @staticmethod
    def src(colName: str) -> Column:
        """In a message: that column of the edge's source."""
        return F.col(f"src.{colName}")

    @staticmethod
    def dst(colName: str) -> Column:
        """In a message: that column of the edge's destination."""
        return F.col(f"dst.{colName}")

    @staticmethod
    def edge(colName: str) -> Column:
        """In a message: that column of the edge."""
        return F.col(f"edge.{colName}")

    @staticmethod
    def msg() -> Column:
        """In the aggregate, a message. In an update, the aggregate of the vertex's, which is NULL if it got none."""
        return F.col(_MESSAGE)

    def setMaxIter(self, value: int) -> Self:
        """Set the number of rounds, which is 10 at first."""
        self._most_rounds = value
        return self

    def setEarlyStopping(self, value: bool) -> Self:
        """Say whether to stop once a round sends no message."""
        self._stops_early = value
        return self

    def setCheckpointInterval(self, value: int) -> Self:
        """This has no effect, since every round's lineage is cut, and no checkpoint directory is needed."""
        return self

    def withVertexColumn(self, colName: str, initialExpr: Column | str, updateAfterAggMsgsExpr: Column | str) -> Self:
        """Give the vertices a column, with its first value and how each round changes it."""
        self._initial[colName] = _column(initialExpr)
        self._updates[colName] = _column(updateAfterAggMsgsExpr)
        return self

    def sendMsgToSrc(self, msgExpr: Column | str) -> Self:
        """Have each edge send this to its source, unless it is NULL."""
        self._sent.append(("src", _column(msgExpr)))
        return self

    def sendMsgToDst(self, msgExpr: Column | str) -> Self:
        """Have each edge send this to its destination, unless it is NULL."""
        self._sent.append(("dst", _column(msgExpr)))
        return self

    def aggMsgs(self, aggExpr: Column | str) -> Self:
        """Say how a vertex's messages become one, such as `F.sum(Pregel.msg())`."""
        self._aggregate = _column(aggExpr)
        return self

    def run(self) -> DataFrame:
        """Run the rounds, and return the vertices with their new columns."""
        require(self._initial and self._sent, "Pregel needs withVertexColumn, and sendMsgToSrc or sendMsgToDst.")
        require(self._aggregate is not None, "Pregel needs aggMsgs.")
        vertices = self._graph.vertices.withColumns(self._initial).localCheckpoint()
        edges = self._graph.edges.select(row_as_struct(self._graph.edges).alias("edge")).localCheckpoint()
        for _ in range(self._most_rounds):
            messages = self._messages(vertices, edges)
            if self._stops_early:
                messages = messages.localCheckpoint()
                if messages.isEmpty():
                    break
            updated = [self._updates.get(name, vertices[name]).alias(name) for name in vertices.columns]
            vertices = vertices.join(messages, "id", "left").select(updated).localCheckpoint()
        return vertices

    def _messages(self, vertices: DataFrame, edges: DataFrame) -> DataFrame:
        assert self._aggregate is not None
        triplets = edges
        for end in ("src", "dst"):
            ends = vertices.select(row_as_struct(vertices).alias(end))
            triplets = triplets.join(ends, F.col(f"edge.{end}") == F.col(f"{end}.id"))
        sent = [triplets.select(F.col(f"{end}.id").alias("id"), value.alias(_MESSAGE)) for end, value in self._sent]
        messages = reduce(DataFrame.union, sent).where(self.msg().isNotNull())
        return messages.groupBy("id").agg(self._aggregate.alias(_MESSAGE))
