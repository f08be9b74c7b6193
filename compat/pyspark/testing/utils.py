"""`pyspark.testing.utils`, as Kindling provides it."""

from engine.core import compat
from engine.sql.testing import assertDataFrameEqual, assertSchemaEqual

__all__ = ["assertDataFrameEqual", "assertSchemaEqual"]
__getattr__ = compat.other_names(__name__)
