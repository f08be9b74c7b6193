"""`pyspark.util`, as Kindling provides it."""

from engine.api.local_properties import InheritableThread, inheritable_thread_target

__all__ = ["InheritableThread", "inheritable_thread_target"]
