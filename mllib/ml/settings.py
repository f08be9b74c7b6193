"""How Kindling's own stages declare a parameter: with its description, its type, its default and its constraint."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from engine.sql.errors import IllegalArgumentException
from mllib.ml.converters import Converter, TypeConverters
from mllib.ml.params import NO_DEFAULT, Param, Params


class Rule(NamedTuple):
    """A constraint on a parameter's value."""

    description: str  # completes "It must be …"
    allows: Callable[[Any], bool]


class Setting(Param):
    """A parameter that knows its default and its constraint, and is named after the attribute that holds it."""

    def __init__(
        self, doc: str, convert: Converter | None = None, *, default: Any = NO_DEFAULT, rule: Rule | None = None
    ) -> None:
        if rule is not None:
            doc = f"{doc}: {rule.description}"
        super().__init__(Params._dummy(), "", doc, convert)
        self.default = default
        self._rule = rule

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def converted(self, value: Any) -> Any:
        value = super().converted(value)
        if value is not None and self._rule is not None:
            description, allows = self._rule
            if not allows(value):
                raise IllegalArgumentException(f"{self.name} must be {description}, not {value!r:.200}.")
        return value

    def restored(self, value: Any) -> Any:
        """It is not checked again, because a stage that an earlier release saved must load under stricter rules."""
        return list(value) if isinstance(value, list) else value


def _range(
    at_least: float = -math.inf, at_most: float = math.inf, above: float | None = None, below: float | None = None
) -> Rule | None:
    limits = []
    if at_least > -math.inf:
        limits.append(f"at least {at_least}")
    if above is not None:
        limits.append(f"above {above}")
    if at_most < math.inf:
        limits.append(f"at most {at_most}")
    if below is not None:
        limits.append(f"below {below}")
    if not limits:
        return None

    def allows(value: float) -> bool:
        return at_least <= value <= at_most and (above is None or value > above) and (below is None or value < below)

    if math.isfinite(at_least) and math.isfinite(at_most):
        return Rule(f"from {at_least} to {at_most}", allows)
    return Rule(" and ".join(limits), allows)


def number(
    doc: str,
    *,
    default: Any = NO_DEFAULT,
    at_least: float = -math.inf,
    at_most: float = math.inf,
    above: float | None = None,
    below: float | None = None,
) -> Param:
    return Setting(doc, TypeConverters.toFloat, default=default, rule=_range(at_least, at_most, above, below))


def integer(doc: str, *, default: Any = NO_DEFAULT, at_least: float = -math.inf, at_most: float = math.inf) -> Param:
    return Setting(doc, TypeConverters.toInt, default=default, rule=_range(at_least, at_most))


def flag(doc: str, *, default: bool) -> Param:
    return Setting(doc, TypeConverters.toBoolean, default=default)


def text(doc: str, *, default: Any = NO_DEFAULT, rule: Rule | None = None) -> Param:
    return Setting(doc, TypeConverters.toString, default=default, rule=rule)


def texts(doc: str, *, default: Any = NO_DEFAULT, rule: Rule | None = None) -> Param:
    return Setting(doc, TypeConverters.toListString, default=default, rule=rule)


def choice(doc: str, options: Sequence[str], *, default: str) -> Param:
    """One of the options, in any letter case."""
    spellings = {option.lower(): option for option in options}

    def to_option(value: Any) -> str:
        return spellings.get(TypeConverters.toString(value).lower(), value)

    rule = Rule(f"one of {', '.join(options)}", lambda value: value in options)
    return Setting(doc, to_option, default=default, rule=rule)
