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
        if not (token := os.environ.get("KINDLING_TOKEN", "").strip()):
            raise SetupError(f"Set KINDLING_TOKEN to an API token. You can make one at {address}/account.")
        self.address, self._session = address, requests.Session()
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
        """Unless it is there already."""
        try:
            with open(path, "rb") as file:
                same = self.call("GET", "datasets", params={"sha256": hashlib.file_digest(file, "sha256").hexdigest()})
                for dataset in same.json()["items"]:
                    if dataset["name"] == path.name:
                        return dataset["id"]
                print(f"Uploading {path} …", file=sys.stderr)
                file.seek(0)
                return self.call("POST", "datasets", files={"file": (path.name, file)}).json()["id"]
        except OSError as error:
            raise SetupError(f"Cannot read {path}: {error.strerror}.") from None


def run(script: str, arguments: list[str], settings: dict[str, str]) -> int:
    """The exit code. An argument that names a file here is uploaded, and becomes that file's name there."""
    conf, files = dict(settings), dict[Path, None]()
    service = Service(conf.pop("spark.master").rstrip("/"))

    def there(path: str) -> str:
        files[Path(path)] = None
        return Path(path).name

    for key in filter(conf.get, FILE_SETTINGS):
        conf[key] = ",".join(map(there, conf[key].split(",")))
    args = [there(argument) if os.path.isfile(argument) else argument for argument in arguments]
    try:
        code = Path(script).read_text("utf-8-sig")
    except UnicodeError:
        raise SetupError(f"{script} must be saved as UTF-8.") from None
    body: dict[str, Any] = {
        "code": code,
        "name": Path(script).name,
        "args": args,
        "pool": conf.pop("spark.yarn.queue", None),
        "conf": conf,
    }
    body["datasets"] = [service.upload(path) for path in files if path.resolve() != Path(script).resolve()]
    number = service.call("POST", "submissions", json=body, headers={"Idempotency-Key": uuid.uuid4().hex}).json()["id"]
    print(f"Watch it at {service.address}/submissions/{number}", file=sys.stderr)
    try:
        return _follow(service, number)
    except KeyboardInterrupt:
        service.call("POST", f"submissions/{number}/cancel")
        print("\nCancelled.", file=sys.stderr)
        return 130


def _follow(service: Service, number: int) -> int:
    offset = 0
    while True:
        state = service.call("GET", f"submissions/{number}").json()["state"]  # first, so that no last words are missed
        offset += sys.stdout.buffer.write(
            service.call("GET", f"submissions/{number}/log", params={"offset": offset}).content
        )
        sys.stdout.flush()
        if state not in ("queued", "running"):
            break
        time.sleep(0.3)
    if state != "succeeded":
        reason = (service.call("GET", f"submissions/{number}").json()["error"] or "").rpartition("\n")[2]
        print(f"Submission {number} ended as {state}. {reason}", file=sys.stderr)
    return int(state != "succeeded")
