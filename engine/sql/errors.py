"""The errors of DataFrames and SQL, under Spark's names."""

import re

from engine.core.errors import InputError, SparkException
from engine.core.unsupported import unsupported

__all__ = [
    "AnalysisException",
    "ArithmeticException",
    "ArrayIndexOutOfBoundsException",
    "DateTimeException",
    "IllegalArgumentException",
    "NumberFormatException",
    "ParseException",
    "PySparkAttributeError",
    "PySparkTypeError",
    "PySparkValueError",
    "SparkRuntimeException",
]


class QueryError(SparkException, InputError):
    """The query or its data is wrong, so a task that meets this is not tried again."""

    def getCondition(self) -> str | None:
        """Spark's name for this kind of error, which the message starts with."""
        return found[1] if (found := re.match(r"\[([A-Z_.]+)\]", str(self))) else None

    getErrorClass = getCondition

    def getMessage(self) -> str:
        return str(self)


class AnalysisException(QueryError):
    """A query names something that is not there, or its types do not fit."""


class ParseException(AnalysisException):
    """The text is not SQL."""


class ArithmeticException(QueryError):
    pass


class ArrayIndexOutOfBoundsException(QueryError):
    pass


class DateTimeException(QueryError):
    pass


class IllegalArgumentException(QueryError):
    pass


class NumberFormatException(IllegalArgumentException):
    pass


class SparkRuntimeException(QueryError):
    pass


class PySparkAttributeError(QueryError, AttributeError):
    pass


class PySparkTypeError(QueryError, TypeError):
    pass


class PySparkValueError(QueryError):
    pass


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
    return _BY_CONDITION.get(QueryError(message).getCondition() or "", SparkRuntimeException)(message)


no_structured_streaming = unsupported("Structured Streaming")


def not_supported(what: str, advice: str = "") -> NotImplementedError:
    return NotImplementedError(f"{what} is not supported. {advice}".strip())


def nearest(name: str, known: list[str]) -> str:
    """The sentence that suggests what a mistyped name may have meant."""
    from difflib import SequenceMatcher

    ranked = sorted(dict.fromkeys(known), key=lambda it: -SequenceMatcher(None, name.lower(), it.lower()).ratio())
    return f"Did you mean one of these? [{', '.join(f'`{it}`' for it in ranked[:5])}]." if ranked else ""
