"""A filter for the system calls by which one user's processes can harm each other, and which Landlock does not see."""

import ctypes
import errno
import os
import struct
from typing import Any

from engine.executor.confinement.kernel import call

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # its column below, and its name to the kernel

# Each table gives a call's number on x86-64, and then on ARM64, which lacks some.

# A filter cannot see paths, so it cannot allow these on a program's own files alone. As on a FAT disk, they succeed
# and change nothing. Leaving the process group is among them, since that is how a supervisor ends everything.
_NO_EFFECT = {
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92, None),
    "fchown": (93, 55),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "utimensat": (280, 88),
    "setpgid": (109, 154),
    "setsid": (112, 157),
}
# Extended attributes hold permissions too. The rest hold memory that no limit would count, or get round this filter.
_REFUSED = {
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
    "removexattrat": (466, 466),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "memfd_create": (319, 279),
    "ioprio_set": (251, 30),
    "io_uring_setup": (425, 425),
}
# These name a process, and may name only the caller: so many of their first arguments must be 0.
_ONLY_ON_ITSELF = {
    "prlimit64": (302, 261, 1),
    "setpriority": (141, 140, 2),
    "sched_setaffinity": (203, 122, 1),
    "sched_setattr": (314, 274, 1),
    "sched_setparam": (142, 118, 1),
    "sched_setscheduler": (144, 119, 1),
}

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06  # instructions of BPF
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # places in what the kernel gives the filter
_ALLOW, _ERRNO = 0x7FFF0000, 0x00050000  # what a filter returns
_X32 = 0x40000000  # from here up, the same calls have other numbers
_PR_SET_SECCOMP, _MODE_FILTER = 22, 2


def is_available() -> bool:
    return os.uname().machine in _MACHINES


def _step(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    """One instruction. A comparison skips so many of those that follow."""
    return struct.pack("=HBBI", code, if_true, if_false, value)


def _program(column: int, architecture: int) -> list[bytes]:
    allow = _step(_RETURN, _ALLOW)
    deny = _step(_RETURN, _ERRNO | errno.EPERM)
    # The tables are for one numbering of the calls, so any other is denied.
    steps = [_step(_LOAD, _ARCHITECTURE), _step(_IF_EQUAL, architecture, if_true=1), deny]
    steps += [_step(_LOAD, _NUMBER), _step(_IF_AT_LEAST, _X32, if_false=1), deny]
    for calls, error in ((_NO_EFFECT, 0), (_REFUSED, errno.ENOTSUP)):
        for numbers in calls.values():
            if number := numbers[column]:
                steps += [_step(_IF_EQUAL, number, if_false=1), _step(_RETURN, _ERRNO | error)]
    for *by_machine, zeros in _ONLY_ON_ITSELF.values():
        checks = []
        for index in range(zeros):
            checks += [_step(_LOAD, _ARGUMENTS + 8 * index), _step(_IF_EQUAL, 0, if_true=1), deny]
        checks.append(allow)
        steps += [_step(_IF_EQUAL, by_machine[column], if_false=len(checks)), *checks]
    return [*steps, allow]


def _utime(
    path: Any, times: object = None, *, ns: object = None, dir_fd: int | None = None, follow_symlinks: bool = True
) -> None:
    """Has no effect, like the real one here, but fails for a missing file, which `Path.touch` then makes."""
    os.stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks)


def restrict() -> None:
    os.utime = _utime
    steps = _program(*_MACHINES[os.uname().machine])
    program = ctypes.create_string_buffer(b"".join(steps))
    call("prctl", _PR_SET_SECCOMP, _MODE_FILTER, struct.pack("HP", len(steps), ctypes.addressof(program)), 0, 0)
