"""Graphs and their algorithms, with GraphX's names and answers."""

from graphx.graph import Graph, GraphLoader

__all__ = ["Graph", "GraphLoader"]
