"""`graphframes`, as Kindling provides it."""

from graphx.frames.graphframe import GraphFrame

__all__ = ["GraphFrame"]
