"""`pyspark.ml.functions`, as Kindling provides it."""

from engine.core import compat
from mllib.ml.batch_prediction import predict_batch_udf
from mllib.ml.functions import array_to_vector, vector_to_array

__all__ = ["array_to_vector", "predict_batch_udf", "vector_to_array"]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
