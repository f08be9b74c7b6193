"""The errors of DataFrames and SQL, under Spark's names."""

from engine.core.errors import InputError, SparkException, condition_of
from engine.core.unsupported import AbsentMemberError, refuses_absent_members

__all__ = [
    "AnalysisException",
    "ArithmeticException",
    "ArrayIndexOutOfBoundsException",
    "DateTimeException",
    "IllegalArgumentException",
    "NumberFormatException",
    "ParseException",
    "PySparkAssertionError",
    "PySparkAttributeError",
    "PySparkIndexError",
    "PySparkKeyError",
    "PySparkRuntimeError",
    "PySparkTypeError",
    "PySparkValueError",
    "SparkNoSuchElementException",
    "SparkRuntimeException",
    "StreamingQueryException",
    "TempTableAlreadyExistsException",
    "UnsupportedOperationException",
]


class QueryError(SparkException, InputError):
    """The query or its data is wrong, so a task that meets this is not tried again."""

    @property
    def main_condition(self) -> str:
        """The condition without its subclass: DATATYPE_MISMATCH for DATATYPE_MISMATCH.DATA_DIFF_TYPES."""
        return (self.getCondition() or "").partition(".")[0]


@refuses_absent_members("pyspark.errors.AnalysisException")
class AnalysisException(QueryError):
    """A query names something that is not there, or its types do not fit."""

    call: str | None = None  # the function call that the message says it is in, if it says so


class ParseException(AnalysisException):
    """The text is not SQL."""


class ArithmeticException(QueryError):
    """A calculation overflowed, or divided by zero."""


class ArrayIndexOutOfBoundsException(QueryError):
    """An array has no element at that index."""


class DateTimeException(QueryError):
    """A text is no date or time, or a part of one is out of range."""


class IllegalArgumentException(QueryError):
    """An argument, an option or a setting has a value that is not allowed."""


class NumberFormatException(IllegalArgumentException):
    """A text cannot be cast to the type that was asked for."""


class SparkRuntimeException(QueryError):
    """A query failed as it ran, for a reason that has no class of its own."""


class PySparkAssertionError(QueryError, AssertionError):
    """Two DataFrames or schemas that a test compared are not equal."""

    data: list[tuple[object, object]] | None = None  # the rows that differ, if they were asked for


class PySparkAttributeError(QueryError, AttributeError):
    """There is no such column, field or method."""


class AbsentDataFrameMemberError(PySparkAttributeError, AbsentMemberError):
    """The name is no column of this DataFrame, and Kindling lacks Spark's member of that name."""


class PySparkTypeError(QueryError, TypeError):
    """An argument has the wrong type."""


class PySparkValueError(QueryError):
    """An argument has the right type, but a wrong value."""


class TempTableAlreadyExistsException(AnalysisException):
    """A temporary view has that name already."""


class SparkNoSuchElementException(QueryError):
    """What was asked for is not there."""


class UnsupportedOperationException(QueryError):
    """This table or file does not allow what was asked."""


class PySparkRuntimeError(QueryError, RuntimeError):
    """A program's own function did not keep to its side of an interface."""


class PySparkIndexError(QueryError, IndexError):
    """A position is out of range."""


class PySparkKeyError(QueryError, KeyError):
    """There is no such key."""


class SettingNotFoundError(SparkNoSuchElementException, IllegalArgumentException):
    """A setting has no value and no default."""


_BY_CONDITION = {
    "ARITHMETIC_OVERFLOW": ArithmeticException,
    "CANNOT_PARSE_TIMESTAMP": DateTimeException,
    "CAST_INVALID_INPUT": NumberFormatException,
    "CAST_OVERFLOW": ArithmeticException,
    "DATETIME_FIELD_OUT_OF_BOUNDS": DateTimeException,
    "DIVIDE_BY_ZERO": ArithmeticException,
    "INVALID_ARRAY_INDEX": ArrayIndexOutOfBoundsException,
    "NUMERIC_VALUE_OUT_OF_RANGE": ArithmeticException,
    "REMAINDER_BY_ZERO": ArithmeticException,
}


def from_task(message: str) -> QueryError:
    """An error leaves its task as text. This gives it back its class."""
    main_condition = (condition_of(message) or "").partition(".")[0]
    error_class = _BY_CONDITION.get(main_condition, SparkRuntimeException)
    return error_class(message)


class StreamingQueryException(SparkException):
    """A batch of a streaming query failed. Its `__cause__` is the batch's own error."""


def nearest(name: str, known: list[str]) -> str:
    """The sentence that suggests what a mistyped name may have meant."""
    from difflib import SequenceMatcher  # kept out of every program's start-up

    def similarity(candidate: str) -> float:
        return SequenceMatcher(None, name.lower(), candidate.lower()).ratio()

    closest = sorted(dict.fromkeys(known), key=similarity, reverse=True)[:5]
    if not closest:
        return ""
    return f"Did you mean one of these? [{', '.join(f'`{candidate}`' for candidate in closest)}]."
