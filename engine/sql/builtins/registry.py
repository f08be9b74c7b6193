"""The table of built-in functions, and the ways of adding to it."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Sequence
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
    def register(build: F) -> F:
        parameters = [it for it in inspect.signature(build).parameters.values() if it.kind != it.KEYWORD_ONLY]
        least = sum(it.default is it.empty and it.kind != it.VAR_POSITIONAL for it in parameters) - len(defaults)
        most = sys.maxsize if any(it.kind == it.VAR_POSITIONAL for it in parameters) else len(parameters)
        BUILTINS.update(dict.fromkeys(names.split(), Builtin(build, range(least, most + 1), takes, defaults, label)))
        return build

    return register


def _fixed_arity(
    names: str, build: Callable[..., Expr], takes: Sequence[Any], defaults: Sequence[Any], label: Label
) -> None:
    arity = range(len(takes) - len(defaults), len(takes) + 1)
    BUILTINS.update(dict.fromkeys(names.split(), Builtin(build, arity, takes, defaults, label)))


def template(
    names: str,
    takes: Sequence[Any],
    result: t.DataType | None,
    sql: str,
    defaults: Sequence[Any] = (),
    label: Label = None,
    nullable: bool | None = None,
) -> None:
    """A function that is one formula. With no `result`, it has the type of its first argument."""

    def build(*operands: Expr) -> Expr:
        return b.formula(sql, result or operands[0].type, *operands, nullable=nullable)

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
    rules = [*function.takes, *[function.takes[-1] if function.takes else None] * len(operands)]
    try:
        result = function.build(*map(_checked, operands, rules))
    except AnalysisException as error:
        if error.main_condition != "DATATYPE_MISMATCH" or error.call is not None:
            raise
        raise _in_call(error, _label(name, function.label, operands)) from None
    return result.changed(label=_label(name, function.label, operands))


def _in_call(error: AnalysisException, call: str) -> AnalysisException:
    located = AnalysisException(f"{error} It is in `{call}`.")
    located.call = call
    return located


def _checked(operand: Expr, rule: Any) -> Expr:
    if isinstance(operand, Function) != (rule is Function) and not (rule is Function and operand.type == t.NULL):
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
