"""What a batch's tasks tell the driver, beside their rows. It travels in an accumulator."""

from __future__ import annotations

from typing import Literal, NamedTuple

from engine.api.accumulators import Accumulator, AccumulatorParam
from engine.lineage.taskcontext import current_task

Measure = Literal["input rows", "late rows", "earliest event", "latest event"]


class SavedState(NamedTuple):
    """The version of one partition's state that a batch has made."""

    files: list[str]
    rows: int
    size: int
    rows_updated: int
    rows_removed: int


class Findings:
    """A partition may be computed twice in a batch, as by two actions in `foreachBatch`. It counts once."""

    def __init__(self) -> None:
        self.measures: dict[tuple[Measure, int, int], int] = {}  # the numbers are the operator's and the partition's
        self.states: dict[tuple[int, int], SavedState] = {}

    def values(self, measure: Measure, operator: int) -> list[int]:
        return [value for key, value in self.measures.items() if key[:2] == (measure, operator)]

    def __repr__(self) -> str:
        return "what a stream's batch has read and kept"


class _Merging(AccumulatorParam):
    def zero(self, value: Findings) -> Findings:
        return Findings()

    def addInPlace(self, value1: Findings, value2: Findings) -> Findings:
        for key, value in value2.measures.items():
            extreme = min if key[0] == "earliest event" else max
            value1.measures[key] = extreme(value, value1.measures.get(key, value))
        value1.states |= value2.states
        return value1


class Reports:
    def __init__(self) -> None:
        self._accumulator = Accumulator(Findings(), _Merging())

    # In tasks

    def measured(self, measure: Measure, operator: int, value: int) -> None:
        findings = Findings()
        findings.measures[measure, operator, current_task().partition] = value
        self._accumulator.add(findings)

    def saved(self, operator: int, partition: int, state: SavedState) -> None:
        findings = Findings()
        findings.states[operator, partition] = state
        self._accumulator.add(findings)

    # On the driver

    @property
    def findings(self) -> Findings:
        return self._accumulator.value

    def clear(self) -> None:
        self._accumulator.value = Findings()
