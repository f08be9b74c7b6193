"""`pyspark.sql.table_arg`, as Kindling provides it."""

from engine.sql.table_argument import TableArg

__all__ = ["TableArg"]
