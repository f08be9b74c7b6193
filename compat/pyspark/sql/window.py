"""`pyspark.sql.window`, as Kindling provides it."""

from engine.sql.window import Window, WindowSpec

__all__ = ["Window", "WindowSpec"]
