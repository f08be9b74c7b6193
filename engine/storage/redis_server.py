"""Finding or installing Redis, and running a private one."""

import fcntl
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

from engine.core import settings
from engine.core.errors import SetupError
from engine.core.units import MB

OLDEST_MAJOR_VERSION = 7


def find_redis() -> str:
    """Redis or Valkey from PATH, or else conda-forge's Redis, installed once into the user's cache."""
    for name in ("redis-server", "valkey-server"):
        path = shutil.which(name)
        if path and _major_version(path) >= OLDEST_MAJOR_VERSION:
            return path
    import platformdirs  # slow to import, and not needed with a Redis on PATH

    prefix = platformdirs.user_cache_path("kindling") / "redis"
    if not (prefix / "ready").exists():
        _install(prefix)
    return str(prefix / "bin" / "redis-server")


def _major_version(path: str) -> int:
    banner = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
    match = re.search(r"v=(\d+)", banner)
    return int(match[1]) if match else 0


def _install(prefix: Path) -> None:
    prefix.mkdir(parents=True, exist_ok=True)
    with open(prefix.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (prefix / "ready").exists():
            return
        print(f"Found no Redis 7 or later on PATH, so installing conda-forge's into {prefix} …", file=sys.stderr)
        # In a process of its own, since the installer leaves threads behind and our callers fork.
        command = [sys.executable, "-P", "-m", "engine.storage.conda_install", str(prefix), "redis-server >=7"]
        installer = subprocess.run(command, capture_output=True, text=True)
        if installer.returncode:
            reason = installer.stderr.strip().split("\n")[-1]
            raise SetupError(
                f"Could not install Redis ({reason}). Install it yourself, with `apt install redis-server` or "
                "`brew install redis`. The service, though not local[k], can also use the Redis at KINDLING_REDIS_URL."
            )
        (prefix / "ready").touch()


class PrivateRedis:
    """A Redis on a Unix socket, behind a password, that keeps nothing on disk."""

    def __init__(self) -> None:
        executable = find_redis()
        # A socket's path may be about 100 bytes long, which a home or TMPDIR can exceed by itself.
        self.directory = Path(tempfile.mkdtemp(prefix="kindling-redis-", dir="/tmp"))
        self.socket = self.directory / "socket"
        password = secrets.token_hex(24)
        self.url = f"unix://default:{password}@{quote(str(self.socket))}"
        options = {
            "port": 0,
            "unixsocket": self.socket,
            "unixsocketperm": 700,
            "requirepass": password,
            "dir": self.directory,
            "save": '""',
            "logfile": "/dev/null",  # its advice is about saving to disk, which this one never does
            # Eviction would drop queues and leases, so applications keep to a quota well under this limit.
            "maxmemory": 2 * settings.store_memory() + 512 * MB,
            "maxmemory-policy": "noeviction",
        }
        configuration = self.directory / "redis.conf"
        configuration.write_text("".join(f"{name} {value}\n" for name, value in options.items()))
        self.command = [executable, str(configuration)]

    def wait_until_ready(self, process: "subprocess.Popen[bytes]", seconds: float = 20) -> None:
        deadline = time.monotonic() + seconds
        while process.poll() is None and time.monotonic() < deadline:
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(os.fspath(self.socket)) == 0:
                    return
            time.sleep(0.002)
        raise SetupError(f"Redis did not start. Try `{self.command[0]} --version`.")

    def remove(self) -> None:
        shutil.rmtree(self.directory, ignore_errors=True)
