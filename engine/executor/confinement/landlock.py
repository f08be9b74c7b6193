"""Landlock, by which a process gives up its access to most files, and to every process that it did not start."""

import os
import stat
import struct
import sys
from collections.abc import Iterable

from engine.executor.confinement.kernel import call

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
SCOPES_SIGNALS = 6  # the version, from Linux 6.12

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIRECTORY = 1, 2, 4, 8
_MAKE_DEVICES, _TRUNCATE, _DEVICE_IOCTL = 1 << 6 | 1 << 11, 1 << 14, 1 << 15
CONNECT = 1 << 16  # to a Unix socket
READ = _EXECUTE | _READ_FILE | _READ_DIRECTORY
WRITE = (1 << 17) - 1 & ~_MAKE_DEVICES & ~_DEVICE_IOCTL
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | CONNECT
_RIGHTS_IN_VERSION = {1: 13, 2: 14, 3: 15, 5: 16, 9: 17}


def version() -> int:
    """0 where there is no Landlock."""
    try:
        return call("syscall", _CREATE_RULESET, None, 0, 1) if sys.platform == "linux" else 0
    except OSError:
        return 0


def restrict(rules: Iterable[tuple[str, int]]) -> None:
    """From now on, this process and its children have only these rights, at and below these paths."""
    known = (1 << max(count for since, count in _RIGHTS_IN_VERSION.items() if since <= version())) - 1
    scopes = 0b11 if version() >= SCOPES_SIGNALS else 0  # signals, and abstract Unix sockets
    ruleset = call("syscall", _CREATE_RULESET, struct.pack("=QQQ", known, 0, scopes), 24, 0)
    for path, rights in rules:
        try:
            place = os.open(path, os.O_PATH)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue
        if allowed := rights & known & (known if stat.S_ISDIR(os.fstat(place).st_mode) else _OF_FILES):
            call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, place), 0)
        if not path.startswith("/proc/"):  # /proc makes its files anew, without their rules, unless they are held open
            os.close(place)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
