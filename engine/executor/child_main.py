"""What a process does between being forked and running users' code."""

import ctypes
import importlib
import os
import resource
import signal
import socket
import sys
import tempfile
import traceback
from typing import NoReturn

from engine.core.channel import Channel, ChannelClosed
from engine.core.messages.children import Surroundings
from engine.executor.confinement import policy

_CHANNEL_DESCRIPTOR = 3
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def become(entry: str, channel_descriptor: int, output_descriptor: int) -> NoReturn:
    """Run the `main` of the module `entry`, with nothing of the fork server's but its imports."""
    code = 1
    try:
        channel = _detach(channel_descriptor, output_descriptor)
        surroundings = channel.receive().open(Surroundings)
        module = importlib.import_module(entry)
        _enter(surroundings)
        code = module.main(channel) or 0
    except ChannelClosed:
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            os._exit(code)


def _detach(channel_descriptor: int, output_descriptor: int) -> Channel:
    """Leave the fork server's process group, signal handlers and files, keeping only the channel and the output."""
    os.setpgid(0, 0)  # not a session of its own, which would undo `priority.lower`
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output_descriptor, 1)
    os.dup2(output_descriptor, 2)
    os.dup2(channel_descriptor, _CHANNEL_DESCRIPTOR, inheritable=False)
    os.closerange(_CHANNEL_DESCRIPTOR + 1, max(map(int, os.listdir("/dev/fd"))) + 1)
    sys.stdout, sys.stderr = (
        open(descriptor, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False)  # noqa: SIM115
        for descriptor in (1, 2)
    )
    if sys.platform == "linux":
        prctl = ctypes.CDLL(None).prctl
        prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that what it forks stays below it, where it is counted
        with open("/proc/self/oom_score_adj", "w") as score:  # if memory does run out, this goes before Redis
            score.write("1000")
    return Channel(socket.socket(fileno=_CHANNEL_DESCRIPTOR))


def _enter(surroundings: Surroundings) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if "numpy.random" in sys.modules:  # or every child would draw the same numbers
        sys.modules["numpy.random"].seed()
    os.environ.update(surroundings.variables)
    tempfile.tempdir = None  # so that it reads TMPDIR again
    if os.path.isdir(surroundings.directory):  # an operator's directory may be on another machine
        os.chdir(surroundings.directory)
    if surroundings.confinement:
        sys.dont_write_bytecode = True  # it would litter the person's folder, and hide an edit made in the same second
        policy.confine(surroundings.confinement)
