"""`pyspark.sql.group`, as Kindling provides it."""

from engine.sql.group import GroupedData

__all__ = ["GroupedData"]
