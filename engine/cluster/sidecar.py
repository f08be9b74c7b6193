"""The supervisor of an operator's driver: `python -m engine.cluster.sidecar DESCRIPTOR cluster|SLOTS`.

With a number, it is `local[k]`: it also runs a private Redis and that many slots, as plain processes.
It ends when the driver's pipe closes, however the driver ended, and takes all that it started with it.

Redis's client and Celery are imported inside functions, so that a private Redis starts while the first loads, and
`local[k]` never loads the second.
"""

import math
import mmap
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from engine.core import settings
from engine.core.channel import Channel, ChannelClosed
from engine.core.collector import loading_for_good
from engine.core.errors import SetupError
from engine.core.messages.supervisor import Refusal
from engine.executor import pulse
from engine.executor.forkserver import ForkServer
from engine.storage.redis_server import PrivateRedis


def _warn(text: str) -> None:
    print(text, file=sys.stderr)


def _offer_nothing(slot: str) -> None:
    """Local slots never stop listening for their bell, so they need no message."""


class LocalCluster:
    """A private Redis, a fork server and some slots. They end when `cleanup` does."""

    def __init__(self, slots: int, channel: Channel, cleanup: ExitStack) -> None:
        self._channel = channel
        redis = PrivateRedis()
        cleanup.callback(redis.remove)
        self.scratch = Path(
            cleanup.enter_context(tempfile.TemporaryDirectory(prefix="kindling-", ignore_cleanup_errors=True))
        )
        process = subprocess.Popen(redis.command, stdout=subprocess.DEVNULL)
        cleanup.callback(process.wait)
        cleanup.callback(process.kill)
        with loading_for_good():
            import engine.executor.slot  # noqa: F401 - only now, so that Redis starts meanwhile

        self._server = ForkServer(["engine.executor.runner"], os.environ, copy_this_process=True)
        cleanup.callback(self._server.stop)
        redis.wait_until_ready(process)
        self.url = redis.url
        self._shared_memory = mmap.mmap(-1, pulse.memory_size(slots))
        self._slots: dict[int, int] = {}  # each one's process id, by its number
        cleanup.callback(self._stop_slots)
        for number in range(1, slots + 1):
            self._start_slot(number)

    def _start_slot(self, number: int) -> None:
        from engine.executor.slot import Slot

        if pid := os.fork():  # safe, since a sidecar has no threads
            self._slots[number] = pid
            return
        try:
            self._channel.close()
            Slot(pulse.Pulse("local", number, self._shared_memory), self.url, self._server).serve(linger=math.inf)
        finally:
            os._exit(1)

    def replace_dead_slots(self) -> None:
        for number, pid in list(self._slots.items()):
            exited_pid, _ = os.waitpid(pid, os.WNOHANG)
            if exited_pid:
                self._start_slot(number)

    def _stop_slots(self) -> None:
        for pid in self._slots.values():
            os.kill(pid, signal.SIGKILL)
        for pid in self._slots.values():
            os.waitpid(pid, 0)


def supervise(channel: Channel, master: str, cleanup: ExitStack) -> None:
    local = None if master == "cluster" else LocalCluster(int(master), channel, cleanup)
    with loading_for_good():
        from redis import RedisError

        from engine.cluster.supervisor import BEAT, Refused, Supervisor, Terms

    offer: Callable[[str], None]
    if local:
        url = local.url
        terms = Terms(local.scratch, "default", shares_cluster=False, warn=_warn)
        offer = _offer_nothing
    else:
        with loading_for_good():
            from engine.executor import celery_app

        url = settings.redis_url()
        terms = Terms(settings.scratch_directory(), "operator", warn=_warn)
        offer = partial(celery_app.offer, celery_app.create("operator", url))
    supervisor = Supervisor(url, terms, offer)
    try:
        while True:
            readable, _, _ = select.select([channel], [], [], BEAT)
            if readable:
                channel.read()
            elif local:
                local.replace_dead_slots()
            while message := channel.next_message():
                answer = supervisor.handle(message)
                if answer is not None:
                    channel.send(answer)
            supervisor.beat()
    except RedisError as error:
        raise SetupError(f"The cluster's Redis cannot be reached: {error}") from None
    except Refused as error:
        raise SetupError(str(error)) from None
    finally:
        _sweep_after(terms.scratch_root, supervisor.application)
        with suppress(RedisError):
            supervisor.close("its driver ended without stopping")


def _sweep_after(scratch: Path, application: str | None) -> None:
    """A driver that did not stop its application may have been killed in the middle of a write."""
    if application:
        from engine.io import staging  # here, since it is seldom needed and would slow every start

        staging.sweep_recorded(staging.records_of(scratch / application))


def main() -> None:
    channel = Channel(socket.socket(fileno=int(sys.argv[1])))
    os.set_inheritable(channel.fileno(), False)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with suppress(ChannelClosed), ExitStack() as cleanup:
        try:
            supervise(channel, sys.argv[2], cleanup)
        except SetupError as error:
            channel.send(Refusal(str(error)))
    os._exit(0)


if __name__ == "__main__":
    main()
