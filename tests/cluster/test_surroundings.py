"""What was meant for other programs, in the environment and the working directory, leaves Kindling alone."""

import sys
from importlib.metadata import packages_distributions

import pytest

from benchmarks.service import Service
from engine.aliases import OWN_PACKAGES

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
def surrounded(tmp_path_factory):
    directory = tmp_path_factory.mktemp("project")
    add_impostors(directory, [*OWN_PACKAGES, *packages_distributions(), *sys.stdlib_module_names, "celeryconfig"])
    (directory / "gunicorn.conf.py").write_text(IMPOSTOR)
    with Service(directory / "home", slots=1, settings=OTHERS_VARIABLES) as service:
        yield service, service.client("student", "--code")


def test_a_submission_runs(surrounded, start):
    assert start(*surrounded, "print(SparkContext().range(9).count())").output() == "9"
    assert "was imported" not in surrounded[0].output


def test_processes_that_fork_have_no_other_thread(surrounded):
    """A child would inherit the locks that one held. From 3.12, Python warns of that."""
    service, _ = surrounded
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
