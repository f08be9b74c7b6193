"""`pyspark.sql.column`, as Kindling provides it."""

from engine.sql.column import Column

__all__ = ["Column"]
