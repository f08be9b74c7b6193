"""`pyspark.sql.readwriter`, as Kindling provides it."""

from engine.core import compat
from engine.sql.readwriter import DataFrameReader, DataFrameWriter

__all__ = ["DataFrameReader", "DataFrameWriter"]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
