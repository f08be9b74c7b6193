"""`graphframes.lib`, as Kindling provides it."""

from graphx.frames.messages import AggregateMessages
from graphx.frames.pregel import Pregel

__all__ = ["AggregateMessages", "Pregel"]
