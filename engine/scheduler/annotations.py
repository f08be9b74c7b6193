"""What the driver adds to the scheduler's events for the dashboard: the program's source, and accumulators' values."""

import linecache
from collections import defaultdict
from collections.abc import Iterable

from engine.core.events.driver import ACCUMULATORS_SHOWN, DriverEvent, Place, SourceSeen, StageEnded, StagePlanned
from engine.core.events.limits import MAX_SOURCE
from engine.lineage import ledger


class Annotations:
    def __init__(self) -> None:
        self._files_sent: set[str] = set()
        self._accumulators: dict[int, set[int]] = defaultdict(set)  # those that each stage has added to

    def note_updates(self, stage_id: int, accumulator_ids: Iterable[int]) -> None:
        self._accumulators[stage_id].update(accumulator_ids)

    def complete(self, event: DriverEvent) -> list[DriverEvent]:
        """The event, after the text of each file that it is the first to name."""
        if isinstance(event, StageEnded):
            updated = sorted(self._accumulators.pop(event.stage, ()))
            event.accumulators = ledger.describe(updated[:ACCUMULATORS_SHOWN])
        new_files = _files_named(event) - self._files_sent
        self._files_sent |= new_files
        return [*map(_source_seen, new_files), event]


def _files_named(event: DriverEvent) -> set[str]:
    if isinstance(event, StagePlanned):
        return {event.file, *(rdd.file for rdd in event.rdds)}
    return {event.file} if isinstance(event, Place) else set()


def _source_seen(file: str) -> SourceSeen:
    text = "".join(linecache.getlines(file))
    return SourceSeen(file=file, text=text[:MAX_SOURCE])
