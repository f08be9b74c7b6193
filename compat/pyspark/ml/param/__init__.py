"""`pyspark.ml.param`, as Kindling provides it."""

from engine.core import compat
from mllib.ml.converters import TypeConverters
from mllib.ml.params import Identifiable, Param, Params

__all__ = ["Identifiable", "Param", "Params", "TypeConverters"]
__getattr__ = compat.other_names(__name__)
