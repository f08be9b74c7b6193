"""`pyspark.broadcast`, as Kindling provides it."""

from engine.api.broadcast import Broadcast

__all__ = ["Broadcast"]
