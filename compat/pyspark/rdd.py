"""`pyspark.rdd`, as Kindling provides it."""

from engine.api.rdd.rdd import RDD
from engine.api.rdd.summaries import BoundedFloat
from engine.lineage.hashing import portable_hash
from engine.lineage.partitioner import Partitioner

__all__ = ["RDD", "BoundedFloat", "Partitioner", "portable_hash"]
