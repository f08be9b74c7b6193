"""`delta.tables`, as Kindling provides it."""

from engine.sql.sources.delta.api import DeltaMergeBuilder, DeltaOptimizeBuilder, DeltaTable

__all__ = ["DeltaMergeBuilder", "DeltaOptimizeBuilder", "DeltaTable"]
