"""`pyspark.streaming.dstream`, as Kindling provides it."""

from engine.streaming.dstream import DStream

__all__ = ["DStream"]
