"""Several hosts on one machine: network namespaces that are joined by a bridge. Making them takes root."""

import secrets
import subprocess
from contextlib import ExitStack
from typing import NamedTuple, Self

NETWORK = "198.19.253"  # from the range that is reserved for testing networks
OWN_ADDRESS = f"{NETWORK}.1"


def _ip(arguments: str) -> None:
    subprocess.run(["ip", *arguments.split()], check=True)


class Host(NamedTuple):
    name: str
    address: str

    @property
    def prefix(self) -> list[str]:
        """What to put before a command, to run it there and under that host's name."""
        return ["ip", "netns", "exec", self.name, "unshare", "--uts", "sh", "-c", 'hostname $0; exec "$@"', self.name]

    def cut_off(self) -> None:
        _ip(f"link set {self.name} down")

    def reconnect(self) -> None:
        _ip(f"link set {self.name} up")


class Hosts(ExitStack):
    def __init__(self, count: int) -> None:
        super().__init__()
        self._bridge = f"kindling{secrets.token_hex(2)}"
        self.all = [Host(f"{self._bridge}-{number}", f"{NETWORK}.{number + 1}") for number in range(1, count + 1)]

    def __enter__(self) -> Self:
        with ExitStack() as made:
            _ip(f"link add {self._bridge} up type bridge")
            made.callback(_ip, f"link delete {self._bridge}")
            _ip(f"address add {OWN_ADDRESS}/24 dev {self._bridge}")
            for name, address in self.all:
                _ip(f"netns add {name}")
                made.callback(_ip, f"netns delete {name}")
                _ip(f"link add {name} master {self._bridge} up type veth peer name eth0 netns {name}")
                made.callback(_ip, f"link delete {name}")
                _ip(f"-n {name} address add {address}/24 dev eth0")
                _ip(f"-n {name} link set eth0 up")
                _ip(f"-n {name} link set lo up")
            self.push(made.pop_all())
        return self
