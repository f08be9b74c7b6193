"""The supervisor of an operator's driver: `python -m engine.cluster.sidecar DESCRIPTOR cluster|SLOTS`.

With a number, it is `local[k]`: it also runs a private Redis and that many slots, as plain processes.
It ends when the driver's pipe closes, however the driver ended, and takes all that it started with it.
"""

import math
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from engine.core import settings
from engine.core.channel import Channel, ChannelClosed
from engine.core.errors import SetupError
from engine.executor.forkserver import ForkServer
from engine.storage.redis_server import PrivateRedis


def _warn(text: str) -> None:
    print(text, file=sys.stderr)


class LocalCluster:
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
        import engine.executor.slot  # noqa: F401 - only now, so that Redis starts meanwhile

        self._server = ForkServer(["engine.executor.runner"], os.environ, copy_this_process=True)
        cleanup.callback(self._server.stop)
        redis.wait_until_ready(process)
        self.url = redis.url
        self._slots: dict[str, int] = {}
        cleanup.callback(self._stop_slots)
        for number in range(1, slots + 1):
            self._start_slot(f"local-{number}")

    def _start_slot(self, name: str) -> None:
        from engine.executor.slot import Slot

        if pid := os.fork():  # safe, since a sidecar has no threads
            self._slots[name] = pid
            return
        try:
            self._channel.close()
            Slot(name, self.url, self._server).serve(linger=math.inf)
        finally:
            os._exit(1)

    def replace_dead_slots(self) -> None:
        for name, pid in list(self._slots.items()):
            if os.waitpid(pid, os.WNOHANG)[0]:
                self._start_slot(name)

    def _stop_slots(self) -> None:
        for pid in self._slots.values():
            os.kill(pid, signal.SIGKILL)
        for pid in self._slots.values():
            os.waitpid(pid, 0)


def supervise(channel: Channel, master: str, cleanup: ExitStack) -> None:
    local = None if master == "cluster" else LocalCluster(int(master), channel, cleanup)
    from redis import RedisError

    from engine.cluster.supervisor import BEAT, Refused, Supervisor, Terms

    offer: Callable[[str], None]
    if local:
        url, terms = local.url, Terms(local.scratch, "default", shares_cluster=False, warn=_warn)
        offer = lambda slot: None  # noqa: E731 - these slots never stop listening for their bell
    else:
        from engine.executor import celery_app

        url, terms = settings.redis_url(), Terms(settings.scratch_directory(), "operator", warn=_warn)
        app = celery_app.create("operator", url)
        offer = lambda slot: celery_app.offer(app, slot)  # noqa: E731
    supervisor = Supervisor(url, terms, offer)
    try:
        while True:
            if select.select([channel], [], [], BEAT)[0]:
                channel.read()
            elif local:
                local.replace_dead_slots()
            while message := channel.next_message():
                if (answer := supervisor.handle(message)) is not None:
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
        from engine.io import staging

        staging.sweep_recorded(staging.records_of(scratch / application))


def main() -> None:
    channel = Channel(socket.socket(fileno=int(sys.argv[1])))
    os.set_inheritable(channel.fileno(), False)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with suppress(ChannelClosed), ExitStack() as cleanup:
        try:
            supervise(channel, sys.argv[2], cleanup)
        except SetupError as error:
            channel.send({"error": str(error)})
    os._exit(0)


if __name__ == "__main__":
    main()
