"""The wheel and its declared dependencies are all that the service needs."""

import sys

import requests


def test_the_service_runs_from_the_wheel_in_an_environment_without_the_test_tools(install_wheel, new_service):
    command = [str(install_wheel().python), "-P", "-m", "sparkui"]
    service = new_service(slots=1, kindling=command, settings={"KINDLING_READABLE": sys.prefix})  # the links' targets
    assert "Sign in" in requests.get(service.address).text
    assert requests.get(f"{service.address}/static/kindling/style.css").ok
    client = service.client("someone", "--code")
    table = client.upload("table.txt", "1 0\n2 1\n3 0\n4 1\n")
    for app in ("pagerank", "kmeans", "logistic_regression"):
        assert client.result(client.submit(app=app, dataset=table))["converged"]
    script = client.submit(code="import pyspark\nprint(pyspark.SparkContext().range(4).sum())")
    assert client.wait(script)["state"] == "succeeded" and client.log(script) == "6\n"
