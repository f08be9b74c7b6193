"""The errors of DataFrames and SQL, under Spark's names."""

import re

from engine.core.errors import InputError, SparkException
from engine.core.unsupported import AbsentMemberError, refuses_absent_members, unsupported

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
    "PySparkTypeError",
    "PySparkValueError",
    "SparkRuntimeException",
]


def condition_of(message: str) -> str | None:
    """As in Spark, a message starts with the name of its condition in brackets, such as [DIVIDE_BY_ZERO]."""
    found = re.match(r"\[([A-Z][A-Z0-9_.]*)\]", message)
    return found[1] if found else None


class QueryError(SparkException, InputError):
    """The query or its data is wrong, so a task that meets this is not tried again."""

    def getCondition(self) -> str | None:
        """Spark's name for this kind of error, which the message starts with."""
        return condition_of(str(self))

    getErrorClass = getCondition

    @property
    def main_condition(self) -> str:
        """The condition without its subclass: DATATYPE_MISMATCH for DATATYPE_MISMATCH.DATA_DIFF_TYPES."""
        return (self.getCondition() or "").partition(".")[0]

    def getMessage(self) -> str:
        """The whole message, with the condition."""
        return str(self)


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


no_structured_streaming = unsupported("Structured Streaming")


def nearest(name: str, known: list[str]) -> str:
    """The sentence that suggests what a mistyped name may have meant."""
    from difflib import SequenceMatcher  # kept out of every program's start-up

    def similarity(candidate: str) -> float:
        return SequenceMatcher(None, name.lower(), candidate.lower()).ratio()

    closest = sorted(dict.fromkeys(known), key=similarity, reverse=True)[:5]
    if not closest:
        return ""
    return f"Did you mean one of these? [{', '.join(f'`{candidate}`' for candidate in closest)}]."
