"""`pyspark.ml.fpm`, as Kindling provides it."""

from engine.core import compat
from mllib.ml.fpm import FPGrowth, FPGrowthModel
from mllib.ml.sequences import PrefixSpan

__all__ = ["FPGrowth", "FPGrowthModel", "PrefixSpan"]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
