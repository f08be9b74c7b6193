"""`pyspark.sql.conf`, as Kindling provides it."""

from engine.sql.conf import RuntimeConfig

__all__ = ["RuntimeConfig"]
