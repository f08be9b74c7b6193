"""The wheel holds all that the service needs."""

import zipfile
from pathlib import Path

import requests
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_the_service_runs_from_the_wheel_s_files(tmp_path, new_service):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    service = new_service(slots=1, settings={"PYTHONPATH": str(site)})
    assert str(site) in service.run("manage", "diffsettings")
    assert "Sign in" in requests.get(service.address).text
    assert requests.get(f"{service.address}/static/kindling/style.css").ok
    client = service.client("someone")
    assert client.result(client.submit(app="pagerank", dataset=client.upload("edges.txt", "1 2\n")))["vertices"] == 2
