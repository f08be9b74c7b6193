"""`pyspark.taskcontext`, as Kindling provides it."""

from engine.lineage.taskcontext import TaskContext

__all__ = ["TaskContext"]
