"""`pyspark.resultiterable`, as Kindling provides it."""

from engine.lineage.resultiterable import ResultIterable

__all__ = ["ResultIterable"]
