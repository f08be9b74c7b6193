"""`pyspark.taskcontext`, as Kindling provides it."""

from engine.core import compat
from engine.lineage.taskcontext import TaskContext

__all__ = ["TaskContext"]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
