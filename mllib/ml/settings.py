"""The parameters of Kindling's own stages. Declaring one gives it its default, its check, its getter and its setter."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Self

from engine.sql.errors import IllegalArgumentException, nearest, not_supported
from mllib.ml.converters import Converter, TypeConverters
from mllib.ml.params import NO_DEFAULT, Param, Params


class Setting(Param):
    def __init__(
        self, doc: str, convert: Converter | None = None, default: Any = NO_DEFAULT, rule: Rule | None = None
    ) -> None:
        super().__init__(Params._dummy(), "", doc if rule is None else f"{doc}: {rule[0]}", convert)
        self.default, self._rule = default, rule

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, suffix = name, name[0].upper() + name[1:]
        accessors = {
            f"get{suffix}": lambda self: self.getOrDefault(name),
            f"set{suffix}": lambda self, value: self._set(**{name: value}),
        }
        for method in accessors.keys() - vars(owner).keys():
            accessors[method].__doc__ = self.doc
            setattr(owner, method, accessors[method])

    def converted(self, value: Any) -> Any:
        value = super().converted(value)
        if value is not None and self._rule and not self._rule[1](value):
            raise IllegalArgumentException(f"{self.name} must be {self._rule[0]}, not {value!r:.200}.")
        return value


Rule = tuple[str, Callable[[Any], bool]]


def _between(low: float, high: float) -> Rule | None:
    words = f"at least {low}" if high == math.inf else f"from {low} to {high}"
    return None if low == -math.inf else (words, lambda value: low <= value <= high)


def number(doc: str, default: Any = NO_DEFAULT, low: float = -math.inf, high: float = math.inf) -> Setting:
    return Setting(doc, TypeConverters.toFloat, default, _between(low, high))


def whole(doc: str, default: Any = NO_DEFAULT, low: float = -math.inf, high: float = math.inf) -> Setting:
    return Setting(doc, TypeConverters.toInt, default, _between(low, high))


def share(doc: str, default: float) -> Setting:
    return Setting(doc, TypeConverters.toFloat, default, ("above 0 and at most 1", lambda value: 0 < value <= 1))


def flag(doc: str, default: bool) -> Setting:
    return Setting(doc, TypeConverters.toBoolean, default)


def text(doc: str, default: Any = NO_DEFAULT) -> Setting:
    return Setting(doc, TypeConverters.toString, default)


def texts(doc: str, default: Any = NO_DEFAULT) -> Setting:
    return Setting(doc, TypeConverters.toListString, default)


def choice(doc: str, *options: str, has_default: bool = True) -> Setting:
    """The first option is the default. Letter case does not matter."""
    spellings = {option.lower(): option for option in options}
    return Setting(
        doc,
        lambda value: spellings.get(TypeConverters.toString(value).lower(), value),
        options[0] if has_default else NO_DEFAULT,
        (f"one of {', '.join(options)}", options.__contains__),
    )


def tuning(default: Any) -> Setting:
    return Setting("tunes how Spark works but not what it finds, and has no effect here", None, default)


class Configured(Params):
    """Made from its parameters, by keyword."""

    def __init_subclass__(cls) -> None:
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=_shown(param.default))
            for name, param in cls._declared().items()
        ]
        is_generic = cls.__init__ is Configured.__init__
        cls.__signature__ = inspect.Signature(keywords) if is_generic else None  # type: ignore[attr-defined]

    def __init__(self, **values: Any) -> None:
        super().__init__()
        Configured.setParams(self, **values)

    def setParams(self, **values: Any) -> Self:
        for name in values.keys() - (known := {param.name for param in self.params}):
            raise TypeError(f"{type(self).__name__} has no parameter {name!r}. {nearest(name, sorted(known))}")
        return self._set(**{name: value for name, value in values.items() if value is not None})

    @property
    def _given(self) -> Any:
        """Each parameter's value as an attribute, and None for one that has none."""
        values = self._defaultParamMap | {param: it for param, it in self._paramMap.items() if it is not None}
        return SimpleNamespace(**{param.name: values.get(param) for param in self.params})

    def _needed(self, name: str) -> Any:
        if (value := getattr(self._given, name)) is None:
            raise IllegalArgumentException(f"{type(self).__name__} needs a value for {name}.")
        return value

    def _refuse(self, *names: str) -> None:
        for name in names:
            if getattr(self._given, name) not in (None, ""):
                raise not_supported(f"The parameter {name} of {type(self).__name__}")


def _shown(default: Any) -> Any:
    return None if default is NO_DEFAULT or callable(default) else default
