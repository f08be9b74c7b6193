"""`pyspark.ml.functions`, as Kindling provides it."""

from mllib.ml.functions import array_to_vector, vector_to_array

__all__ = ["array_to_vector", "vector_to_array"]
