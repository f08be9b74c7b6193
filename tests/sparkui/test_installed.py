"""The wheel and its declared dependencies are all that the service needs."""

import sys

import pytest
import requests

from tests.harness.service import Service


@pytest.fixture
def installed(install_wheel, tmp_path):
    """It starts with no home at all, so it also runs every migration."""
    command = [str(install_wheel().python), "-P", "-m", "sparkui"]
    settings = {"KINDLING_READABLE": sys.prefix}  # the links' targets
    with Service(tmp_path / "home", slots=1, kindling=command, settings=settings) as service:
        yield service


def test_the_service_runs_from_the_wheel_in_an_environment_without_the_test_tools(installed):
    assert "Sign in" in requests.get(installed.address).text
    assert requests.get(f"{installed.address}/static/kindling/style.css").ok
    client = installed.client("someone", "--code")
    table = client.upload("table.txt", "1 0\n2 1\n3 0\n4 1\n")
    for app in ("pagerank", "kmeans", "logistic_regression"):
        assert client.result(client.submit(app=app, dataset=table))["converged"]
    script = client.submit(code="import pyspark\nprint(pyspark.SparkContext().range(4).sum())")
    assert client.wait(script)["state"] == "succeeded" and client.log(script) == "6\n"
