"""What a submission's driver and runners may reach."""

import os
import resource
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from engine.core import settings
from engine.core.installation import COMPAT_DIRECTORY, OWN_PACKAGES, ROOT
from engine.core.messages.children import Confinement
from engine.executor.confinement import kernel, landlock, network, seccomp
from engine.storage.redis_url import tls_paths

WARNING_KEY = "confinement:warning"  # workers leave their shortcoming here, for the pages
_SYSTEM = [
    *("/bin", "/lib", "/lib64", "/sbin", "/usr"),
    *("/dev/random", "/dev/urandom", "/sys/devices/system/cpu", "/sys/fs/cgroup"),
    *(f"/proc/{name}" for name in ("self", "cpuinfo", "meminfo", "stat")),
    *(f"/etc/{name}" for name in ("fonts", "group", "ld.so.cache", "localtime", "mime.types", "os-release", "passwd")),
    *(f"/etc/{name}" for name in ("gai.conf", "hosts", "nsswitch.conf", "pki/ca-trust", "resolv.conf", "ssl/certs")),
    "/etc/debian_version",  # without which pip does not start
    f"/etc/python3.{sys.version_info.minor}/sitecustomize.py",  # Debian's Python links to it from its own library
]


def shortcoming() -> str:
    """What this machine cannot enforce, as a sentence, or nothing."""
    if not landlock.version():
        return (
            "Scripts are not confined, because this machine has no Landlock (Linux 5.13 or later). "
            "Whoever may run code can read and change all that the service can, its database and secrets too."
        )
    if landlock.version() < landlock.SCOPES_SIGNALS or not seccomp.is_available():
        return (
            "Scripts are kept to their own files, but can interfere with each other's processes. "
            "Preventing that takes Linux 6.12 or later, on x86-64 or ARM64."
        )
    return ""


def rules(readable: Sequence[str], writable: Sequence[str], redis_url: str, store_url: str = "") -> Confinement:
    """These paths, and what every program needs. A supervisor works that out, since a child knows no settings."""
    service_state = [settings.home(), settings.data_directory()]
    # A clone's own directory is on the path, but only our packages in it are Python's: there may be secrets beside.
    python = [sys.prefix, sys.base_prefix, *(path for path in sys.path if path and os.path.abspath(path) != ROOT)]
    common = [
        *python,
        *(os.path.join(ROOT, package) for package in OWN_PACKAGES),
        COMPAT_DIRECTORY,
        *settings.opened_directories("KINDLING_READABLE"),
        *_certificates(redis_url),
        *tls_paths(store_url),
    ]
    redis = urlsplit(redis_url)
    is_network_closed = settings.is_network_closed()
    return Confinement(
        readable=[*_without([*_SYSTEM, *common], service_state), *readable],
        writable=[*_without(settings.opened_directories("KINDLING_WRITABLE"), service_state), *writable],
        sockets=[unquote(redis.path)] if redis.scheme == "unix" else [],
        file_size=settings.disk_limit(),
        is_network_closed=is_network_closed,
        tcp_redis=network.tcp_server(redis_url) if is_network_closed else None,
    )


def for_another_engine(allowed: Confinement, programs: Sequence[str]) -> Confinement:
    """A driver of real Spark also reads those programs, and its executors must reach it over the network."""
    service_state = [settings.home(), settings.data_directory()]
    readable = [*allowed["readable"], *_without(programs, service_state)]
    return {**allowed, "readable": readable, "is_network_closed": False, "tcp_redis": None}


def _certificates(redis_url: str) -> Iterator[str]:
    """What TLS reads. A directory of authorities often has links to files that lie elsewhere."""
    trusted = [path for paths in settings.certificate_authorities().values() for path in paths.split(os.pathsep)]
    for path in [*trusted, *tls_paths(redis_url)]:
        yield path
        yield from map(str, Path(path).glob("????????.[0-9]"))  # OpenSSL looks them up by these hashed names


def _without(paths: Iterable[str | Path], hidden: Sequence[Path]) -> Iterator[str]:
    """A rule covers all that is below it, so a directory with a hidden one inside is replaced by its other contents."""
    for path in map(Path, paths):
        real = path.resolve()
        if not any(secret.is_relative_to(real) for secret in hidden):
            yield str(path)
        elif real not in hidden:
            yield from _without((child for child in real.glob("*") if not child.is_symlink()), hidden)


def confine(allowed: Confinement) -> None:
    """Confine this process and all that it starts, as far as this machine can."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (allowed["file_size"], allowed["file_size"]))
    if landlock.version():
        os.environ["JOBLIB_MULTIPROCESSING"] = "0"  # or importing scikit-learn would warn that /dev/shm is closed
        kernel.give_up_privileges()
        rights = {
            landlock.READ: allowed["readable"],
            landlock.WRITE: [*allowed["writable"], os.devnull, "/dev/zero"],
            landlock.CONNECT: allowed["sockets"],
        }
        redis = allowed["tcp_redis"]
        path_rules = [(path, right) for right, paths in rights.items() for path in paths]
        landlock.restrict(path_rules, only_tcp_port=redis["port"] if redis else None)
        if seccomp.is_available():
            seccomp.restrict()
            if allowed["is_network_closed"]:
                seccomp.restrict_sockets(allow_tcp=redis is not None)
                network.explain_refusals(redis)
