"""`pyspark.errors.exceptions.base`, as Kindling provides it."""

from pyspark import errors as _errors
from pyspark.errors import *  # noqa: F403

__all__ = [*_errors.__all__]
