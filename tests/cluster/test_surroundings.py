"""What was meant for other programs, in the environment and the working directory, leaves Kindling alone."""

import pytest

from benchmarks.service import Service

OTHERS_VARIABLES = {
    **dict.fromkeys(
        ["BROKER_URL", "CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL"], "memory://"
    ),
    **dict.fromkeys(["APP", "CONFIG_MODULE", "LOADER", "RESULT_BACKEND"], "absent"),
    **dict.fromkeys(["CELERY_CONFIG_MODULE", "CELERY_LOADER", "CELERY_RESULT_BACKEND"], "absent"),
    "FORKED_BY_MULTIPROCESSING": "1",
}


@pytest.fixture(scope="module")
def surrounded(tmp_path_factory):
    directory = tmp_path_factory.mktemp("project")
    with Service(directory / "home", slots=1, settings=OTHERS_VARIABLES) as service:
        yield service, service.client("student", "--code")


def test_a_submission_runs(surrounded, start):
    assert start(*surrounded, "print(SparkContext().range(9).count())").output() == "9"


def test_processes_that_fork_have_no_other_thread(surrounded):
    """A child would inherit the locks that one held. From 3.12, Python warns of that."""
    service, _ = surrounded
    workers = [service.child("jobs.driver.worker"), service.child("slot_worker")]
    servers = [child for worker in workers for child in worker.children() if "forkserver" in str(child.cmdline())]
    assert [process.num_threads() for process in [*workers, *servers]] == [1, 1, 1, 1]
