"""The supervisor's side of a console: hands its driver the cells that wait in Redis, and announces how each went."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from engine.core import events, settings
from jobs.driver.protocol import cells_key, interrupt_key

ERROR_LENGTH = 20_000


def _checked_table(table: Any) -> dict[str, Any] | None:
    """Users' code could send anything."""

    def text(value: Any) -> str | None:
        return None if value is None else events.storable(str(value)[:200])

    try:
        columns = [[text(name), text(kind), bool(is_number)] for name, kind, is_number in table["columns"][:50]]
        return {
            "columns": columns,
            "rows": [list(map(text, row[:50])) for row in table["rows"][:50]],
            "note": text(table["note"]),
        }
    except (KeyError, TypeError, ValueError):
        return None


class CellFeed:
    def __init__(self, console: int, redis: Any, log: Path) -> None:
        self._console, self._redis, self._log = console, redis, log
        self._running: int | None = None
        self.running_since: float | None = None
        self._active_at, self._next_interrupt = time.monotonic(), 0.0

    def exchange(self, last: dict[str, Any]) -> dict[str, Any]:
        """The next cell, or nothing. By asking, the driver says that the one before has ended."""
        if self._running is not None:
            error = {
                name: events.storable(str(last.get(name, ""))[-ERROR_LENGTH:])
                for name in ("error_name", "error_value", "traceback")
            }
            state = {"": "succeeded", "KeyboardInterrupt": "cancelled"}.get(error["error_name"], "failed")
            changes = {"state": state, "ended": time.time(), "log_end": self._log.stat().st_size, **error}
            self._announce("cell_ended", table=_checked_table(last.get("table")), **changes)
            self._running = self.running_since = None
            self._active_at, self._next_interrupt = time.monotonic(), 0.0
        while waiting := self._redis.lpop(cells_key(self._console)):
            cell = json.loads(waiting)
            if not self._redis.sismember(interrupt_key(self._console), cell["number"]):
                self._running, self.running_since = cell["number"], time.monotonic()
                self._announce("cell_started", state="running", started=time.time(), log_start=self._log.stat().st_size)
                return cell
        return {}

    def must_interrupt(self) -> bool:
        """True each second while a cancelled cell runs, since one signal may come too early, or be caught."""
        if self._running is None or time.monotonic() < self._next_interrupt:
            return False
        if is_cancelled := self._redis.sismember(interrupt_key(self._console), self._running):
            self._next_interrupt = time.monotonic() + 1
        return bool(is_cancelled)

    def has_idled(self, has_tasks: Callable[[], bool]) -> bool:
        """A console is busy while a cell runs or waits, or while a thread that one started has a job."""
        if self._running is not None or time.monotonic() < self._active_at + settings.console_idle():
            return False
        if is_busy := has_tasks() or self._redis.exists(cells_key(self._console)):
            self._active_at = time.monotonic()
        return not is_busy

    def _announce(self, kind: str, **changes: Any) -> None:
        events.publish(
            self._redis, [events.event(kind, submission=self._console, number=self._running, changes=changes)]
        )
