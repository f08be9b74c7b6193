"""What `spark.read` and `df.write` have in common: a format, and its options."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from engine.sql.sources.options import Options

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

PathName = str | os.PathLike[str]
Flag = bool | str | None  # as text, it is "true" or "false"


class Configurable:
    """Its subclasses each define `format` and `option`, so that an editor knows what those return."""

    def __init__(self, session: SparkSession) -> None:
        self._session = session
        self._format = session.conf.parsed("spark.sql.sources.default", str)
        self._options: dict[str, object] = {}

    def _set_options(self, options: Mapping[str, object]) -> None:
        """Each replaces any earlier one of its name, in whatever case."""
        for key, value in options.items():
            self._options = {name: old for name, old in self._options.items() if name.lower() != key.lower()}
            self._options[key] = value

    def _configure(self, format: str | None, arguments: Mapping[str, object]) -> Options:
        """Take in the arguments of the final call, of which None means one that was not given."""
        self._session.conf.take_effect()
        self._format = (format or self._format).lower()
        self._set_options({key: value for key, value in arguments.items() if value is not None})
        return Options(self._options)
