"""`pyspark.mllib.util`, as Kindling provides it."""

from engine.core import compat
from mllib.rdd_api.util import Loader, MLUtils, Saveable

__all__ = ["Loader", "MLUtils", "Saveable"]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
