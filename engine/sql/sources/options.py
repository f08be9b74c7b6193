"""The options of a reader or a writer. As in Spark, the case of their names does not matter."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple, TypeVar, overload

from engine.core.conf import parse_boolean
from engine.core.unsupported import not_supported
from engine.core.unsupported.registry import FIXED_OPTIONS
from engine.sql.errors import IllegalArgumentException, nearest

T = TypeVar("T")
_FIXED = {name.lower(): value for name, value in FIXED_OPTIONS.items()}
# These only tune Spark.
_TUNING = (
    "samplingratio",
    "maxcolumns",
    "maxcharspercolumn",
    "maxmalformedlogperpartition",
    "driver",
    "isolationlevel",
)
# Programs pass these to readers and writers of every format, though only some have a use for them.
_HABITUAL = ("header", "inferschema", "compression", "mode", "multiline", "mergeschema", "overwriteschema")


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class _Given(NamedTuple):
    name: str  # as the program wrote it
    text: str


class Options:
    """It remembers which options a format has asked for, so that the others can be reported."""

    def __init__(self, given: Mapping[str, object]) -> None:
        # The keys of both are names in lower case.
        self._given: dict[str, _Given] = {}
        self._asked: dict[str, str] = {}
        self.override(given)

    def override(self, given: Mapping[str, object]) -> None:
        for name, value in given.items():
            if value is not None:
                self._given[name.lower()] = _Given(name, as_text(value))

    @overload
    def text(self, name: str, *, alias: str | None = None) -> str | None: ...
    @overload
    def text(self, name: str, default: str, *, alias: str | None = None) -> str: ...
    def text(self, name: str, default: str | None = None, *, alias: str | None = None) -> str | None:
        """`alias` is another name for the same option, which counts if `name` was not given."""
        names = [name] if alias is None else [name, alias]
        self.accept(names)
        for candidate in names:
            if given := self._given.get(candidate.lower()):
                return given.text
        return default

    def flag(self, name: str, default: bool = False) -> bool:
        return self._parsed(name, parse_boolean, default)

    def number(self, name: str, default: int = 0) -> int:
        return self._parsed(name, int, default)

    def _parsed(self, name: str, parse: Callable[[str], T], default: T) -> T:
        text = self.text(name)
        try:
            return default if text is None else parse(text)
        except ValueError as error:
            raise IllegalArgumentException(f"The option {name}: {error}.") from None

    def choice(self, name: str, choices: Collection[str], default: str, *, alias: str | None = None) -> str:
        word = self.text(name, default, alias=alias).lower()
        if word not in choices:
            raise IllegalArgumentException(f"The option {name} is one of {', '.join(choices)}, not {word!r}.")
        return word

    def accept(self, names: Iterable[str]) -> None:
        """Count these as asked for."""
        for name in names:
            self._asked[name.lower()] = name

    def given(self) -> dict[str, str]:
        return dict(self._given.values())

    def unasked(self) -> list[str]:
        return [given.name for key, given in self._given.items() if key not in self._asked]

    def check_unused(self) -> None:
        """Refuse an unsupported option, and point out a mistyped one, which Spark would ignore in silence."""
        for key, (name, text) in self._given.items():
            if key in _FIXED:
                if text.lower() != _FIXED[key]:
                    raise not_supported("Changing a fixed option", f"The option {name}={text}")
            elif key not in (*self._asked, *_TUNING, *_HABITUAL):
                suggestion = nearest(name, list(self._asked.values()))
                print(f"The option `{name}` means nothing here. {suggestion}", file=sys.stderr)
