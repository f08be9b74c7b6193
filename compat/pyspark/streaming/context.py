"""`pyspark.streaming.context`, as Kindling provides it."""

from engine.streaming.context import StreamingContext

__all__ = ["StreamingContext"]
