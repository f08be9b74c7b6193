"""`pyspark.errors`, as Kindling provides it."""

from engine.core import compat
from engine.core.errors import (
    InputError,
    JobCancelled,
    Py4JJavaError,
    PySparkException,
    PythonException,
    SparkException,
)
from engine.sql.errors import (
    AnalysisException,
    ArithmeticException,
    ArrayIndexOutOfBoundsException,
    DateTimeException,
    IllegalArgumentException,
    NumberFormatException,
    ParseException,
    PySparkAssertionError,
    PySparkAttributeError,
    PySparkIndexError,
    PySparkKeyError,
    PySparkRuntimeError,
    PySparkTypeError,
    PySparkValueError,
    SparkNoSuchElementException,
    SparkRuntimeException,
    StreamingQueryException,
    TempTableAlreadyExistsException,
    UnsupportedOperationException,
)

__all__ = [
    "AnalysisException",
    "ArithmeticException",
    "ArrayIndexOutOfBoundsException",
    "DateTimeException",
    "IllegalArgumentException",
    "InputError",
    "JobCancelled",
    "NumberFormatException",
    "ParseException",
    "Py4JJavaError",
    "PySparkAssertionError",
    "PySparkAttributeError",
    "PySparkException",
    "PySparkIndexError",
    "PySparkKeyError",
    "PySparkRuntimeError",
    "PySparkTypeError",
    "PySparkValueError",
    "PythonException",
    "SparkException",
    "SparkNoSuchElementException",
    "SparkRuntimeException",
    "StreamingQueryException",
    "TempTableAlreadyExistsException",
    "UnsupportedOperationException",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
