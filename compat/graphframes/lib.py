"""`graphframes.lib`, as Kindling provides it."""

from graphx.frames.messages import AggregateMessages

__all__ = ["AggregateMessages"]
