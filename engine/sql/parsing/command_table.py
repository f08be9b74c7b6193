"""Commands that are only keywords and names need no parser. Each is a pattern, with a function of its groups."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.parsing.queries import Queries

Command = Callable[..., DataFrame | None]
# In a pattern these words stand for groups, and a space for any white space.
_PLACEHOLDERS = {
    "NAME": r"((?:`[^`]+`|\w+)(?:\.(?:`[^`]+`|\w+))*)",
    "TEXT": r"'((?:[^'\\]|\\.)*)'",
    "LIST": r"\s*\((.*)\)",
    " ": r"\s+",
}


def answer(queries: Queries, rows: Sequence[Sequence[Any]] = (), schema: str | None = None) -> DataFrame:
    return queries.session.createDataFrame(list(rows), schema or t.StructType())


class Commands:
    def __init__(self) -> None:
        self._by_keyword: dict[str, list[tuple[str, Command]]] = {}

    def matching(self, pattern: str) -> Callable[[Command], Command]:
        """A decorator. The function is given the `Queries`, and then each group. It need not answer."""

        def register(command: Command) -> Command:
            keywords, _, rest = pattern.partition(" ")
            for keyword in keywords.split("|"):
                self._by_keyword.setdefault(keyword, []).append((rest, command))
            return command

        return register

    def run(self, queries: Queries, text: str) -> DataFrame | None:
        """None if the text is none of these commands."""
        keyword, *rest = text.split(maxsplit=1) or [""]
        for pattern, command in self._by_keyword.get(keyword.lower(), ()):
            expanded = re.sub("|".join(_PLACEHOLDERS), lambda word: _PLACEHOLDERS[word[0]], pattern)
            if found := re.fullmatch(expanded, "".join(rest), re.IGNORECASE | re.DOTALL):
                result = command(queries, *found.groups())
                return answer(queries) if result is None else result
        return None
