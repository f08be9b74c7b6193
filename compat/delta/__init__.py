"""`delta`, as Kindling provides it."""

from engine.sql.sources.delta.api import DeltaTable, configure_spark_with_delta_pip

__all__ = ["DeltaTable", "configure_spark_with_delta_pip"]
