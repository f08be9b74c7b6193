"""The supervisor's side of a console: hands its driver the cells that wait in Redis, and announces how each went."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args

from engine.core import events, settings
from engine.core.events.cluster import CellChanged
from engine.core.events.driver import EndState
from jobs.driver.messages import NextCell, NoCell, RunCell
from jobs.driver.protocol import cells_key, checked_error, interrupt_key

MAX_TABLE_SIDE = 50  # rows, and columns
MAX_TABLE_TEXT = 200


def _checked_table(table: Any) -> dict[str, Any] | None:
    """Users' code could send anything."""

    def text(value: object) -> str | None:
        return None if value is None else events.storable(str(value)[:MAX_TABLE_TEXT])

    try:
        columns, rows = table["columns"][:MAX_TABLE_SIDE], table["rows"][:MAX_TABLE_SIDE]
        return {
            "columns": [[text(name), text(kind), bool(is_number)] for name, kind, is_number in columns],
            "rows": [list(map(text, row[:MAX_TABLE_SIDE])) for row in rows],
            "note": text(table["note"]),
        }
    except (KeyError, TypeError, ValueError):
        return None


class CellFeed:
    def __init__(self, console: int, redis: Any, log: Path) -> None:
        self._console = console
        self._redis = redis
        self._log = log
        self._running: int | None = None  # the cell's number
        self.running_since: float | None = None
        self._active_at = time.monotonic()
        self._next_interrupt = 0.0

    def exchange(self, request: NextCell) -> RunCell | NoCell:
        """The next cell that has not been cancelled. By asking, the driver says that the one before has ended."""
        if self._running is not None:
            self._end_cell(self._running, request)
        while waiting := self._redis.lpop(cells_key(self._console)):
            cell = RunCell(**json.loads(waiting))
            if not self._is_cancelled(cell.number):
                self._start_cell(cell.number)
                return cell
        return NoCell()

    def _start_cell(self, number: int) -> None:
        self._running = number
        self.running_since = time.monotonic()
        self._announce("cell_started", number, state="running", started=time.time(), log_start=self._log.stat().st_size)

    def _end_cell(self, number: int, ending: NextCell) -> None:
        self._announce(
            "cell_ended",
            number,
            state=ending.state if ending.state in get_args(EndState) else "failed",
            ended=time.time(),
            log_end=self._log.stat().st_size,
            error_name=checked_error(ending.error_name),
            error_value=checked_error(ending.error_value),
            traceback=checked_error(ending.traceback),
            table=_checked_table(ending.table),
        )
        self._running = self.running_since = None
        self._active_at = time.monotonic()
        self._next_interrupt = 0.0

    def _is_cancelled(self, number: int) -> bool:
        return bool(self._redis.sismember(interrupt_key(self._console), number))

    def must_interrupt(self) -> bool:
        """True each second while a cancelled cell runs, since one signal may come too early, or be caught."""
        if self._running is None or time.monotonic() < self._next_interrupt or not self._is_cancelled(self._running):
            return False
        self._next_interrupt = time.monotonic() + 1
        return True

    def has_idled(self, has_tasks: Callable[[], bool]) -> bool:
        """A console is busy while a cell runs or waits, or while a thread that one started has a job."""
        if self._running is not None or time.monotonic() < self._active_at + settings.console_idle():
            return False
        if has_tasks() or self._redis.exists(cells_key(self._console)):
            self._active_at = time.monotonic()
            return False
        return True

    def _announce(self, kind: Literal["cell_started", "cell_ended"], number: int, **changes: Any) -> None:
        events.publish(self._redis, CellChanged(type=kind, submission=self._console, number=number, changes=changes))
