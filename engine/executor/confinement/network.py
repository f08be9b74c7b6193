"""Closing the network to users' code (KINDLING_NETWORK), while its connections to Redis still work.

The kernel does the closing. With Redis on a Unix socket, seccomp refuses every other kind of socket. With Redis on TCP,
it allows plain TCP too, and Landlock allows that to Redis's port alone. What is changed here in Python's `socket` only
gives a refusal a clear message.
"""

import errno
import socket
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from engine.core import settings
from engine.core.errors import SetupError
from engine.core.messages.children import TcpServer
from engine.executor.confinement import landlock, seccomp
from engine.storage.redis_url import address_of

CLOSED = "The network is closed to code on this server (KINDLING_NETWORK). Upload what you need to your folder."


def check(redis_url: str) -> None:
    """Refuse to run users' code on a machine that was asked to close the network, and cannot."""
    if not settings.is_network_closed():
        return
    if not landlock.version() or not seccomp.is_available():
        needed = "Linux 5.13 or later, with Landlock, on x86-64 or ARM64"
    elif _is_tcp(redis_url) and landlock.version() < landlock.RESTRICTS_TCP:
        needed = "Linux 6.7 or later, or else a Redis on a Unix socket"
    else:
        return
    raise SetupError(f"KINDLING_NETWORK: this machine cannot close the network to users' code. That takes {needed}.")


def _is_tcp(redis_url: str) -> bool:
    return urlsplit(redis_url).scheme in ("redis", "rediss")


def tcp_server(redis_url: str) -> TcpServer | None:
    """A supervisor looks up Redis's name, since its child will be unable to ask a name server."""
    if not _is_tcp(redis_url):
        return None
    host, port = address_of(redis_url)
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except socket.gaierror:  # the child then fails to connect, and says so
        found = []
    return TcpServer(host=host, port=port, addresses=[str(address[0]) for *_, address in found])


def explain_refusals(redis: TcpServer | None) -> None:
    """Have Python's sockets name the setting, in place of "Permission denied" or an unknown host."""
    for method in ("__init__", "bind", "connect", "listen"):
        setattr(socket.socket, method, _explained(getattr(socket.socket, method)))
    look_up = socket.getaddrinfo

    def getaddrinfo(host: Any, port: Any, *options: Any, **named_options: Any) -> list[Any]:
        if not redis or (host, port) != (redis["host"], redis["port"]):
            raise _refusal()
        return [found for address in redis["addresses"] for found in look_up(address, port, *options, **named_options)]

    socket.getaddrinfo = getaddrinfo


def _explained(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def explained(self: socket.socket, *arguments: Any, **options: Any) -> Any:
        try:
            return method(self, *arguments, **options)
        except PermissionError:
            if self.family == socket.AF_UNIX and method.__name__ != "listen":  # that is about a file
                raise
            raise _refusal() from None

    return explained


def _refusal() -> OSError:
    return OSError(errno.ENETUNREACH, CLOSED)
