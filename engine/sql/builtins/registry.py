"""The table of built-in functions, and the ways of adding to it.

A function builds an expression out of DuckDB's SQL. In that SQL, `$0`, `$1` and so on stand for the operands, and `$w`
marks where an aggregate's FILTER or OVER clause goes. A struct's fields are called `f0`, `f1` and so on.
A label is the name that Spark gives to a column that has no alias.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeVar

from engine.sql import types as t
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.coercion import coerced
from engine.sql.expressions.typed import Expr, Function

F = TypeVar("F", bound=Callable[..., Expr])
Label = str | Callable[..., str] | None


class Builtin(NamedTuple):
    build: Callable[..., Expr]
    arity: range
    takes: Sequence[Any]  # for each argument a type, a function that checks it, or None. The last one repeats.
    defaults: Sequence[Any]  # for the last arguments. As in Spark, they show in the column's name.
    label: Label  # a format, or a function, of the arguments' names


BUILTINS: dict[str, Builtin] = {}


def builtin(names: str, *takes: Any, defaults: Sequence[Any] = (), label: Label = None) -> Callable[[F], F]:
    """A decorator that adds a function under each of the names, which have spaces between them."""

    def register(build: F) -> F:
        _register(names, Builtin(build, _arity(build, len(defaults)), takes, defaults, label))
        return build

    return register


def _register(names: str, function: Builtin) -> None:
    for name in names.split():
        BUILTINS[name] = function


def _arity(build: Callable[..., Expr], default_count: int) -> range:
    """The numbers of arguments that a call may have, by the signature of `build`."""
    required = optional = 0
    takes_any_number = False
    for parameter in inspect.signature(build).parameters.values():
        if parameter.kind == parameter.KEYWORD_ONLY:
            continue
        if parameter.kind == parameter.VAR_POSITIONAL:
            takes_any_number = True
        elif parameter.default is parameter.empty:
            required += 1
        else:
            optional += 1
    most = sys.maxsize if takes_any_number else required + optional
    return range(required - default_count, most + 1)


def _fixed_arity(
    names: str, build: Callable[..., Expr], takes: Sequence[Any], defaults: Sequence[Any], label: Label
) -> None:
    arity = range(len(takes) - len(defaults), len(takes) + 1)
    _register(names, Builtin(build, arity, takes, defaults, label))


def template(
    names: str,
    takes: Sequence[Any],
    result: t.DataType | None,
    sql: str,
    defaults: Sequence[Any] = (),
    label: Label = None,
    nullable: bool | None = None,
    may_raise: bool = True,
) -> None:
    """A function that is one formula. With no `result`, it has the type of its first argument."""

    def build(*operands: Expr) -> Expr:
        return b.formula(sql, result or operands[0].type, *operands, nullable=nullable, may_raise=may_raise)

    _fixed_arity(names, build, takes, defaults, label)


def in_python(
    names: str, takes: Sequence[Any], result: t.DataType, defaults: Sequence[Any] = (), label: Label = None
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A function that DuckDB does not have in Spark's form, written for one row."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        def build(*operands: Expr) -> Expr:
            return b.in_python(function, result, *operands).changed(nullable=True)

        _fixed_arity(names, build, takes, defaults, label)
        return function

    return register


def apply(name: str, *given: Any) -> Expr:
    """A call of a built-in function, named as Spark names it. Arguments that are not expressions are literals."""
    function = BUILTINS[name]
    if len(given) not in function.arity:
        wanted = _in_words(function.arity)
        raise AnalysisException(f"[WRONG_NUM_ARGS] `{name}` takes {wanted} arguments, not {len(given)}.")
    given += tuple(function.defaults[len(given) - function.arity.start :])
    operands = [operand if isinstance(operand, Expr) else b.literal(operand) for operand in given]
    last_rule = function.takes[-1] if function.takes else None
    rules = chain(function.takes, repeat(last_rule))
    try:
        result = function.build(*map(_checked, operands, rules))
    except AnalysisException as error:
        if error.main_condition != "DATATYPE_MISMATCH" or error.call is not None:
            raise
        raise _in_call(error, _label(name, function.label, operands)) from None
    return result.changed(label=result.own_label or _label(name, function.label, operands), own_label="")


def _in_call(error: AnalysisException, call: str) -> AnalysisException:
    located = AnalysisException(f"{error} It is in `{call}`.")
    located.call = call
    return located


def _checked(operand: Expr, rule: Any) -> Expr:
    """The operand, once it has been checked or cast by its entry in `Builtin.takes`."""
    if isinstance(operand, Function) and rule is not Function:
        raise AnalysisException("[INVALID_LAMBDA_FUNCTION_CALL] A lambda goes only where a function asks for one.")
    if rule is None or rule is Function:
        return operand
    return coerced(operand, rule) if isinstance(rule, t.DataType) else rule(operand)


def _in_words(arity: range) -> str:
    least, most = arity[0], arity[-1]
    if least == most:
        return str(least)
    return f"at least {least}" if most == sys.maxsize else f"{least} to {most}"


def _label(name: str, label: Label, operands: Sequence[Expr]) -> str:
    labels = [operand.label for operand in operands]
    if callable(label):
        return label(name, *labels)
    return (label or "{name}({all})").format(*labels, name=name, NAME=name.upper(), all=", ".join(labels))
