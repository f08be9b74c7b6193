"""`pyspark.streaming`, as Kindling provides it."""

from engine.core import compat
from engine.streaming.context import StreamingContext
from engine.streaming.dstream import DStream

__all__ = ["DStream", "StreamingContext"]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
