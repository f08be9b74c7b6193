"""Expressions as they are written, by `Column` or in SQL. Nothing here knows a type."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from engine.sql.types import DataType

if TYPE_CHECKING:
    from engine.sql.expressions.scope import Scope
    from engine.sql.expressions.typed import Attribute, Expr
    from engine.sql.plan.nodes import Plan


class Syntax:
    pass


@dataclass(frozen=True)
class Name(Syntax):
    """`age`, `people.age` or `address.city`."""

    parts: tuple[str, ...]


@dataclass(frozen=True)
class Star(Syntax):
    parts: tuple[str, ...] = ()
    excluded: tuple[Name, ...] = ()
    among: tuple[Reference, ...] | None = None  # for `df["*"]` and `colRegex`


@dataclass(frozen=True)
class Reference(Syntax):
    """`df.age`: a column of one particular DataFrame, which tells the sides of a self-join apart."""

    attribute: Attribute
    origin: Plan


@dataclass(frozen=True)
class MayBeOuter(Syntax):
    """`column.outer()`: it may name a column of the DataFrame that this one is to be a subquery of."""

    operand: Syntax


@dataclass(frozen=True)
class Resolved(Syntax):
    expression: Expr


@dataclass(frozen=True)
class Literal(Syntax):
    value: Any


@dataclass(frozen=True)
class Call(Syntax):
    """A function or an operator."""

    name: str
    arguments: tuple[Syntax, ...] = ()
    distinct: bool = False
    condition: Syntax | None = None  # an aggregate's FILTER
    order: tuple[Order, ...] = ()  # its WITHIN GROUP


@dataclass(frozen=True)
class Named(Syntax):
    """An argument that is given by its parameter's name, as in `least => 4`."""

    name: str
    operand: Syntax


@dataclass(frozen=True)
class Apply(Syntax):
    """A call of a function that has no name in SQL, such as a UDF."""

    name: str
    function: Callable[..., Expr]
    arguments: tuple[Syntax, ...]


@dataclass(frozen=True)
class Cast(Syntax):
    operand: Syntax
    type: DataType
    is_try: bool = False


@dataclass(frozen=True)
class Alias(Syntax):
    operand: Syntax
    names: tuple[str, ...]
    metadata: dict[str, Any] | None = None


@dataclass(frozen=True)
class Order(Syntax):
    operand: Syntax
    descending: bool = False
    nulls_first: bool = True


@dataclass(frozen=True)
class Frame:
    """Offsets from the current row, negative before it. None is unbounded."""

    unit: str  # ROWS or RANGE
    start: Syntax | None
    end: Syntax | None


@dataclass(frozen=True)
class Window:
    partition: tuple[Syntax, ...] = ()
    order: tuple[Order, ...] = ()
    frame: Frame | None = None


@dataclass(frozen=True)
class Over(Syntax):
    operand: Syntax
    window: Window


@dataclass(frozen=True)
class Lambda(Syntax):
    parameters: tuple[str, ...]
    body: Syntax


@dataclass(frozen=True)
class Subquery(Syntax):
    kind: str  # scalar, exists or in
    build: Callable[[Scope], Plan]  # given the scope around it
    operands: tuple[Syntax, ...] = ()


@dataclass(frozen=True)
class Table(Syntax):
    """A table function's argument `TABLE(…)`."""

    plan: Plan
    partition: tuple[Syntax, ...] | None = None  # no keys is a single partition, and None leaves them as they are
    order: tuple[Order, ...] = ()


def call(name: str, *arguments: Syntax) -> Call:
    return Call(name, arguments)


def name_parts(text: str) -> tuple[str, ...]:
    """Dots part a name, except between backticks."""
    if "`" not in text:
        return tuple(text.split("."))
    return tuple(ticked.replace("``", "`") or plain for ticked, plain in re.findall(r"`((?:[^`]|``)*)`|([^.]+)", text))


def named(text: str) -> Syntax:
    if text == "*" or text.endswith(".*"):
        return Star(name_parts(text)[:-1])
    return Name(name_parts(text))


def ordered(syntax: Syntax) -> Order:
    return syntax if isinstance(syntax, Order) else Order(syntax)
