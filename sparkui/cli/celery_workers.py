"""Starting this machine's Celery workers, for `kindling up` and `kindling worker`."""

import argparse
import os
import tempfile
from collections.abc import Mapping

from engine.core import settings
from engine.executor import pulse
from engine.executor.confinement import network, policy
from sparkui.cli.processes import Process, Processes, python

MOST_SLOTS = 256
MOST_SLOTS_BY_DEFAULT = 8
# What the built-in applications' tasks import. The slots' fork servers do it once for all runners.
PRELOAD = (
    "engine.storage.connection",
    "engine.api.context",
    "fsspec.implementations.local",
    "graphx",
    "mllib.algorithms.linear",
    "mllib.algorithms.seeding",
    "numpy.random",
)
_SERVICE_SECRETS = ("DATABASE_URL", "KINDLING_OIDC_CLIENT_SECRET", "KINDLING_TOKEN")


def default_slots() -> int:
    return min(settings.cores(), MOST_SLOTS_BY_DEFAULT)


def slots_in_words(count: int) -> str:
    return "1 slot" if count == 1 else f"{count} slots"


def slot_count(text: str) -> int:
    if not text.isdecimal() or int(text) > MOST_SLOTS:
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 to {MOST_SLOTS}")
    return int(text)


class CeleryWorkers:
    """One for each slot, and perhaps one for drivers."""

    def __init__(self, processes: Processes, environment: Mapping[str, str], name: str) -> None:
        self._processes = processes
        self._environment = {key: value for key, value in environment.items() if key not in _SERVICE_SECRETS}
        self._name = name
        self._pulse_file = tempfile.TemporaryFile()  # noqa: SIM115 - until `close`
        self._pulse_file.truncate(pulse.memory_size(MOST_SLOTS))
        self.slots: dict[str, Process] = {}  # by name, in the order of their numbers

    def start(self, slots: int, drivers: bool) -> None:
        if slots or drivers:
            network.check(settings.redis_url())
        if os.geteuid() == 0:
            print("Note: this is running as root. On a shared machine, give Kindling a user of its own.", flush=True)
        if warning := policy.shortcoming():
            print(f"Warning: {warning}", flush=True)
        if drivers:
            self._processes.start(Process("drivers' worker", python("jobs.driver.worker"), self._environment))
        for _ in range(slots):
            self.add_slot()

    def add_slot(self) -> None:
        name, descriptor = pulse.slot_name(self._name, len(self.slots) + 1), self._pulse_file.fileno()
        command = python("engine.executor.slot_worker", name, str(descriptor), *PRELOAD)
        self.slots[name] = self._processes.start(Process(f"slot {name}", command, self._environment, [descriptor]))

    def remove_last_slot(self) -> None:
        _, process = self.slots.popitem()
        self._processes.stop(process)

    def close(self) -> None:
        self._pulse_file.close()
