"""How a function's Python arguments become the syntax of a call."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable
from typing import Any

from engine.sql.column import Column, value_syntax
from engine.sql.errors import PySparkValueError
from engine.sql.expressions import syntax as s
from engine.sql.types import DataType

_parameter_numbers = itertools.count()


def call(name: str, *arguments: object) -> Column:
    """A call of the function that has this name in SQL. An argument that is a string is a column's name."""
    return Column(s.call(name, *map(argument_syntax, arguments)))


def as_value(argument: object) -> Column | None:
    """Mark an argument for which a string is a value, and not a column's name."""
    if argument is None:
        return None
    return Column(argument_syntax(argument, is_value=True))


def or_value(argument: object, default: object) -> object:
    """An argument that may be left out although a later one is given."""
    return as_value(default) if argument is None else argument


def optional(*arguments: object) -> list[Any]:
    """A call's last arguments, up to the last one that was given. The built-in function has defaults for the rest."""
    given = list(arguments)
    while given and given[-1] is None:
        given.pop()
    return given


def argument_syntax(argument: object, is_value: bool = False) -> s.Syntax:
    if isinstance(argument, str) and not is_value:
        return s.named(argument)
    if isinstance(argument, DataType):
        return s.Literal(argument.json())
    if isinstance(argument, dict):
        return _options_syntax(argument)
    if callable(argument) and not isinstance(argument, Column):
        return _lambda_syntax(argument)
    return value_syntax(argument)


def _options_syntax(options: dict[str, object]) -> s.Syntax:
    """Options, such as those of `from_json`, are a map of strings."""
    keys_and_values = []
    for name, value in options.items():
        text = str(value).lower() if isinstance(value, bool) else str(value)
        keys_and_values += [s.Literal(str(name)), s.Literal(text)]
    return s.call("map", *keys_and_values)


def _lambda_syntax(function: Callable[..., object]) -> s.Lambda:
    """The function is called once, here, with columns that stand for its parameters."""
    names = tuple(f"_parameter_{next(_parameter_numbers)}" for _ in inspect.signature(function).parameters)
    body = function(*[Column(s.named(name)) for name in names])
    if not isinstance(body, Column):
        raise PySparkValueError(
            "[HIGHER_ORDER_FUNCTION_SHOULD_RETURN_COLUMN] The function must return a Column, "
            f"not a {type(body).__name__}."
        )
    return s.Lambda(names, body._syntax)
