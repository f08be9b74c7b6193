"""`pyspark.statcounter`, as Kindling provides it."""

from engine.api.rdd.statcounter import StatCounter

__all__ = ["StatCounter"]
