"""`kindling worker`: this machine's slots, and perhaps its drivers, as part of a cluster."""

import argparse
import os
import secrets
import socket
import time
from contextlib import closing, suppress

from redis import RedisError

from engine.core import build, settings
from engine.core.errors import SetupError
from engine.core.units import parse_duration
from engine.executor import registry, store_nodes
from engine.scheduler.board import Board
from engine.storage.connection import connect
from sparkui.cli.celery_workers import CeleryWorkers, default_slots, slots_in_words
from sparkui.cli.processes import Processes
from sparkui.cli.scaling import Scaler, slot_range


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "kindling worker",
        description="Add this machine's slots to the cluster at KINDLING_REDIS_URL. "
        "Ctrl-C lets their running tasks finish first; a second Ctrl-C does not.",
    )
    parser.add_argument(
        "--slots",
        type=slot_range,
        default=str(default_slots()),
        metavar="N|MIN-MAX",
        help="how many tasks run at once (default %(default)s). With a range, that follows the backlog",
    )
    parser.add_argument(
        "--shrink-after",
        type=parse_duration,
        default="1m",
        metavar="TIME",
        help="how long slots must have been free before a range's are given up (default %(default)s)",
    )
    parser.add_argument("--drivers", action="store_true", help="also run submissions' drivers")
    options = parser.parse_args(arguments)
    settings.check()
    if not settings.data_directory().is_dir():
        raise SetupError(
            f"There is no {settings.data_directory()}. Mount the cluster's data there, or set KINDLING_DATA."
        )
    registry.check_redis(settings.redis_url())
    if options.drivers and settings.store_url():
        store_nodes.check(settings.store_url())
    board = Board(connect(settings.redis_url(), timeout=5))
    build.require_the_service_s(board.redis)
    name = f"{socket.gethostname().partition('.')[0]}-{secrets.token_hex(2)}"
    with Processes() as processes, closing(CeleryWorkers(processes, os.environ, name)) as workers:
        workers.start(options.slots.fewest, options.drivers)
        if processes.run_until(lambda: workers.slots.keys() <= set(board.live_slots()), starting=True):
            print(f"Joined the cluster with {slots_in_words(len(workers.slots))}.", flush=True)
        _follow_cluster(processes, board, Scaler(workers, board, options.slots, options.shrink_after))
        print("Draining: waiting for running tasks to finish. Ctrl-C again stops them.", flush=True)
        with suppress(RedisError):  # then there is nobody to tell
            _leave_cluster(processes, board, list(workers.slots))


def _follow_cluster(processes: Processes, board: Board, scaler: Scaler) -> None:
    """Until a signal asks to stop, or the service comes back as another build."""
    while processes.run_for(seconds=1):
        with suppress(RedisError):
            build.require_the_service_s(board.redis)
            scaler.step()


def _leave_cluster(processes: Processes, board: Board, slots: list[str]) -> None:
    while processes.stop_requests < 2:
        drained = [board.drain(name) for name in slots]  # each is told, even if an earlier one is still busy
        if all(drained):
            break
        time.sleep(0.1)
    for process in processes.all:
        process.kill()
    for name in slots:
        board.leave(name)
