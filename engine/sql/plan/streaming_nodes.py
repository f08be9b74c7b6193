"""The operators that only a stream's plan has. Each micro-batch's plan has ordinary ones in their place."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.plan.nodes import Unary
from engine.sql.types import StructType


@dataclass(eq=False, repr=False)
class Watermark(Unary):
    """It names the column of event time, and says how late a row may come."""

    column: Attribute
    delay: int  # in microseconds
    can_widen = True


@dataclass(eq=False, repr=False)
class Deduplicate(Unary):
    keys: list[Attribute]
    is_within_watermark: bool  # if so, a key is remembered only for the watermark's delay
    can_widen = True


@dataclass(eq=False, repr=False)
class StatefulGroups(Unary):
    """`applyInPandasWithState`."""

    keys: Sequence[Expr]
    function: Callable[..., Any]
    results: list[Attribute]
    state_schema: StructType
    output_mode: str
    timeout: str  # one of GroupStateTimeout's

    def columns(self) -> list[Attribute]:
        return self.results
