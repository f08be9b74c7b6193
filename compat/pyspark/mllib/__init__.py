"""`pyspark.mllib`, as Kindling provides it."""

from engine.core import compat

__all__: list[str] = []
__getattr__ = compat.other_names(__name__)
