"""`kindling submit --master URL`: upload a program to the service, run it there, and follow its log."""

import hashlib
import os
import sys
import time
import uuid
from pathlib import Path
from typing import Any

import requests
from requests.adapters import HTTPAdapter, Retry

from engine.core.errors import SetupError

FILE_SETTINGS = ("spark.submit.pyFiles", "spark.files", "spark.archives")


class Service:
    def __init__(self, address: str) -> None:
        token = os.environ.get("KINDLING_TOKEN", "").strip()
        if not token:
            raise SetupError(f"Set KINDLING_TOKEN to an API token. You can make one at {address}/account.")
        self.address = address
        self._session = requests.Session()
        self._session.headers["Authorization"] = f"Bearer {token}"
        # Posts are repeated too: a submission has its key, and a repeated upload or cancel does no harm.
        self._session.mount(address, HTTPAdapter(max_retries=Retry(total=4, backoff_factor=0.3, allowed_methods=None)))

    def call(self, method: str, path: str, **options: Any) -> requests.Response:
        try:
            response = self._session.request(method, f"{self.address}/api/v1/{path}", timeout=120, **options)
            if not response.ok:
                raise SetupError(response.json()["error"])
        except (requests.RequestException, KeyError) as error:
            raise SetupError(f"No Kindling answered at {self.address}: {error}") from None
        return response

    def upload(self, path: Path) -> int:
        """The id of a dataset with this file's name and content, which is uploaded unless it is there already."""
        try:
            with open(path, "rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                for dataset in self.call("GET", "datasets", params={"sha256": digest}).json()["items"]:
                    if dataset["name"] == path.name:
                        return dataset["id"]
                print(f"Uploading {path} …", file=sys.stderr)
                file.seek(0)
                return self.call("POST", "datasets", files={"file": (path.name, file)}).json()["id"]
        except OSError as error:
            raise SetupError(f"Cannot read {path}: {error.strerror}.") from None


def run(script: str, arguments: list[str], settings: dict[str, str]) -> int:
    """Run the script on the service, and give the exit code."""
    conf = dict(settings)
    service = Service(conf.pop("spark.master").rstrip("/"))
    number = _submit(service, Path(script), arguments, conf)
    print(f"Watch it at {service.address}/submissions/{number}", file=sys.stderr)
    try:
        return _follow(service, number)
    except KeyboardInterrupt:
        service.call("POST", f"submissions/{number}/cancel")
        print("\nCancelled.", file=sys.stderr)
        return 130


def _submit(service: Service, script: Path, arguments: list[str], conf: dict[str, str]) -> int:
    """A file that a setting or an argument names is uploaded, and its path is replaced by its bare name."""
    files: list[Path] = []

    def attach(path: str) -> str:
        files.append(Path(path))
        return Path(path).name

    for key in FILE_SETTINGS:
        if conf.get(key):
            conf[key] = ",".join(attach(path) for path in conf[key].split(","))
    args = [attach(argument) if os.path.isfile(argument) else argument for argument in arguments]
    try:
        code = script.read_text("utf-8-sig")
    except UnicodeError:
        raise SetupError(f"{script} must be saved as UTF-8.") from None
    pool = conf.pop("spark.yarn.queue", None)
    datasets = [service.upload(path) for path in dict.fromkeys(files) if path.resolve() != script.resolve()]
    body = {"code": code, "name": script.name, "args": args, "pool": pool, "conf": conf, "datasets": datasets}
    return service.call("POST", "submissions", json=body, headers={"Idempotency-Key": uuid.uuid4().hex}).json()["id"]


def _follow(service: Service, number: int) -> int:
    """Print its log until it ends, and give the exit code."""
    offset = 0
    while True:
        submission = service.call(
            "GET", f"submissions/{number}"
        ).json()  # before the log, so that its end is not missed
        printed = service.call("GET", f"submissions/{number}/log", params={"offset": offset}).content
        offset += sys.stdout.buffer.write(printed)
        sys.stdout.flush()
        if submission["state"] not in ("queued", "running"):
            break
        time.sleep(0.3)
    if submission["state"] == "succeeded":
        return 0
    last_line = (submission["error"] or "").rpartition("\n")[2]
    print(f"Submission {number} ended as {submission['state']}. {last_line}", file=sys.stderr)
    return 1
