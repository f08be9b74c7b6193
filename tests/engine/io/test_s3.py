"""Against SeaweedFS's S3 server."""

import json
import subprocess
from contextlib import suppress

import pytest
import s3fs

from benchmarks.service import wait_for
from engine.errors import SparkException


@pytest.fixture
def endpoint(program, free_ports, tmp_path):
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
    command += ["-filer.localSocket=filer.socket", "-s3.localSocket=s3.socket"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    url = f"http://127.0.0.1:{ports['s3.port']}"

    def make_bucket():
        with suppress(Exception):
            s3fs.S3FileSystem(key="key", secret="secret", endpoint_url=url).mkdir("bucket")
            return True

    with open(tmp_path / "log", "w") as log, subprocess.Popen(command, cwd=tmp_path, stderr=log) as server:
        try:
            assert wait_for(lambda: server.poll() is not None or make_bucket(), period=0.2) and server.poll() is None
            yield url
        finally:
            server.kill()


def test_writing_and_reading(new_context, endpoint):
    settings = {"endpoint": endpoint, "access.key": "key", "secret.key": "secret"}
    sc = new_context({f"spark.hadoop.fs.s3a.{name}": value for name, value in settings.items()})
    numbers = sc.range(5000, numSlices=2)
    numbers.saveAsTextFile("s3a://bucket/text")
    assert sc.textFile("s3://bucket/text", 5).map(int).collect() == list(range(5000))
    assert sc.wholeTextFiles("s3a://bucket/text/part-*1").keys().collect() == ["s3a://bucket/text/part-00001"]
    numbers.keyBy(str).saveAsSequenceFile("s3://bucket/pairs")
    assert sc.sequenceFile("s3://bucket/pairs").values().sum() == sum(range(5000))
    with pytest.raises(FileExistsError):
        numbers.saveAsTextFile("s3://bucket/text")
    with pytest.raises(SparkException, match="ZeroDivisionError"):
        sc.range(5000, numSlices=1).map(lambda n: 1 / (n - 4999)).saveAsTextFile("s3://bucket/failed")
    stored = s3fs.S3FileSystem(key="key", secret="secret", endpoint_url=endpoint, use_listings_cache=False).find(
        "bucket"
    )
    names = ("_SUCCESS", "part-00000", "part-00001")
    assert stored == [f"bucket/{directory}/{name}" for directory in ("pairs", "text") for name in names]
