"""Telling users' code from ours: the line that made an RDD, and tracebacks without the engine's frames."""

import contextlib
import functools
import itertools
import linecache
import os
import sys
import threading
import traceback
from types import CodeType
from typing import NamedTuple

from engine.core.installation import ROOT


def _directories(*names: str) -> tuple[str, ...]:
    return tuple(os.path.join(ROOT, name, "") for name in names)


# A frame belongs to one of these if the name of its file starts with one of the paths.
_PLUMBING = (contextlib.__file__, functools.__file__, *_directories("jobs/driver/kernel"))
_LIBRARY = (*_directories("engine", "graphx", "mllib"), *_PLUMBING)
_THREADS = (threading.__file__, os.path.join(os.path.dirname(threading.__file__), "concurrent", "futures", "thread.py"))
_NOT_THE_USERS = (*_LIBRARY, *_directories("sparkui", "jobs/driver"), "<frozen ", *_THREADS)
_SHELL_PACKAGES = ("IPython", "decorator")  # which call us to show the value of a user's line

_thread = threading.local()
_call_numbers = itertools.count(1)


class CallSite(NamedTuple):
    """A line of the user's program, and the method that it called, such as `reduceByKey`."""

    operation: str
    file: str
    line: int
    instruction: int = 0  # its place in the compiled code, which tells apart the calls on one line
    call: int = 0  # a number of its own for each time that the program calls us

    def __str__(self) -> str:
        return f"{self.operation} at {os.path.basename(self.file)}:{self.line}"


def call_site() -> CallSite:
    """The user's line that is running, and the method of ours that it called."""
    frame = called = sys._getframe(1)
    while frame.f_back:
        if frame.f_code.co_filename.startswith(_LIBRARY):
            called = frame
        elif str(frame.f_globals.get("__name__")).partition(".")[0] not in _SHELL_PACKAGES:
            break
        frame = frame.f_back
    if frame.f_code.co_filename in _THREADS and hasattr(_thread, "site"):
        return _thread.site
    # The number is kept with the method's variables, so that all the RDDs which that call makes get the same one.
    call = called.f_locals.setdefault("__call_number__", next(_call_numbers))
    return CallSite(_name_of(called.f_code), frame.f_code.co_filename, frame.f_lineno, frame.f_lasti, call)


def _name_of(method: CodeType) -> str:
    """A constructor goes by the name of its class."""
    return method.co_qualname.removesuffix(".__init__") if method.co_name == "__init__" else method.co_name


def remember_source(file: str, text: str) -> None:
    """Have tracebacks and the dashboard show this text for the file, whether or not it is on disk."""
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)


def work_for(site: CallSite) -> None:
    """Set the call site for a thread that Kindling started, whose stack has no line of the user's."""
    _thread.site = site


class UserTraceback(NamedTuple):
    """An exception as plain data, to be shown in another process, which may have the source where this one has not."""

    frames: list[tuple[str, int, str]]  # each one's file, line and function
    message: str
    cause: "UserTraceback | None"

    @classmethod
    def of(cls, error: BaseException, causes: int = 5) -> "UserTraceback":
        """The error with only the user's frames, and with up to `causes` of the errors that led to it."""
        keeps_our_frames = bool(os.environ.get("KINDLING_FULL_TRACEBACK"))
        frames = [
            (frame.f_code.co_filename, line or 0, frame.f_code.co_name)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if keeps_our_frames or not frame.f_code.co_filename.startswith(_NOT_THE_USERS)
        ]
        cause = error.__cause__
        if not cause and not error.__suppress_context__:
            cause = error.__context__
        message = "".join(traceback.format_exception_only(error)).rstrip().removeprefix("engine.core.errors.")
        return cls(frames, message, cls.of(cause, causes - 1) if cause and causes else None)

    def __str__(self) -> str:
        here = os.path.join(sys.path[0], "")  # the script's directory, which on a server is long and says nothing
        stack = traceback.StackSummary.from_list(
            [(file.removeprefix(here), line, name, linecache.getline(file, line)) for file, line, name in self.frames]
        )
        heading = "Traceback (most recent call last):\n" if self.frames else ""
        earlier = f"{self.cause}\n\nThat led to:\n\n" if self.cause else ""
        return earlier + heading + "".join(stack.format()) + self.message
