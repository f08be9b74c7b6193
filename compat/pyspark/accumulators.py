"""`pyspark.accumulators`, as Kindling provides it."""

from engine.lineage.accumulators import Accumulator, AccumulatorParam, AddingAccumulatorParam

__all__ = ["Accumulator", "AccumulatorParam", "AddingAccumulatorParam"]
