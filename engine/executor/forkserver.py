"""The fork server: starts drivers and runners in milliseconds, by forking a process that has their imports done.

On a cluster it is a fresh interpreter that holds no secret, and never sees one: a child gets its orders through its
own channel. It also ends each child's process group, when the child exits or its supervisor lets go of it.
"""

import importlib
import os
import selectors
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NoReturn

from engine.core import settings
from engine.core.collector import loading_for_good
from engine.executor import priority

# One thread for each slot, one hash seed for all runners, and big arrays reused rather than mapped afresh.
TUNING = {
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "JE_ARROW_MALLOC_CONF": "background_thread:false",  # or importing Arrow starts a thread, and we fork after that
    "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
}
HARMLESS_VARIABLES = ("PATH", "LANG", "LC_ALL", "TZ", "PYTHONPATH", "OPENBLAS_CORETYPE", "KINDLING_FULL_TRACEBACK")


def harmless_environment() -> dict[str, str]:
    harmless = {name: os.environ[name] for name in HARMLESS_VARIABLES if name in os.environ}
    return harmless | settings.certificate_authorities()


class ForkServer:
    """The supervisors' handle. Processes forked from the one that made it may all use it."""

    def __init__(self, preload: Sequence[str], environment: Mapping[str, str], copy_this_process: bool = False) -> None:
        """A copy starts sooner than a fresh interpreter, but suits only `local[k]`, which has nothing to hide."""
        self._preload = preload
        self._environment = {**environment, **TUNING}
        self._start(copy_this_process)

    def _start(self, copy_this_process: bool = False) -> None:
        self._requests, requests = socket.socketpair(type=socket.SOCK_DGRAM)
        self._lifeline, lifeline = socket.socketpair()
        with requests, lifeline:
            descriptors = [requests.fileno(), lifeline.fileno()]
            if not copy_this_process:
                numbers = [*descriptors, settings.niceness()]
                command = [sys.executable, "-P", "-m", __name__, *map(str, numbers), *self._preload]
                self._process = subprocess.Popen(
                    command, env=self._environment, pass_fds=descriptors, start_new_session=True
                )
            elif os.fork() == 0:
                self._lifeline.close()
                _serve(requests, lifeline, self._preload, niceness=0)

    def fork(self, entry: str, descriptors: Sequence[int]) -> None:
        """Ask for a child that runs the module `entry`. The descriptors are its channel, its output and its status."""
        try:
            socket.send_fds(self._requests, [entry.encode()], descriptors)
        except OSError:  # it has died
            self._start()
            socket.send_fds(self._requests, [entry.encode()], descriptors)

    def stop(self) -> None:
        """Return once it has ended its children, and gone."""
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)
            self._lifeline.recv(1)


def _preload(modules: Sequence[str]) -> None:
    with loading_for_good():
        for module in modules:
            importlib.import_module(module)


def _kill_group(pid: int) -> None:
    for kill in (os.kill, os.killpg):  # the first is for a child that has not yet made its group
        with suppress(ProcessLookupError, PermissionError):
            kill(pid, signal.SIGKILL)


class Server:
    """The fork server's own loop. It waits for requests, for children to exit, and for supervisors to let go."""

    def __init__(self, requests: socket.socket, lifeline: socket.socket) -> None:
        self._requests, self._lifeline = requests, lifeline
        self._children: dict[int, socket.socket] = {}  # each with the socket on which its supervisor hears of it
        self._selector = selectors.PollSelector()
        self._signalled, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        for source in (requests, self._signalled, lifeline):
            self._selector.register(source, selectors.EVENT_READ)

    def serve(self) -> None:
        while True:
            for key, _ in self._selector.select():
                if key.fileobj is self._lifeline:  # every supervisor has gone
                    return
                if key.fileobj is self._requests:
                    self._fork()
                elif key.fileobj == self._signalled:
                    os.read(self._signalled, 4096)
                    self._reap()
                elif key.data in self._children:  # its supervisor has let go of it
                    self._selector.unregister(key.fileobj)
                    _kill_group(key.data)

    def _fork(self) -> None:
        entry, (channel, output, status_descriptor), _, _ = socket.recv_fds(self._requests, 1024, 3)
        status = socket.socket(fileno=status_descriptor)
        if entry.decode() not in sys.modules:  # a kernel's IPython, which takes no memory until somebody wants one
            _preload([entry.decode()])
        try:
            pid = os.fork()  # safe, since TUNING keeps what is preloaded from starting threads
        except OSError:  # the supervisor sees its child gone, and tries again
            status.close()
        else:
            if pid == 0:
                from engine.executor import child_main  # preloaded; here, since every driver imports this module

                child_main.become(entry.decode(), channel, output)
            self._children[pid] = status
            self._selector.register(status, selectors.EVENT_READ, pid)
            with suppress(OSError):
                status.sendall(b"%d\n" % pid)
        os.close(channel)
        os.close(output)

    def _reap(self) -> None:
        """End the process group of each child that has exited, and tell its supervisor the exit code."""
        while self._children:
            pid, wait_status = os.waitpid(-1, os.WNOHANG)
            if pid == 0:
                return
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL)
            with self._children.pop(pid) as status, suppress(OSError):
                with suppress(KeyError):
                    self._selector.unregister(status)
                status.sendall(b"%d\n" % os.waitstatus_to_exitcode(wait_status))

    def end_children(self) -> None:
        for pid in self._children:
            _kill_group(pid)
        for pid in self._children:
            os.waitpid(pid, 0)


def _serve(requests: socket.socket, lifeline: socket.socket, preload: Sequence[str], niceness: int) -> NoReturn:
    server = Server(requests, lifeline)
    _preload(["engine.executor.child_main", *preload])
    priority.lower(niceness)
    try:
        server.serve()
    finally:
        server.end_children()
        os._exit(0)


if __name__ == "__main__":
    _serve(
        requests=socket.socket(fileno=int(sys.argv[1])),
        lifeline=socket.socket(fileno=int(sys.argv[2])),
        niceness=int(sys.argv[3]),
        preload=sys.argv[4:],
    )
