"""The parameter of a pipeline."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from mllib.ml.builtin_stage import BuiltInStage, sets_params
from mllib.ml.converters import TypeConverters
from mllib.ml.params import Param, Params
from mllib.ml.settings import Setting


class PipelineParams(BuiltInStage):
    """The parameter of `Pipeline`."""

    stages: Param = Setting("the transformers and estimators, in order", TypeConverters.toList)

    @sets_params
    def __init__(self, *, stages: Sequence[Params] | None = None) -> None:
        super().__init__()

    @sets_params
    def setParams(self, *, stages: Sequence[Params] | None = None) -> Self:
        """Set the parameters that are named, and leave the others as they are."""
        return self

    def getStages(self) -> list[Any]:
        """The transformers and estimators, in order."""
        return self.getOrDefault(self.stages)

    def setStages(self, value: Sequence[Params]) -> Self:
        """Set the transformers and estimators, in order."""
        return self._set(stages=value)
