"""The service among an operator's own things: their Redis, their variables, and a project in the working directory."""

import shutil
import subprocess
import sys
from contextlib import ExitStack
from importlib.metadata import packages_distributions

import pytest

from engine.core.installation import OWN_PACKAGES
from engine.executor import celery_app
from engine.executor.confinement import policy
from engine.executor.forkserver import harmless_environment
from engine.storage.redis_server import PrivateRedis
from engine.storage.redis_url import as_user
from tests.harness.homes import migrated
from tests.harness.service import KINDLING, Service, outside_environment

OTHERS_VARIABLES = {
    **dict.fromkeys(
        ["BROKER_URL", "CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL"], "memory://"
    ),
    **dict.fromkeys(["APP", "CONFIG_MODULE", "LOADER", "RESULT_BACKEND"], "absent"),
    **dict.fromkeys(["CELERY_CONFIG_MODULE", "CELERY_LOADER", "CELERY_RESULT_BACKEND"], "absent"),
    "FORKED_BY_MULTIPROCESSING": "1",
}
IMPOSTOR = "raise SystemExit(f'{__file__} was imported')"


def add_impostors(directory, names):
    for name in filter(str.isidentifier, set(names)):
        (directory / name).mkdir()
        (directory / name / "__init__.py").write_text(IMPOSTOR)


@pytest.fixture(scope="module")
def own_redis():
    """Start a Redis with these options besides the usual ones."""
    with ExitStack() as cleanup:

        def start(*options):
            server = PrivateRedis()
            cleanup.callback(server.remove)
            process = cleanup.enter_context(subprocess.Popen([*server.command, *map(str, options)]))
            cleanup.callback(process.kill)
            server.wait_until_ready(process)
            return server

        yield start


@pytest.fixture(scope="module")
def tls_url(own_redis, certificate, free_ports):
    """Of a Redis that has a private authority, and closes idle connections."""
    (port,) = free_ports(1)
    files = [word for name in ("cert", "key", "ca-cert") for word in (f"--tls-{name}-file", certificate)]
    tls = ["--bind", "127.0.0.1", "--tls-port", port, "--tls-auth-clients", "optional", *files]
    own_redis(*tls, "--requirepass", "p@ss/word", "--timeout", 1)
    return f"rediss://:p%40ss%2Fword@127.0.0.1:{port}/2"


@pytest.fixture(scope="module")
def awkward(tls_url, certificate, tmp_path_factory):
    """One service that meets them all, since each service takes seconds to start."""
    directory = tmp_path_factory.mktemp("project")
    add_impostors(directory, [*OWN_PACKAGES, *packages_distributions(), *sys.stdlib_module_names, "celeryconfig"])
    (directory / "gunicorn.conf.py").write_text(IMPOSTOR)
    shutil.copy(certificate, directory / "authority.pem")
    url = f"{tls_url}?ssl_ca_certs=authority.pem&ssl_certfile={certificate}"
    settings = OTHERS_VARIABLES | {"KINDLING_REDIS_URL": url}
    with Service(migrated(directory / "home"), slots=1, settings=settings) as service:
        yield service, service.client("student", "--code")


def test_a_submission_runs(awkward, start):
    service, student = awkward
    script = start(service, student, "print(SparkContext().range(9, numSlices=2).keyBy(bool).groupByKey().count())")
    assert script.output() == "2"
    assert "was imported" not in service.output


def test_confined_processes_trust_the_authorities_that_openssl_s_variables_name(certificate, monkeypatch, tmp_path):
    (tmp_path / "0123abcd.0").symlink_to(certificate)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    assert harmless_environment()["SSL_CERT_DIR"] == str(tmp_path)
    assert {str(tmp_path), str(tmp_path / "0123abcd.0")} <= set(policy.rules([], [], "rediss://redis")["readable"])


def test_celery_refuses_a_wrong_certificate(tls_url, certificate):
    def reach(url):
        with celery_app.create("test", url).connection() as broker:
            broker.ensure_connection(max_retries=0)

    trusting = f"{tls_url}?ssl_ca_certs={certificate}"
    reach(trusting)
    with pytest.raises(Exception, match=r"self.signed certificate"):
        reach(tls_url)
    with pytest.raises(Exception, match="Hostname mismatch"):
        reach(trusting.replace("127.0.0.1", "localhost"))


def test_connections_that_redis_closes_for_being_idle(awkward, start):
    service, student = awkward
    code = """
        import ctypes, threading

        def long_task(n):
            if os.path.exists("started"):
                os._exit(1)
            mark("started")
            time.sleep(2.5)
            return n, n

        def hold_up_the_scheduler_s_thread():
            until("started")
            ctypes.PyDLL(None).usleep(2_500_000)  # without releasing the interpreter's lock

        sc = SparkContext()
        sc.range(1).count()
        threading.Thread(target=hold_up_the_scheduler_s_thread).start()
        print(sc.range(1, numSlices=1).map(long_task).groupByKey().count())
    """
    script = start(service, student, code)
    assert script.output() == "1"
    assert set(script.attempts("state")) == {("succeeded",)}
    assert "WARNING" not in service.output


@pytest.mark.parametrize(
    ("command", "options"),
    [
        (["up", "--port", "0"], ["--rename-command", "ACL", ""]),
        (["worker"], ["--user", "limited", "on", ">secret", "~*", "&*", "+@all", "-acl|setuser"]),
    ],
)
def test_a_redis_that_cannot_make_users_is_named_at_the_start(own_redis, tmp_path, command, options):
    url = own_redis(*options).url
    if "limited" in options:
        url = as_user(url, "limited", "secret")
    variables = {"KINDLING_REDIS_URL": url, "KINDLING_HOME": str(tmp_path), "KINDLING_DATA": str(tmp_path)}
    ended = subprocess.run(
        [*KINDLING, *command], env=outside_environment() | variables, capture_output=True, text=True, timeout=20
    )
    assert ended.returncode == 1 and "may run ACL SETUSER" in ended.stderr


def test_processes_that_fork_have_no_other_thread(awkward):
    """A child would inherit the locks that one held. From 3.12, Python warns of that."""
    service, _ = awkward
    workers = [service.child("jobs.driver.worker"), service.child("slot_worker")]
    servers = [child for worker in workers for child in worker.children() if "forkserver" in str(child.cmdline())]
    assert [process.num_threads() for process in [*workers, *servers]] == [1, 1, 1, 1]


def test_a_script_imports_its_neighbours_and_kindling_its_own_libraries(submit, tmp_path):
    add_impostors(tmp_path, ["jobs", "celery", "cloudpickle", "duckdb", "fsspec", "pyarrow", "redis", "sqlglot"])
    (tmp_path / "helper.py").write_text("def double(row): return 2 * row.id")
    code = """
        import helper
        from pyspark.sql import SparkSession
        print(SparkSession.builder.getOrCreate().sql("SELECT id + 1 AS id FROM range(3)").rdd.map(helper.double).sum())
    """
    ended = submit(code)
    assert (ended.stdout, ended.stderr) == ("12\n", "")
