"""How `kindling worker --slots MIN-MAX` follows the backlog."""

import argparse
import time
from typing import NamedTuple

from engine.scheduler.board import Board
from sparkui.cli.celery_workers import CeleryWorkers, slot_count, slots_in_words


class SlotRange(NamedTuple):
    fewest: int
    most: int


def slot_range(text: str) -> SlotRange:
    fewest, dash, most = text.partition("-")
    found = SlotRange(slot_count(fewest), slot_count(most if dash else fewest))
    if found.fewest > found.most:
        raise argparse.ArgumentTypeError("must have the smaller number first, as in 1-8")
    return found


class Scaler:
    """Adds slots while tasks wait for one, and drains them one by one after some have been free for a while."""

    def __init__(self, workers: CeleryWorkers, board: Board, limits: SlotRange, patience: float) -> None:
        self._workers = workers
        self._board = board
        self._limits = limits
        self._patience = patience
        self._last_backlog = 0
        self._last_needed = time.monotonic()
        self._is_draining = False

    def step(self) -> None:
        """To be called about once a second."""
        load, count = self._board.load(), len(self._workers.slots)
        if load.waiting or not load.free:
            self._last_needed = time.monotonic()
        backlog = max(0, load.waiting - load.free)
        lasting_backlog, self._last_backlog = min(backlog, self._last_backlog), backlog
        if self._is_draining or (count > self._limits.fewest and time.monotonic() > self._last_needed + self._patience):
            self._shrink()
        elif lasting_backlog and count < self._limits.most:
            # At most twice as many at a step, since the last to be added may still be starting.
            for _ in range(min(lasting_backlog, self._limits.most - count, max(1, count))):
                self._workers.add_slot()
            print(f"Tasks are waiting, so this worker has {slots_in_words(len(self._workers.slots))}.", flush=True)

    def _shrink(self) -> None:
        *_, last = self._workers.slots
        self._is_draining = not self._board.drain(last)
        if not self._is_draining:
            self._workers.remove_last_slot()
            self._board.leave(last)
            print(f"Slots are free, so this worker has {len(self._workers.slots)}.", flush=True)
