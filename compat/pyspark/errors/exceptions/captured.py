"""`pyspark.errors.exceptions.captured`, as Kindling provides it."""

from pyspark import errors as _errors
from pyspark.errors import *  # noqa: F403
from pyspark.errors import PySparkException as CapturedException

__all__ = [*_errors.__all__, "CapturedException"]
