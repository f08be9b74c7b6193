import re
import subprocess

import psutil
import pytest
import requests

from tests.harness.service import KINDLING, wait_for


def test_the_first_run_shows_a_password_and_a_link_and_ctrl_c_leaves_nothing(new_service):
    service = new_service(slots=1)
    link = re.search(r"http://\S+/sign-in/\S+", service.output)[0]
    assert "with 1 slot." in service.output and "the password is" in service.output
    assert "Run a job" in requests.get(link).text
    assert "has been used" in requests.get(link).text
    started = service.processes()
    service.stop()
    assert service.process.returncode == 0
    assert [process for process in started if process.is_running() and process.status() != psutil.STATUS_ZOMBIE] == []
    assert "password" not in service.start().output


def test_it_listens_on_loopback_alone(service):
    links = [link for process in service.processes() for link in process.net_connections("inet")]
    assert {link.laddr.ip for link in links if link.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize("part", ["gunicorn", "manage dispatch", "jobs.driver.worker"])
def test_a_process_that_dies_is_restarted(service, student, part):
    victim = service.child(part)
    victim.kill()
    wait_for(lambda: service.child(part).pid != victim.pid and service.is_ready())
    assert student.wait(student.submit(code="pass"))["state"] == "succeeded"


@pytest.mark.parametrize(
    ("port", "variables", "message"),
    [(None, {}, "is taken"), (0, {}, "already running"), (0, {"KINDLING_LOG_LIMIT": "lots"}, "KINDLING_LOG_LIMIT")],
)
def test_a_start_that_cannot_work_says_why_in_a_line(service, port, variables, message):
    command = [*KINDLING, "up", "--port", str(service.port if port is None else port)]
    done = subprocess.run(command, env=service.environment | variables, capture_output=True, text=True)
    assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1
