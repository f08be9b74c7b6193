"""The parameter of the stage that is written in SQL."""

from __future__ import annotations

from typing import Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.settings import text


class SQLTransformerParams(BuiltInStage):
    """The parameters of `SQLTransformer`."""

    statement = text("the query, in which __THIS__ stands for the input")

    @sets_params
    def __init__(self, *, statement: str | None = None) -> None:
        super().__init__()

    @sets_params
    def setParams(self, *, statement: str | None = None) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getStatement(self) -> str:
        """The query, in which __THIS__ stands for the input."""
        return self.getOrDefault(self.statement)

    def setStatement(self, value: str) -> Self:
        """Set the query, in which __THIS__ stands for the input."""
        return self._set(statement=value)
