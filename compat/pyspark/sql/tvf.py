"""`pyspark.sql.tvf`, as Kindling provides it."""

from engine.sql.tvf import TableValuedFunction

__all__ = ["TableValuedFunction"]
