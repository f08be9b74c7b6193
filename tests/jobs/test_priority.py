"""Drivers and runners give way to the service."""

import os
from pathlib import Path

import psutil

from engine.core.messages.children import Surroundings
from engine.executor.child import Child
from engine.executor.forkserver import ForkServer, harmless_environment
from engine.executor.limits import Limits
from tests.harness.service import wait_for

WAITS = "def main(channel):\n    print('started')\n    while True:\n        channel.receive()\n"


def test_a_child_has_the_lower_priority_and_a_process_group_of_its_own(tmp_path):
    (tmp_path / "waits.py").write_text(WAITS)
    server = ForkServer([], harmless_environment() | {"PYTHONPATH": str(tmp_path)})
    surroundings, printed = Surroundings(str(tmp_path), {}, None), []
    child = Child(server, "waits", surroundings, surroundings, Limits(), printed.append)
    try:
        wait_for(lambda: child.wait(0.1) or (printed and child.pid))
        assert psutil.Process(child.pid).nice() == min(19, os.nice(0) + 10)
        assert os.getpgid(child.pid) == child.pid
        session = Path(f"/proc/{child.pid}/autogroup")
        assert not session.exists() or session.read_text().split()[-1] == "10"
    finally:
        child.end()
        server.stop()
