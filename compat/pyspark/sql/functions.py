"""`pyspark.sql.functions`, as Kindling provides it."""

from engine.core import compat
from engine.sql import functions as _functions
from engine.sql.functions import *  # noqa: F403

__all__ = [*_functions.__all__, *compat.refused_names(__name__)]
__getattr__ = compat.other_names(__name__)
