"""`pyspark.storagelevel`, as Kindling provides it."""

from engine.storage.level import StorageLevel

__all__ = ["StorageLevel"]
