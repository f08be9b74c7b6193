"""The names by which programs choose PySpark's serializer. Kindling always pickles, which takes whatever these do."""

__all__ = ["CPickleSerializer", "CloudPickleSerializer", "MarshalSerializer", "PickleSerializer"]


class PickleSerializer:
    """`SparkContext(serializer=…)` accepts one."""


CPickleSerializer = CloudPickleSerializer = MarshalSerializer = PickleSerializer
