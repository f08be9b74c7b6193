"""`kindling backup` and `kindling restore`, on both databases, and the rest of operating a service."""

import re
import signal
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import pytest
from backports import tarfile

from tests.harness.homes import migrated
from tests.harness.metrics import parsed
from tests.harness.service import KINDLING, Client, Service, outside_environment, wait_for

ROOT = Path(__file__).parents[2]
KEEPS_WRITING = """
import itertools, os, pyspark, time
def write(_):
    os.chdir(os.path.expanduser("~"))
    for number in itertools.count():
        with open(f"busy-{number % 5}", "w") as file:
            file.write("x" * 100_000)
        if number % 3 == 0:
            os.remove(file.name)
        time.sleep(0.001)
pyspark.SparkContext().range(3, numSlices=3).foreach(write)
"""


@pytest.fixture(scope="module")
def postgres(program, free_ports, tmp_path_factory):
    """Gives the URL of a new, empty database."""
    directory = tmp_path_factory.mktemp("postgres")
    (port,) = free_ports(1)
    not_root = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]  # PostgreSQL insists
    initdb = [program("initdb"), "-D", directory, "-U", "kindling", "-A", "trust", "-N", "-E", "UTF8"]
    subprocess.run([*not_root, *initdb], check=True, capture_output=True)
    address = f"postgres://kindling@127.0.0.1:{port}"

    def connect():
        with suppress(psycopg.OperationalError):
            return psycopg.connect(f"{address}/postgres", autocommit=True)

    def create(name):
        with wait_for(connect) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{address}/{name}"

    command = [program("postgres"), "-D", directory, "-p", str(port), "-h", "127.0.0.1", "-k", "", "-F"]
    with subprocess.Popen([*not_root, *command], stderr=subprocess.DEVNULL) as server:
        yield create
        server.send_signal(signal.SIGINT)


def kindling(home, *arguments, command=KINDLING, **settings):
    environment = outside_environment() | {"KINDLING_HOME": str(home), **settings}
    return subprocess.run([*command, *arguments], env=environment, capture_output=True, text=True)


def succeeds(*arguments, **settings):
    done = kindling(*arguments, **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(*arguments, **settings):
    done = kindling(*arguments, **settings)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def as_before(client, service):
    return Client(service.address, client.session.headers["Authorization"].removeprefix("Bearer "))


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_a_busy_service_comes_back(database, request, tmp_path):
    old_settings, new_settings = {"KINDLING_DRIVERS_PER_USER": "1"}, {"KINDLING_DATA": str(tmp_path / "elsewhere")}
    if database == "PostgreSQL":
        create = request.getfixturevalue("postgres")
        old_settings["DATABASE_URL"], new_settings["DATABASE_URL"] = create("busy"), create("back")
    else:
        migrated(tmp_path / "old")
    file = tmp_path / "kindling.tar.gz"
    with Service(tmp_path / "old", slots=1, settings=old_settings) as old:
        teacher = old.client("teacher", "--staff")
        dataset = teacher.upload("edges.txt", "a b\nb a\n")
        finished = teacher.submit(app="pagerank", dataset=dataset)
        result = teacher.result(finished)
        running = teacher.submit(code=KEEPS_WRITING)
        queued = teacher.submit(code="print(open('edges.txt').read(), end='')", datasets=[dataset])
        wait_for(lambda: any(old.home.glob("data/folders/*/busy-*")) and teacher.get(running)["state"] == "running")
        metrics = parsed(teacher.session.get(f"{old.address}/metrics").text)
        old.run("backup", str(file))
        assert teacher.get(running)["state"] == "running"

        processes = old.processes()
        old.process.terminate()  # as systemd does
        assert old.process.wait(30) == 0
        wait_for(lambda: not any(map(is_alive, processes)), 5)

    assert set(metrics["kindling_part_up"].values()) == {1}
    assert metrics["kindling_submissions"] == {"queued": 1, "running": 1, "succeeded": 1, "failed": 0, "cancelled": 0}
    assert metrics["kindling_slots"] == {"busy": 1, "idle": 0}
    assert metrics["kindling_tasks"] == {"waiting": 2, "running": 1, "suspended": 0}

    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with tarfile.open(file) as tar:
        assert not [name for name in tar.getnames() if re.search("scratch|uploads|datasets-of", name)]
    succeeds(tmp_path / "new", "restore", file, **new_settings)
    assert (tmp_path / "new/secret-key").read_text() == (old.home / "secret-key").read_text()
    with Service(tmp_path / "new", slots=1, settings=new_settings) as new:
        teacher = as_before(teacher, new)
        assert teacher.result(finished) == result
        assert teacher.request("GET", "files/datasets/edges.txt").text == "a b\nb a\n"
        assert teacher.get(running)["error"].startswith("Interrupted")
        assert teacher.wait(queued)["state"] == "succeeded" and teacher.log(queued) == "a b\nb a\n"
        assert teacher.submit(code="pass") == queued + 1


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def tables(url):
    with psycopg.connect(url) as connection:
        return connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()


FAILS_LATE = """
import os
from sparkui.cli.main import main
os.sync = lambda: os.kill(os.getpid(), 15)
main()
"""


def test_an_earlier_schema_on_postgresql_and_restores_that_fail(postgres, tmp_path):
    earlier, empty = postgres("earlier"), postgres("empty")
    file, home = tmp_path / "backup", tmp_path / "new"
    succeeds(tmp_path / "old", "manage", "migrate", "jobs", "0003", DATABASE_URL=earlier)
    with psycopg.connect(earlier) as connection:
        connection.execute("INSERT INTO jobs_joinlink VALUES (DEFAULT, 'kept', false, 7, now())")
    succeeds(tmp_path / "old", "backup", file, DATABASE_URL=earlier)

    assert "Set DATABASE_URL" in refusal(home, "restore", file)
    assert "database (DATABASE_URL) is not empty" in refusal(home, "restore", file, DATABASE_URL=earlier)
    stopped = refusal(home, "restore", file, command=[sys.executable, "-c", FAILS_LATE], DATABASE_URL=empty)
    assert "Nothing was restored" in stopped
    assert tables(earlier) and not tables(empty) and not home.exists()

    succeeds(home, "restore", file, DATABASE_URL=empty)
    succeeds(home, "manage", "migrate", "--check", DATABASE_URL=empty)
    with psycopg.connect(empty) as connection:
        assert connection.execute("SELECT code, places FROM jobs_joinlink").fetchall() == [("kept", 7)]


def test_a_released_home_is_restored_and_mistakes_lose_nothing(tmp_path):
    with tarfile.open(ROOT / "tests/release/sets/74590bb/home.tar.xz") as tar:
        tar.extractall(tmp_path, filter="tar")
    old, new, file = tmp_path / "home", tmp_path / "made/new", tmp_path / "backup"
    assert "There is no service" in refusal(new, "backup", file)
    assert "is not a backup" in refusal(old, "backup", old / "kindling.sqlite3")
    assert "cannot be kept in" in refusal(old, "backup", old / "data/backup")
    succeeds(old, "backup", file)

    assert "is not empty" in refusal(old, "restore", file)
    assert "set KINDLING_DATA" in refusal(new, "restore", file, KINDLING_DATA=str(old / "data"))
    (tmp_path / "cut").write_bytes(file.read_bytes()[:-5])
    assert "is damaged" in refusal(new, "restore", tmp_path / "cut")
    assert not new.parent.exists() and not list(tmp_path.glob(".kindling-backup-*"))

    succeeds(new, "restore", file)
    succeeds(new, "manage", "migrate", "--check")
    datasets = [path.relative_to(old) for path in old.glob("data/datasets/*/*")]
    assert datasets and all((new / path).read_bytes() == (old / path).read_bytes() for path in datasets)
    (new / "restore-unfinished").touch()
    assert "has not finished" in refusal(new, "up", "--port", "0")


def test_the_manual_s_systemd_units(program, tmp_path):
    units = re.findall(r"```ini\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.DOTALL)
    files = [tmp_path / name for name in ("kindling.service", "kindling-backup.service", "kindling-backup.timer")]
    for file, unit in zip(files, units, strict=True):
        file.write_text(unit.replace("/opt/kindling", sys.prefix))
    checked = subprocess.run([program("systemd-analyze"), "verify", *files], capture_output=True, text=True)
    assert checked.returncode == 0 and "kindling" not in checked.stderr, checked.stderr
