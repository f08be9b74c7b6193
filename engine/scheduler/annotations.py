"""What the driver adds to the scheduler's events for the dashboard: the program's source, and accumulators' values."""

import linecache
import time
from collections import defaultdict
from collections.abc import Iterable

from engine.core.events import Event, event
from engine.core.units import KB
from engine.lineage import accumulators

MAX_SOURCE = 200 * KB


class Annotations:
    def __init__(self) -> None:
        self._files_sent: set[str] = set()
        self._accumulators: dict[int, set[int]] = defaultdict(set)

    def note_updates(self, stage_id: int, accumulator_ids: Iterable[int]) -> None:
        self._accumulators[stage_id].update(accumulator_ids)

    def complete(self, bare: Event) -> list[Event]:
        """The event, after the text of any file that it is the first to name, which the pages may not read."""
        timed = {**bare, "time": time.time()}
        if bare["type"] == "stage_ended":
            timed["accumulators"] = accumulators.describe(sorted(self._accumulators.pop(bare["stage"], ()))[:100])
        files = {place["file"] for place in (bare, *bare.get("rdds", ())) if "file" in place} - self._files_sent
        self._files_sent |= files
        return [
            *(event("source_seen", file=file, text="".join(linecache.getlines(file))[:MAX_SOURCE]) for file in files),
            timed,
        ]
