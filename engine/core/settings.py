"""What the operator sets, through environment variables. docs/configuration.md describes each."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

from engine.core.errors import SetupError
from engine.core.units import MB, parse_duration, parse_size

T = TypeVar("T")


def setting(name: str, parse: Callable[[str], T], default: str) -> T:
    """The environment variable `name`, or else `default`, as `parse` reads it."""
    try:
        return parse(os.environ.get(name) or default)
    except ValueError as error:
        raise SetupError(f"{name}: {error}") from None


def parse_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"{text!r} is not a whole number above 0")
    return int(text)


def _real_path(text: str) -> Path:
    return _without_links(os.path.abspath(os.path.expanduser(text)))


@cache
def _without_links(path: str) -> Path:
    """Once only, since one request may ask for the home dozens of times."""
    return Path(path).resolve()


def home() -> Path:
    """The database and the secrets. Workers never read it."""
    if chosen := os.environ.get("KINDLING_HOME"):
        return _real_path(chosen)
    import platformdirs  # slow to import, and not needed with KINDLING_HOME

    return platformdirs.user_data_path("kindling")


def data_directory() -> Path:
    """Datasets, scripts, results and spill: the one directory that every machine mounts."""
    chosen = os.environ.get("KINDLING_DATA")
    return _real_path(chosen) if chosen else home() / "data"


def scratch_directory() -> Path:
    return data_directory() / "scratch"


def redis_url_file() -> Path:
    """Where `kindling up` leaves the address of its private Redis."""
    return home() / "redis-url"


def redis_url() -> str:
    if url := os.environ.get("KINDLING_REDIS_URL"):
        return url
    try:
        return redis_url_file().read_text()
    except FileNotFoundError:
        raise SetupError(
            f"No cluster is running in {home()}. Start one with `kindling up`, or set KINDLING_REDIS_URL."
        ) from None


def store_url() -> str:
    """Of the Redis Cluster that holds blocks and shuffles. It is empty if the control Redis does."""
    url = os.environ.get("KINDLING_STORE_URL", "")
    if url == os.environ.get("KINDLING_REDIS_URL"):
        return ""
    if url and is_network_closed():
        raise SetupError("KINDLING_NETWORK=closed is not supported with KINDLING_STORE_URL: it opens only one port.")
    return url


def certificate_authorities() -> dict[str, str]:
    """Those of OpenSSL's variables that are set, with full paths."""
    variables = {}
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        if paths := os.environ.get(name):
            full_paths = [os.path.abspath(path) for path in paths.split(os.pathsep)]
            variables[name] = os.pathsep.join(full_paths)
    return variables


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def store_memory() -> int:
    """How much of each Redis server all applications together may fill before they spill."""
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return setting("KINDLING_STORE_MEMORY", parse_size, str(max(256 * MB, physical // 4)))


def application_store_memory() -> int:
    return setting("KINDLING_APP_STORE_MEMORY", parse_size, str(store_memory() // 2))


def runner_memory() -> int:
    return setting("KINDLING_RUNNER_MEMORY", parse_size, "2g")


def driver_memory() -> int:
    return setting("KINDLING_DRIVER_MEMORY", parse_size, "2g")


def process_limit() -> int:
    return setting("KINDLING_PROCESS_LIMIT", parse_count, "32")


def log_limit() -> int:
    return setting("KINDLING_LOG_LIMIT", parse_size, "10m")


def disk_limit() -> int:
    return setting("KINDLING_DISK_LIMIT", parse_size, "20g")


def opened_directories(name: str) -> list[str]:
    """Directories that the admin has opened to scripts, separated as in PATH."""
    paths = [os.path.expanduser(path) for path in os.environ.get(name, "").split(os.pathsep) if path]
    for path in paths:
        if not os.path.isabs(path) or not os.path.exists(path):
            raise SetupError(f"{name}: {path!r} is not the full path of something that exists")
    return paths


def is_network_closed() -> bool:
    """To users' code."""
    return setting("KINDLING_NETWORK", _parse_closed, "open")


def _parse_closed(text: str) -> bool:
    if text.lower() not in ("open", "closed"):
        raise ValueError(f"{text!r} is neither 'open' nor 'closed'")
    return text.lower() == "closed"


def time_limit() -> float:
    return setting("KINDLING_TIME_LIMIT", parse_duration, "1h")


def slot_lease() -> float:
    return setting("KINDLING_SLOT_LEASE", parse_duration, "3s")


def time_slice() -> float:
    return setting("KINDLING_TIME_SLICE", parse_duration, "1s")


def niceness() -> int:
    """How far a cluster's drivers and runners give way to other processes."""
    return setting("KINDLING_NICENESS", _parse_niceness, "10")


def _parse_niceness(text: str) -> int:
    if not text.isdecimal() or int(text) > 19:
        raise ValueError(f"{text!r} is not a whole number from 0 to 19")
    return int(text)


def driver_places() -> int:
    return setting("KINDLING_DRIVERS", parse_count, "24")


def console_places() -> int:
    return setting("KINDLING_CONSOLES", parse_count, "40")


def console_idle() -> float:
    return setting("KINDLING_CONSOLE_IDLE", parse_duration, "30m")


def history_kept() -> float:
    return setting("KINDLING_HISTORY", parse_duration, "180d")


def check() -> None:
    """Report a mistyped setting at the start, not when some job first needs it."""
    for read in (
        application_store_memory,
        runner_memory,
        driver_memory,
        log_limit,
        disk_limit,
        process_limit,
        time_limit,
        slot_lease,
        time_slice,
        niceness,
        driver_places,
        console_places,
        console_idle,
        history_kept,
        is_network_closed,
        store_url,
    ):
        read()
    for name in ("KINDLING_READABLE", "KINDLING_WRITABLE"):
        opened_directories(name)
