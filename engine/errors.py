"""The errors that programs can catch."""

__all__ = ["InputError", "JobCancelled", "Py4JJavaError", "PySparkException", "PythonException", "SparkException"]


class SparkException(Exception):
    """A job failed, or the cluster could not run it."""


class JobCancelled(SparkException):
    """A job was cancelled before it finished."""


class InputError(ValueError):
    """The data or a parameter is wrong. Trying again cannot help, so a task that raises this is not retried."""


class SetupError(Exception):
    """Kindling cannot start as it is set up. The message says what to change."""


# The names under which PySpark programs catch a failed job.
Py4JJavaError = PySparkException = PythonException = SparkException
