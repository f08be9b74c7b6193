import json
import subprocess
from contextlib import suppress

import pytest
import s3fs

from tests.harness.service import wait_for


@pytest.fixture(scope="module")
def endpoint(program, free_ports, tmp_path_factory):
    """The address of SeaweedFS's S3 server, which has one bucket, called `bucket`."""
    tmp_path = tmp_path_factory.mktemp("s3")
    listeners = [f"{part}.{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("port", "port.grpc")]
    ports = dict(zip(listeners, free_ports(len(listeners))))
    user = {"name": "test", "credentials": [{"accessKey": "key", "secretKey": "secret"}], "actions": ["Admin"]}
    (tmp_path / "users.json").write_text(json.dumps({"identities": [user]}))
    command = [
        program("weed"),
        "server",
        "-s3",
        "-s3.config=users.json",
        "-dir=.",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
    ]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=16", "-volume.max=20"]
    command += ["-master.raftHashicorp", "-master.electionTimeout=1s"]  # or it waits 15 s to elect its only master
    command += ["-filer.localSocket=filer.socket", "-s3.localSocket=s3.socket"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    url = f"http://127.0.0.1:{ports['s3.port']}"

    def make_bucket():
        with suppress(Exception):
            client = s3fs.S3FileSystem(key="key", secret="secret", endpoint_url=url)
            client.makedirs("bucket", exist_ok=True)
            # A bucket's first write waits for its volumes. If it is tried again, the first try may land much later.
            client.pipe_file("bucket/first", b"written")
            client.rm_file("bucket/first")
            return True

    with open(tmp_path / "log", "w") as log, subprocess.Popen(command, cwd=tmp_path, stderr=log) as server:
        try:
            assert wait_for(lambda: server.poll() is not None or make_bucket(), period=0.2) and server.poll() is None
            yield url
        finally:
            server.kill()


@pytest.fixture
def s3(endpoint, sc):
    """A client of the test's own for the empty bucket, which `sc` can reach too."""
    for name, value in {"endpoint": endpoint, "access.key": "key", "secret.key": "secret"}.items():
        sc.conf.set(f"spark.hadoop.fs.s3a.{name}", value)
    client = s3fs.S3FileSystem(key="key", secret="secret", endpoint_url=endpoint, use_listings_cache=False)
    yield client
    for path in client.find("bucket"):
        client.rm_file(path)
