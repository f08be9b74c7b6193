"""The options of a reader or a writer. As in Spark, the case of their names does not matter."""

from __future__ import annotations

import sys
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from engine.core.conf import boolean
from engine.sql.errors import IllegalArgumentException, nearest, not_supported

T = TypeVar("T")
# Spark's options that could change a result, with the values at which they do not.
_UNSUPPORTED = {
    **dict.fromkeys(["allownumericleadingzeros"], "false"),
    **dict.fromkeys(["allowbackslashescapinganycharacter", "allowunquotedcontrolchars", "prefersdecimal"], "false"),
    **dict.fromkeys(["dropfieldifallnull", "infertimestamp", "ignorecorruptfiles", "ignoremissingfiles"], "false"),
    **dict.fromkeys(["allowsinglequotes", "allownonnumericnumbers", "enforceschema", "escapequotes"], "true"),
    **dict.fromkeys(["modifiedbefore", "modifiedafter", "chartoescapequoteescaping", "timestampntzformat"], None),
    **dict.fromkeys(
        ["createtablecolumntypes", "createtableoptions", "sessioninitstatement", "singlevariantcolumn"], None
    ),
    "locale": "en-us",
    "unescapedquotehandling": "stop_at_delimiter",
    "pretty": "false",
}
# Those that only tune Spark, or that a reader and a writer share though one has no use for them.
_HARMLESS = (
    *("samplingratio", "maxcolumns", "maxcharspercolumn", "maxmalformedlogperpartition", "driver", "isolationlevel"),
    *("header", "inferschema", "compression", "mode", "multiline", "mergeschema", "overwriteschema"),
)


class Options:
    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given: dict[str, tuple[str, str]] = {}
        self._asked: dict[str, str] = {}
        self.override(given)

    def override(self, given: Mapping[str, Any]) -> None:
        self._given |= {
            name.lower(): (name, str(value).lower() if isinstance(value, bool) else str(value))
            for name, value in given.items()
            if value is not None
        }

    def unasked(self) -> list[str]:
        return [name for key, (name, _) in self._given.items() if key not in self._asked]

    def text(self, names: str, default: Any = None) -> Any:
        """Of several names for one option, the first that was given."""
        self._asked |= {name.lower(): name for name in names.split()}
        return next((self._given[name][1] for name in names.lower().split() if name in self._given), default)

    def _parsed(self, name: str, parse: Any, default: Any) -> Any:
        try:
            return default if (text := self.text(name)) is None else parse(text)
        except ValueError as error:
            raise IllegalArgumentException(f"The option {name}: {error}.") from None

    def flag(self, name: str, default: bool = False) -> bool:
        return self._parsed(name, boolean, default)

    def number(self, name: str, default: int = 0) -> int:
        return self._parsed(name, int, default)

    def choice(self, names: str, choices: Collection[str], default: str) -> str:
        if (word := self.text(names, default).lower()) not in choices:
            raise IllegalArgumentException(
                f"The option {names.split()[0]} is one of {', '.join(choices)}, not {word!r}."
            )
        return word

    def all_used_by(self, user: T) -> T:
        """Spark passes over a mistyped option in silence. Here it is pointed out."""
        for key, (name, value) in self._given.items():
            if key in _UNSUPPORTED and value.lower() != _UNSUPPORTED[key]:
                raise not_supported(f"The option {name}={value}")
            if key not in (*self._asked, *_UNSUPPORTED, *_HARMLESS):
                print(
                    f"The option `{name}` means nothing here. {nearest(name, list(self._asked.values()))}",
                    file=sys.stderr,
                )
        return user
