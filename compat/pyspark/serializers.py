"""`pyspark.serializers`, as Kindling provides it."""

from engine.api.serializers import CloudPickleSerializer, CPickleSerializer, MarshalSerializer, PickleSerializer

__all__ = ["CPickleSerializer", "CloudPickleSerializer", "MarshalSerializer", "PickleSerializer"]
