"""`py4j.protocol`, as Kindling provides it."""

from engine.core.errors import (
    InputError,
    JobCancelled,
    Py4JJavaError,
    PySparkException,
    PythonException,
    SparkException,
)

__all__ = ["InputError", "JobCancelled", "Py4JJavaError", "PySparkException", "PythonException", "SparkException"]
