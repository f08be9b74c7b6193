"""What `spark.read` and `df.write` have in common: a format, and its options."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from engine.sql.sources.options import Options

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

PathName = str | os.PathLike[str]
Flag = bool | str | None  # as text, it is "true" or "false"


class Configurable:
    def __init__(self, session: SparkSession) -> None:
        self._session = session
        self._format = session.conf.parsed("spark.sql.sources.default", str)
        self._options: dict[str, object] = {}

    def format(self, source: str) -> Self:
        """Choose the format: csv, json, parquet (the default), orc, text, libsvm or jdbc."""
        self._format = source.lower()
        return self

    def option(self, key: str, value: object) -> Self:
        """Set one of the format's options, which docs/sql.md lists. The case of its name does not matter."""
        self._options = {name: old for name, old in self._options.items() if name.lower() != key.lower()}
        self._options[key] = value
        return self

    def options(self, **options: object) -> Self:
        """Set several options at once."""
        for key, value in options.items():
            self.option(key, value)
        return self

    def _configure(self, format: str | None, arguments: Mapping[str, object]) -> Options:
        """Take in the arguments of the final call, of which None means one that was not given."""
        self._session.conf.take_effect()
        self.format(format or self._format)
        for key, value in arguments.items():
            if value is not None:
                self.option(key, value)
        return Options(self._options)
