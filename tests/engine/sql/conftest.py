import os
import subprocess
from pathlib import Path

import pytest

from benchmarks.service import wait_for
from engine.sql.plan import nodes  # noqa: F401 - it raises the recursion limit, which Hypothesis minds mid-test
from engine.sql.session import SparkSession


@pytest.fixture
def spark(sc):
    """A session of the test's own, so that its views and settings go with it."""
    session = SparkSession(sc)
    session.conf.set("spark.sql.session.timeZone", "UTC")
    session.conf.take_effect()
    yield session
    session.catalog.clearCache()


@pytest.fixture
def postgres(program, free_ports, tmp_path):
    """The port of a PostgreSQL of the test's own: Debian's, or else the one on PATH."""
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = (debians[-1] if debians else Path(program("initdb"))).parent
    not_root = [] if os.geteuid() else ["unshare", "--user", "--map-user=1000", "--map-group=1000"]  # it insists
    (port,), data = free_ports(1), tmp_path / "database"
    subprocess.run(
        [*not_root, programs / "initdb", "-D", data, "-U", "postgres", "-N", "-E", "UTF8"],
        check=True,
        capture_output=True,
    )
    with subprocess.Popen(
        [*not_root, programs / "postgres", "-D", data, "-p", str(port), "-h", "127.0.0.1", "-k", ""]
    ) as server:
        wait_for(
            lambda: subprocess.run([programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]).returncode == 0
        )
        yield port
        server.terminate()
