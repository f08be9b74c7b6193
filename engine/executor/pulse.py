"""How a worker's slots share one heartbeat.

They note in shared memory that they are alive, which costs Redis nothing. Whichever of them first sees that a beat is
due sends it for all, and names any that has fallen silent. So a worker needs no process of its own for that.
"""

import mmap
import time
from typing import Any, NamedTuple

BEAT = 0.45  # seconds, which is just under the time between an idle slot's ticks
_STOOD_STILL = 1.5  # if no slot has beaten for so long, the machine was held up, and none is to blame
# The memory is an array of doubles: these two, and then the time at which each slot was last alive.
_LAST_BEAT, _ROLL_CALLS = 0, 1
_FIRST_SLOT = 2


def slot_name(worker: str, number: int) -> str:
    return f"{worker}-{number}"


def memory_size(slots: int) -> int:
    return 8 * (_FIRST_SLOT + slots)


class Roll(NamedTuple):
    alive: int
    silent: list[int]  # by their numbers


class Pulse:
    def __init__(self, worker: str, number: int, memory: mmap.mmap) -> None:
        """Slots are numbered from 1."""
        self.worker = worker
        self.slot = slot_name(worker, number)
        self._cells: Any = memoryview(memory).cast("d")
        self._own = _FIRST_SLOT + number - 1
        self._roll_calls_answered = self._cells[_ROLL_CALLS]

    def note_alive(self) -> None:
        self._cells[self._own] = time.monotonic()

    def take_beat(self, lease: float) -> Roll | None:
        """If a beat is due, it is now this slot's to send. Two may take the same one, which does no harm."""
        now, last_beat = time.monotonic(), self._cells[_LAST_BEAT]
        if now < last_beat + BEAT:
            return None
        self._cells[_LAST_BEAT] = now
        alive, silent = 0, []
        for number, noted in enumerate(self._cells[_FIRST_SLOT:], start=1):
            if not noted:
                continue
            if now > last_beat + _STOOD_STILL:
                self._cells[_FIRST_SLOT + number - 1] = noted = now
            if now > noted + lease:
                silent.append(number)
            else:
                alive += 1
        return Roll(alive, silent)

    def forget(self, numbers: list[int]) -> None:
        """The board has been told of these silent slots."""
        for number in numbers:
            self._cells[_FIRST_SLOT + number - 1] = 0

    def call_the_roll(self) -> None:
        """Have every slot report to the board, which has lost track of some."""
        self._cells[_ROLL_CALLS] += 1

    def is_called(self) -> bool:
        """True once for each roll call."""
        answered, self._roll_calls_answered = self._roll_calls_answered, self._cells[_ROLL_CALLS]
        return answered != self._roll_calls_answered
