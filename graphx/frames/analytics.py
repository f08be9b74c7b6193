"""The methods of GraphFrame that run one of graphx's algorithms, and add its answer to the vertices.

The arguments that choose among GraphFrames' own ways to the same answer are taken as `tuning`, and have no effect.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.api.rdd.rdd import RDD
from engine.api.rdd.reshaping import one_after_another
from engine.core.errors import require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.errors import not_supported
from graphx.arrays import adjacency, numbering
from graphx.frames.motifs import named
from graphx.graph import Graph
from graphx.svd import SVDPlusPlus

if TYPE_CHECKING:
    from graphx.frames.graphframe import GraphFrame

_TUNING = {"algorithm", "broadcastThreshold", "checkpointInterval", "checkpoint_interval", "lg_nom_entries"}
_TUNING |= {"storage_level", "use_local_checkpoints"}


def _id_type(frame: GraphFrame) -> t.DataType:
    if not isinstance(kind := frame.vertices.schema["id"].dataType, t.IntegralType | t.StringType):
        raise not_supported(f"An algorithm on ids of type {kind.simpleString()}", "Cast them to text or whole numbers.")
    return kind


def _graph(frame: GraphFrame, tuning: Iterable[str] = ()) -> Graph:
    """Its structure goes from Arrow to arrays, without becoming Python's objects."""
    for name in set(tuning) - _TUNING:
        raise TypeError(f"There is no argument {name!r}.")
    kind = t.STRING if _id_type(frame) == t.STRING else t.LONG
    ids, ends = (
        frame.vertices.select(F.col("id").cast(kind)),
        frame.edges.select(F.col("src").cast(kind), F.col("dst").cast(kind)),
    )
    for end in ("src", "dst") if kind == t.STRING else ():  # as in GraphFrames, which must look such ids up
        ends = ends.join(ids.toDF(end), end, "semi").select("src", "dst")
    graph = Graph(ids.rdd.map(lambda row: (row[0], None)), ends.rdd.map(tuple))
    edges, vertices = (RDD(graph.edges.context, it._query().lineage()).mapPartitions(_chunk) for it in (ends, ids))
    graph.topology.adjacency = adjacency.build(one_after_another([edges, vertices]), edges.getNumPartitions())
    return graph


def _chunk(batches: Iterable[pa.Table]) -> list[numbering.EdgeChunk]:
    if not (tables := list(batches)):
        return numbering.chunk_of_vertices([])
    return [numbering.chunk_of_ids(*pa.concat_tables(tables).columns)]


def _with(frame: GraphFrame, values: RDD, name: str, kind: t.DataType) -> DataFrame:
    """The vertices, with one more column."""
    schema = t.StructType().add("id", _id_type(frame)).add(name, kind)
    found, vertices = frame.vertices.sparkSession.createDataFrame(values, schema), frame.vertices.drop(name)
    return vertices.join(found, "id").select(*map(named, vertices.columns), name)


def _labelled(frame: GraphFrame, graph: Graph, name: str) -> DataFrame:
    """A label is an id or, where ids are text, that id's place in their order."""
    labels = graph.vertices
    if _id_type(frame) == t.STRING:
        structure = graph.topology.adjacency
        places = labels.context.broadcast(dict(zip(structure.ids.to_pylist(), structure.places.tolist())))
        labels = labels.mapValues(lambda label: places.value[label])
    return _with(frame, labels, name, t.LONG)


def _ranked(frame: GraphFrame, graph: Graph, name: str, kind: t.DataType) -> GraphFrame:
    """An edge's weight is the share of its source's rank that it carries."""
    shares = frame.outDegrees.select(F.col("id").alias("src"), (1 / F.col("outDegree")).alias("weight"))
    edges = frame.edges.drop("weight")
    return type(frame)(
        _with(frame, graph.vertices, name, kind), edges.join(shares, "src").select(*map(named, edges.columns), "weight")
    )


def pageRank(
    frame: GraphFrame,
    resetProbability: float = 0.15,
    sourceId: Any = None,
    maxIter: int | None = None,
    tol: float | None = None,
) -> GraphFrame:
    """The ranks sum to the number of vertices or, with a source, to 1."""
    require((maxIter is None) != (tol is None), "Give either maxIter or tol.")
    graph = _graph(frame)
    ways: Any = (
        (graph.pageRank, graph.staticPageRank)
        if sourceId is None
        else (graph.personalizedPageRank, graph.staticPersonalizedPageRank)
    )
    source = [] if sourceId is None else [sourceId]
    ranked = ways[tol is None](*source, maxIter if tol is None else tol, resetProbability)
    return _ranked(frame, ranked, "pagerank", t.DOUBLE)


def parallelPersonalizedPageRank(
    frame: GraphFrame, resetProbability: float = 0.15, sourceIds: Iterable[Any] = (), maxIter: int = 0
) -> GraphFrame:
    """`pageranks` is an array, with a rank for each source."""
    ranked = _graph(frame).staticParallelPersonalizedPageRank(sourceIds, maxIter, resetProbability)
    return _ranked(frame, ranked, "pageranks", t.ArrayType(t.DOUBLE))


def connectedComponents(
    frame: GraphFrame,
    algorithm: str = "graphframes",
    *,
    useLabelsAsComponents: bool = False,
    max_iter: int | None = None,
    **tuning: Any,
) -> DataFrame:
    """It needs no checkpoint directory."""
    found = _graph(frame, tuning).connectedComponents(max_iter)
    return (
        _with(frame, found.vertices, "component", _id_type(frame))
        if useLabelsAsComponents
        else _labelled(frame, found, "component")
    )


def stronglyConnectedComponents(frame: GraphFrame, maxIter: int) -> DataFrame:
    return _labelled(frame, _graph(frame).stronglyConnectedComponents(maxIter), "component")


def labelPropagation(frame: GraphFrame, maxIter: int, **tuning: Any) -> DataFrame:
    return _labelled(frame, _graph(frame, tuning).labelPropagation(maxIter), "label")


def shortestPaths(frame: GraphFrame, landmarks: Iterable[Any], *, is_directed: bool = True, **tuning: Any) -> DataFrame:
    """`distances` maps each landmark that a vertex can reach to the hops that it takes."""
    found = _graph(frame if is_directed else frame.as_undirected(), tuning).shortestPaths(landmarks)
    return _with(frame, found.vertices, "distances", t.MapType(_id_type(frame), t.INT, False))


def triangleCount(frame: GraphFrame, storage_level: object = None, **tuning: Any) -> DataFrame:
    counted = _with(frame, _graph(frame, tuning).triangleCount().vertices, "count", t.LONG)
    return counted.select("count", *map(named, counted.columns[:-1]))


def svdPlusPlus(
    frame: GraphFrame,
    rank: int = 10,
    maxIter: int = 2,
    minValue: float = 0.0,
    maxValue: float = 5.0,
    gamma1: float = 0.007,
    gamma2: float = 0.007,
    gamma6: float = 0.005,
    gamma7: float = 0.015,
) -> tuple[DataFrame, float]:
    """From ratings in the edges' `weight`: `SVDPlusPlus.run`'s four values as `column1` to `column4`, and the mean."""
    ratings = frame.edges.select("src", "dst", F.col("weight").cast("double")).rdd.map(tuple)
    graph, mean = SVDPlusPlus.run(
        ratings, SVDPlusPlus.Conf(rank, maxIter, minValue, maxValue, gamma1, gamma2, gamma6, gamma7)
    )
    kinds = [t.ArrayType(t.DOUBLE)] * 2 + [t.DOUBLE] * 2
    kind = t.StructType([t.StructField(f"column{at}", it) for at, it in enumerate(kinds, 1)])
    return _with(frame, graph.vertices, "_model", kind).select("*", "_model.*").drop("_model"), mean
