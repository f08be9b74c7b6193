"""Graphs and their algorithms, with GraphX's names and answers."""

from graphx.edges import Edge, EdgeContext, EdgeDirection, EdgeTriplet, TripletFields
from graphx.graph import Graph
from graphx.loader import GraphLoader
from graphx.partitioning import PartitionStrategy
from graphx.svd import SVDPlusPlus

__all__ = [
    "Edge",
    "EdgeContext",
    "EdgeDirection",
    "EdgeTriplet",
    "Graph",
    "GraphLoader",
    "PartitionStrategy",
    "SVDPlusPlus",
    "TripletFields",
]
