"""Calls to Linux that Python has no wrapper for."""

import ctypes
import os
import struct

_libc = ctypes.CDLL(None, use_errno=True)
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522


def call(function: str, *arguments: int | bytes | None) -> int:
    result = getattr(_libc, function)(*(ctypes.c_long(item) if isinstance(item, int) else item for item in arguments))
    if result < 0:
        raise OSError(number := ctypes.get_errno(), f"{function}: {os.strerror(number)}")
    return result


def give_up_privileges() -> None:
    """For good, root's too: running a program cannot bring them back."""
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("capset", struct.pack("=Ii", _CAPABILITY_VERSION_3, 0), bytes(24))
