"""`pyspark`, as Kindling provides it."""

from typing import TYPE_CHECKING

from engine.api.accumulators import Accumulator, AccumulatorParam, AddingAccumulatorParam
from engine.api.broadcast import Broadcast
from engine.api.context import SparkContext
from engine.api.decorators import keyword_only, since
from engine.api.files import SparkFiles
from engine.api.local_properties import InheritableThread, inheritable_thread_target
from engine.api.rdd.rdd import RDD
from engine.api.serializers import CloudPickleSerializer, CPickleSerializer, MarshalSerializer, PickleSerializer
from engine.cluster.status import SparkExecutorInfo, SparkJobInfo, SparkStageInfo, StatusTracker
from engine.core import compat
from engine.core.conf import SparkConf
from engine.core.version import __version__
from engine.lineage.taskcontext import TaskContext
from engine.storage.level import StorageLevel

if TYPE_CHECKING:
    from engine.sql.context import HiveContext, SQLContext
    from engine.sql.row import Row

__all__ = [
    "RDD",
    "Accumulator",
    "AccumulatorParam",
    "AddingAccumulatorParam",
    "Broadcast",
    "CPickleSerializer",
    "CloudPickleSerializer",
    "HiveContext",
    "InheritableThread",
    "MarshalSerializer",
    "PickleSerializer",
    "Row",
    "SQLContext",
    "SparkConf",
    "SparkContext",
    "SparkExecutorInfo",
    "SparkFiles",
    "SparkJobInfo",
    "SparkStageInfo",
    "StatusTracker",
    "StorageLevel",
    "TaskContext",
    "__version__",
    "inheritable_thread_target",
    "keyword_only",
    "since",
]
__all__ += compat.refused_names(__name__)

# These are slow to import, so that waits until a program asks for one.
_ON_FIRST_USE = {"HiveContext": "engine.sql.context", "Row": "engine.sql.row", "SQLContext": "engine.sql.context"}
__getattr__ = compat.other_names(__name__, _ON_FIRST_USE)
