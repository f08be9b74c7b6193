"""The wheel and its declared dependencies are all that the service needs."""

import importlib.metadata
import re
import sys
import venv
import zipfile
from contextlib import suppress
from pathlib import Path

import requests
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def link_dependencies(site):
    for name in set(re.findall(r"^[\w.-]+", (ROOT / "requirements/run.txt").read_text(), re.MULTILINE)):
        with suppress(importlib.metadata.PackageNotFoundError):  # it is for another platform
            package = importlib.metadata.distribution(name)
            for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
                (site / top).symlink_to(package.locate_file(top))


def test_the_service_runs_from_the_wheel_in_an_environment_without_the_test_tools(tmp_path, new_service):
    venv.create(tmp_path / "venv", symlinks=True)
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    link_dependencies(site)
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(site)

    command = [str(tmp_path / "venv/bin/python"), "-P", "-m", "sparkui"]
    service = new_service(slots=1, kindling=command, settings={"KINDLING_READABLE": sys.prefix})  # the links' targets
    assert "Sign in" in requests.get(service.address).text
    assert requests.get(f"{service.address}/static/kindling/style.css").ok
    client = service.client("someone")
    table = client.upload("table.txt", "1 0\n2 1\n3 0\n4 1\n")
    for app in ("pagerank", "kmeans", "logistic_regression"):
        assert client.result(client.submit(app=app, dataset=table))["converged"]
