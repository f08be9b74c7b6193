import gc
import json
import os
import shutil
import socket
import subprocess
import textwrap
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, settings

import engine
from engine.api.context import SparkContext
from engine.core.conf import SparkConf
from engine.storage.connection import connect
from engine.storage.redis_server import PrivateRedis
from jobs.builtin import running
from jobs.builtin.catalog import CATALOG
from jobs.builtin.outputs.caveats import Caveats
from jobs.builtin.outputs.frames import FRAMES_FILE
from tests.harness.homes import migrated
from tests.harness.installation import Installation, build_wheel
from tests.harness.service import KINDLING, Service, outside_environment

engine.activate()
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# The first has no tabs or toolbars to draw, and so opens a page in a fraction of the time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# Emulating a GPU is slow. Tabs that share a process also share the scripts that it has compiled.
BROWSER_FLAGS = ["--disable-gpu", "--disable-software-rasterizer", "--process-per-site"]
# Each of these starts a service, a server, a browser or a cluster of its own, so `make quick` leaves its tests out.
SLOW_FIXTURES = {"browser", "install_wheel", "new_context", "new_service", "program", "service", "spread_out", "submit"}
# `make quick` does not even import these. The directories need a service, and each of the files takes many seconds.
SLOW_PATHS = (
    "cluster",
    "release",
    "sparkui",
    "engine/io/test_commit.py",
    "engine/io/test_compression.py",
    "engine/io/test_files.py",
    "engine/io/test_s3.py",
    "engine/io/test_tables.py",
    "engine/rdd/test_against_lists.py",
    "engine/rdd/test_lineage.py",
    "engine/scheduler/test_board.py",
    "engine/sql/test_adaptive.py",
    "engine/sql/test_against_duckdb.py",
    "engine/sql/test_against_spark.py",
    "engine/sql/test_csv_columns.py",
    "engine/sql/test_databases.py",
    "engine/sql/test_delta.py",
    "engine/sql/test_fast_numbers.py",
    "engine/sql/test_fast_text.py",
    "engine/sql/test_fast_xml_and_ciphers.py",
    "engine/sql/test_global_windows.py",
    "engine/sql/test_json_columns.py",
    "engine/sql/test_keys.py",
    "engine/sql/test_long_values.py",
    "engine/sql/test_lowered_casts.py",
    "engine/sql/test_plans.py",
    "engine/sql/test_spread_out.py",
    "engine/sql/test_streams.py",
    "engine/sql/test_time_kernels.py",
    "engine/storage/test_spilling.py",
    "engine/test_show_data.py",
    "engine/test_streaming.py",
    "graphx/test_algorithms.py",
    "graphx/test_frames.py",
    "graphx/test_graph.py",
    "graphx/test_pagerank.py",
    "jobs/builtin/test_cluster_lessons.py",
    "jobs/builtin/test_directories.py",
    "jobs/builtin/test_doubtful_files.py",
    "jobs/builtin/test_graphs.py",
    "jobs/builtin/test_kmeans.py",
    "jobs/builtin/test_logistic_regression.py",
    "jobs/builtin/test_pagerank.py",
    "jobs/builtin/test_pick_model.py",
    "jobs/builtin/test_sql.py",
    "jobs/builtin/test_trained.py",
    "jobs/builtin/test_why_spark.py",
    "jobs/test_assignments.py",
    "jobs/test_files.py",
    "jobs/test_input_forms.py",
    "jobs/test_institution.py",
    "jobs/test_people.py",
    "jobs/test_permissions.py",
    "jobs/test_running.py",
    "jobs/test_staff_actions.py",
    "mllib/ml/test_against_spark.py",
    "mllib/ml/test_stages.py",
    "mllib/test_model_quality.py",
    "mllib/test_linear.py",
    "test_docs.py",
    "test_examples.py",
)


def is_slow_path(path):
    return any(path.is_relative_to(Path(__file__).parent / slow) for slow in SLOW_PATHS)


def pytest_ignore_collect(collection_path, config):
    if config.option.markexpr == "not slow" and is_slow_path(collection_path):
        return True
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if is_slow_path(item.path) or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")
    # The longest files go first, or one worker would still be in one of them when the others had finished.
    items.sort(key=lambda item: item.path.parent.name not in ("cluster", "sparkui"))


def pytest_configure():
    gc.set_threshold(20_000)  # at its usual pace, the collector takes a tenth of the time of importing


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all the libraries that the tests have imported


def stop_context():
    if SparkContext._active_spark_context:
        SparkContext._active_spark_context.stop()


@pytest.fixture
def sc():
    """One `local[2]` context, shared for as long as no test needs another."""
    yield SparkContext.getOrCreate(SparkConf().setMaster("local[2]"))


@pytest.fixture(scope="session", autouse=True)
def _no_context_left():
    yield
    stop_context()


@pytest.fixture(scope="module")
def spread_out():
    """Has `sc` treat small data as it does large: in several partitions, with no broadcast, and spilling to disk."""
    settings = {
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.autoBroadcastJoinThreshold": "-1",
        "spark.python.worker.memory": "1m",
    }
    stop_context()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KINDLING_STORE_MEMORY", "64k")
        SparkContext("local[2]", conf=SparkConf().setAll(settings.items()))
    yield
    stop_context()


@pytest.fixture
def new_context(monkeypatch):
    def start(conf=(), master="local[2]", **variables):
        stop_context()
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return SparkContext(master, conf=SparkConf().setAll(dict(conf).items()))

    yield start
    stop_context()


@pytest.fixture
def built_in(sc, tmp_path):
    """Run a built-in application on a file's content. Its lesson's scene and frames come with the result."""

    def run(app, content, name="data.csv", **parameters):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        directory = Path(mkdtemp(dir=tmp_path))
        checked = CATALOG[app].parameters(**parameters).model_dump()
        paths = [str(tmp_path / name)] if CATALOG[app].takes else []
        result = running.run(sc, app, paths, checked, directory)
        result.directory = directory
        result.caveats = Caveats.read(directory)
        records = [
            json.loads(line, parse_constant=pytest.fail) for line in (directory / FRAMES_FILE).read_text().splitlines()
        ]
        result.scene = {name: value for record in records for name, value in record.get("scene", {}).items()}
        result.frames = [record["frame"] for record in records if "frame" in record]
        return result

    return run


@pytest.fixture
def stages_run(sc, monkeypatch):
    """The stage and the partitions of each task set that is launched from now on."""
    launched, submit = [], sc.runtime.link.submit

    def note(task_set, queues, *rest):
        launched.append((task_set.stage.call_site.operation, sorted(p for queue in queues.values() for p, _ in queue)))
        submit(task_set, queues, *rest)

    monkeypatch.setattr(sc.runtime.link, "submit", note)
    return launched


@pytest.fixture
def submit(tmp_path):
    """Run a script with `kindling submit`."""

    def run(code, *flags, name="app.py", args=(), environment=None):
        (tmp_path / name).write_text(textwrap.dedent(code).lstrip())
        command = [*KINDLING, "submit", "--master", "local[2]", *flags, name, *args]
        variables = environment or outside_environment()
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=120)

    return run


@pytest.fixture(scope="session")
def _redis_server():
    server = PrivateRedis()
    with subprocess.Popen(server.command) as process:
        server.wait_until_ready(process)
        yield connect(server.url)
        process.kill()
    server.remove()


@pytest.fixture
def redis(_redis_server):
    _redis_server.flushall()
    return _redis_server


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """A whole `kindling up`. Tests that share it leave it working."""
    with Service(migrated(tmp_path_factory.mktemp("service") / "home")) as running:
        yield running


@pytest.fixture(scope="session")
def student(service):
    return service.client("student", "--code")


@pytest.fixture(scope="session")
def program():
    """The path of a program that only some tests need. `.ci/run` installs them all."""

    def find(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
        return path

    return find


@pytest.fixture(scope="session")
def free_ports():
    def find(count):
        with ExitStack() as held:
            return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]

    return find


@pytest.fixture
def new_service(tmp_path):
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Service(migrated(tmp_path / "home"), **options))


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    # Playwright's event loop makes Django think that it is being called from async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        found = next(filter(None, map(shutil.which, BROWSERS)), None)
        if not found and not shutil.which(playwright.chromium.executable_path):
            pytest.fail("These tests need Chromium on PATH, or from `.venv/bin/playwright install chromium`.")
        yield playwright.chromium.launch(executable_path=found, args=BROWSER_FLAGS)


@pytest.fixture(scope="session")
def certificate(program, tmp_path_factory):
    """A file with a key and a certificate for 127.0.0.1, which is its own authority."""
    path = tmp_path_factory.mktemp("tls") / "tls.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *request.split(), "-keyout", path, "-out", path], check=True, capture_output=True
    )
    return path


@pytest.fixture(scope="session")
def install_wheel(tmp_path_factory):
    """Make a new virtualenv that has the wheel."""
    wheel = build_wheel(tmp_path_factory.mktemp("wheel"))
    return lambda: Installation(tmp_path_factory.mktemp("venv"), wheel)
