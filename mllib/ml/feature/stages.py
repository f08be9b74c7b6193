"""What the stages that prepare features have in common."""

from __future__ import annotations

from typing import Any

from engine.sql.errors import IllegalArgumentException
from mllib.ml.base import BuiltIn
from mllib.ml.shared import HasInputCol, HasInputCols, HasOutputCol, HasOutputCols


class OneColumn(BuiltIn, HasInputCol, HasOutputCol):
    pass


class SomeColumns(OneColumn, HasInputCols, HasOutputCols):
    """It takes `inputCol` and `outputCol`, or lists of them."""

    def _pairs(self) -> list[tuple[str, str]]:
        given, name = self._given, type(self).__name__
        if (given.inputCol is None) == (given.inputCols is None):
            raise IllegalArgumentException(f"{name} needs either inputCol or inputCols, and not both.")
        if given.inputCol is not None:
            return [(given.inputCol, given.outputCol)]
        if len(given.inputCols) != len(given.outputCols or ()):
            raise IllegalArgumentException(f"{name} needs as many outputCols as inputCols.")
        return list(zip(given.inputCols, given.outputCols))

    def _for_each_column(self, single: str, several: str) -> list[Any]:
        """The values of a parameter that has a second name for a list of them."""
        values = getattr(self._given, several) or [self._needed(single)] * len(self._pairs())
        if len(values) != len(self._pairs()):
            raise IllegalArgumentException(f"{several} needs an item for each input column.")
        return values
