"""`pyspark.pandas` can be imported, since libraries do so to test for its classes. Using it raises an error."""

from engine.core import compat

__all__ = compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
