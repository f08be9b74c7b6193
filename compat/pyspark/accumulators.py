"""`pyspark.accumulators`, as Kindling provides it."""

from engine.api.accumulators import Accumulator, AccumulatorParam, AddingAccumulatorParam

__all__ = ["Accumulator", "AccumulatorParam", "AddingAccumulatorParam"]
