"""What a query says of each batch. Each record is a dictionary, whose entries are also its attributes."""

from __future__ import annotations

import json
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine.sql.streaming.batches import MicroBatches, Outcome

__all__ = ["SinkProgress", "SourceProgress", "StateOperatorProgress", "StreamingQueryProgress"]


class _Record(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"{type(self).__name__} has no {name}, only {', '.join(self)}.")
        return self[name]

    @property
    def json(self) -> str:
        """All of it, as one line of JSON."""
        return json.dumps(self, separators=(",", ":"))

    @property
    def prettyJson(self) -> str:
        """All of it, as indented JSON."""
        return json.dumps(self, indent=2)

    def __str__(self) -> str:
        return self.prettyJson


class StreamingQueryProgress(_Record):
    """One batch: its `batchId`, `numInputRows`, `eventTime`, `sources`, `stateOperators` and `sink`."""


class SourceProgress(_Record):
    """What one source gave a batch: `numInputRows`, from `startOffset` to `endOffset`."""


class StateOperatorProgress(_Record):
    """One operator's state: `numRowsTotal`, `numRowsUpdated`, `numRowsRemoved` and `numRowsDroppedByWatermark`."""


class SinkProgress(_Record):
    """The sink's `description`, and its `numOutputRows`, which is -1 if it does not count them."""


def as_text(microseconds: int) -> str:
    moment = datetime.fromtimestamp(microseconds // 1000 / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def progress_of(
    batches: MicroBatches, outcome: Outcome, names: dict[str, Any], seconds: float, seconds_since_last: float
) -> StreamingQueryProgress:
    def rates(rows: int) -> dict[str, float]:
        arriving = rows / seconds_since_last if seconds_since_last else 0.0
        return {"numInputRows": rows, "inputRowsPerSecond": arriving, "processedRowsPerSecond": rows / seconds}

    planned, starts, findings, output_rows = outcome
    sources = []
    for number, (source, start, end) in enumerate(zip(batches.sources, starts, planned.ends)):
        rows = sum(findings.values("input rows", number))
        sources.append(SourceProgress(description=source.description, startOffset=start, endOffset=end, **rates(rows)))
    return StreamingQueryProgress(
        names,
        timestamp=as_text(planned.now),
        batchId=planned.batch,
        batchDuration=round(seconds * 1000),
        **rates(sum(source.numInputRows for source in sources)),
        durationMs={"triggerExecution": round(seconds * 1000)},
        eventTime=_event_times(outcome, len(batches.plan.watermarks)),
        stateOperators=[_state_of(outcome, number, each.name) for number, each in enumerate(batches.plan.operators)],
        sources=sources,
        sink=SinkProgress(description=batches.sink.description, numOutputRows=output_rows),
    )


def _event_times(outcome: Outcome, watermark_count: int) -> dict[str, str]:
    times = {"watermark": outcome.planned.watermark} if watermark_count else {}
    if latest := outcome.findings.values("latest event", 0):
        times |= {"min": min(outcome.findings.values("earliest event", 0)), "max": max(latest)}
    return {name: as_text(moment) for name, moment in times.items()}


def _state_of(outcome: Outcome, number: int, name: str) -> StateOperatorProgress:
    parts = [state for (operator, _), state in outcome.findings.states.items() if operator == number]
    return StateOperatorProgress(
        operatorName=name,
        numRowsTotal=sum(part.rows for part in parts),
        numRowsUpdated=sum(part.rows_updated for part in parts),
        numRowsRemoved=sum(part.rows_removed for part in parts),
        memoryUsedBytes=sum(part.size for part in parts),
        numRowsDroppedByWatermark=sum(outcome.findings.values("late rows", number)),
        numShufflePartitions=len(parts),
    )
