"""`pyspark.serializers`, as Kindling provides it."""

from engine.api.serializers import CloudPickleSerializer, CPickleSerializer, MarshalSerializer, PickleSerializer
from engine.core import compat

__all__ = ["CPickleSerializer", "CloudPickleSerializer", "MarshalSerializer", "PickleSerializer"]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
