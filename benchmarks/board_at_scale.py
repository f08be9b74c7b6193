"""The task board with hundreds of simulated slots, on a Redis of its own. The figures are Redis's own time."""

import mmap
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from typing import Any

from benchmarks.bench import Bench, require, row
from engine.cluster import supervisor
from engine.core.messages.supervisor import TaskQueues
from engine.executor import pulse
from engine.executor.slot import BUSY_TICK
from engine.scheduler.board import Board, NewTaskSet, SlotReport
from engine.storage.connection import connect
from engine.storage.redis_server import PrivateRedis

MANY_SLOTS, FEW_SLOTS = 500, 4
SLOTS_ON_A_HOST = 4
MANY_APPLICATIONS = 50
CLAIMS = 5_000
TICKET = bytes(2_000)


@contextmanager
def _private_redis() -> Iterator[Any]:
    server = PrivateRedis()
    with subprocess.Popen(server.command) as process:
        try:
            server.wait_until_ready(process)
            yield connect(server.url)
        finally:
            process.kill()
            server.remove()


class Simulation:
    """Slots that call the board as real ones do, and run nothing."""

    def __init__(self, redis: Any, slots: int) -> None:
        self.redis = redis
        self.service = Board(redis)
        self.applications: list[str] = []
        self.slots: list[tuple[Board, pulse.Pulse]] = []
        for host in range(slots // SLOTS_ON_A_HOST):
            name, memory = f"host{host}", mmap.mmap(-1, pulse.memory_size(SLOTS_ON_A_HOST))
            board = Board(redis, worker=name, host=name)
            self.slots += [(board, pulse.Pulse(name, number + 1, memory)) for number in range(SLOTS_ON_A_HOST)]
        self._next_tick = 0.0
        self.claim(slots)

    def submit(self, queues: TaskQueues) -> None:
        """As a new application, in a pool of its own."""
        name = f"app-{len(self.applications)}"
        self.applications.append(name)
        self.service.open_application(name)
        self.service.submit(name, NewTaskSet(0, 0, 0, name, "FAIR", time.time(), 0.05), queues, TICKET)
        self.tick()

    def claim(self, count: int) -> None:
        for board, slot in islice(cycle(self.slots), count):
            board.claim(slot.slot, SlotReport("succeeded"))
            self.tick()

    def tick(self) -> None:
        """Send the heartbeats that are due."""
        if time.monotonic() < self._next_tick:
            return
        self._next_tick = time.monotonic() + BUSY_TICK
        for board, slot in self.slots:
            slot.note_alive()
            if slot.take_beat(lease=60):
                board.beat_worker([])

    def beat_applications(self) -> None:
        for name in self.applications:
            self.service.beat_application(name)


def _tasks(count: int) -> TaskQueues:
    return {"": [(partition, 0) for partition in range(count)]}


def _seconds_for_a_claim(slots: int, applications: int) -> float:
    with _private_redis() as redis:
        simulation = Simulation(redis, slots)
        for _ in range(applications):
            simulation.submit(_tasks(3 * CLAIMS))
        simulation.claim(2 * slots)
        simulation.beat_applications()
        microseconds = 0
        for _ in range(CLAIMS // MANY_SLOTS):
            simulation.tick()
            redis.config_resetstat()
            for board, slot in islice(cycle(simulation.slots), MANY_SLOTS):
                board.claim(slot.slot, SlotReport("succeeded"))
            microseconds += redis.info("commandstats")["cmdstat_fcall"]["usec"]
        require(simulation.service.load().slots == slots, "slots were lost")
        return microseconds / CLAIMS / 1e6


@row
def claim_at_scale(bench: Bench) -> None:
    sizes = {"few": (FEW_SLOTS, 2), "many": (MANY_SLOTS, MANY_APPLICATIONS)}
    runs = [{name: _seconds_for_a_claim(*size) for name, size in sizes.items()} for _ in bench.runs]
    few, many = (statistics.median(run[name] for run in runs) for name in sizes)
    note = f"({many * 1e6:.0f} µs with {MANY_SLOTS} slots, {few * 1e6:.0f} µs with {FEW_SLOTS})"
    bench.report_limit("claim_at_scale", many / few, "× the cost", 1.5, note)


@row
def heartbeats(bench: Bench) -> None:
    """The worst case: every slot has a task that is past its time slice, and other pools are waiting."""
    with _private_redis() as redis:
        simulation = Simulation(redis, MANY_SLOTS)
        for _ in range(MANY_APPLICATIONS):
            simulation.submit(_tasks(1_000))
        simulation.claim(MANY_SLOTS)
        samples = []
        for _ in range(28):
            samples.append((time.monotonic(), redis.info("cpu")))
            simulation.beat_applications()
            while time.monotonic() < samples[-1][0] + supervisor.BEAT:
                simulation.tick()
                time.sleep(0.005)
        require(simulation.service.load().slots == MANY_SLOTS, "slots were lost")
    (start, before), (end, after) = samples[7], samples[-1]
    busy = sum(after[name] - before[name] for name in ("used_cpu_user", "used_cpu_sys"))
    bench.report_limit("heartbeats", 100 * busy / (end - start), "% of a core", 10)


@row
def million_tasks(bench: Bench) -> None:
    """One stage's tasks prefer no slot. The other's prefer one after another, which is the worst that they can do."""
    with _private_redis() as redis:
        redis.config_set("slowlog-log-slower-than", 500)
        redis.config_set("slowlog-max-len", 100_000)
        simulation = Simulation(redis, MANY_SLOTS)
        simulation.submit(_tasks(1_000_000))
        scattered = {
            slot.slot: [(partition, 0) for partition in range(first, 1_000_000, MANY_SLOTS)]
            for first, (_, slot) in enumerate(simulation.slots)
        }
        simulation.submit(scattered)
        simulation.claim(2 * MANY_SLOTS)
        waiting = sum(task_set["waiting"] for task_set in simulation.service.look()["sets"].values())
        require(waiting >= 2_000_000 - 2 * MANY_SLOTS, f"only {waiting} tasks were waiting")
        for name in simulation.applications:
            simulation.service.cancel(name, 0)
            simulation.service.close_application(name)
        longest = max(entry["duration"] for entry in redis.slowlog_get(100_000))
    bench.report_limit("million_tasks", longest / 1000, "ms", 50, "for the longest call")
