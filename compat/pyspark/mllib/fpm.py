"""`pyspark.mllib.fpm`, as Kindling provides it."""

from engine.core import compat
from mllib.rdd_api.fpm import FPGrowth, FPGrowthModel
from mllib.rdd_api.sequences import PrefixSpan, PrefixSpanModel

__all__ = ["FPGrowth", "FPGrowthModel", "PrefixSpan", "PrefixSpanModel"]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
