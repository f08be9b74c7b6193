"""`pyspark.sql.observation`, as Kindling provides it."""

from engine.sql.observation import Observation

__all__ = ["Observation"]
