"""What Livy's clients send to start a batch or a session, as a submission's datasets, settings and pool."""

import os
from pathlib import Path
from typing import Any, Literal

from django.contrib.auth.models import User

from engine.core import settings
from jobs.api.shapes import Body, Text
from jobs.errors import Forbidden, Rejected
from jobs.models import Dataset, Submission
from jobs.submissions import lifecycle

_FILE_SETTINGS = {"pyFiles": "spark.submit.pyFiles", "files": "spark.files", "archives": "spark.archives"}
# The rest end up among the application's unused settings.
_SETTINGS = {
    "name": "spark.app.name",
    "driverCores": "spark.driver.cores",
    "driverMemory": "spark.driver.memory",
    "executorCores": "spark.executor.cores",
    "executorMemory": "spark.executor.memory",
    "numExecutors": "spark.executor.instances",
    "heartbeatTimeoutInSecond": "spark.livy.heartbeatTimeoutInSecond",
    "ttl": "spark.livy.ttl",
}


class Launch(Body):
    name: Text | None = None
    queue: Text | None = None
    conf: dict[Text, bool | Text] | None = None
    pyFiles: list[Text] | None = None
    files: list[Text] | None = None
    archives: list[Text] | None = None
    jars: list[Text] | None = None
    proxyUser: Text | None = None
    driverCores: Text | None = None
    driverMemory: Text | None = None
    executorCores: Text | None = None
    executorMemory: Text | None = None
    numExecutors: Text | None = None

    def prepare(self, user: User) -> tuple[list[Dataset], dict[str, str]]:
        lifecycle.require_code_permission(user)
        if self.proxyUser and self.proxyUser != user.username:
            raise Forbidden("proxyUser is not supported: work runs as the token's owner.")
        conf = {
            key: str(value).lower() if isinstance(value, bool) else value for key, value in (self.conf or {}).items()
        }
        conf |= {key: value for field, key in _SETTINGS.items() if (value := getattr(self, field, None))}
        conf |= {"spark.jars": ",".join(self.jars)} if self.jars else {}
        attached: dict[int, Dataset] = {}
        for field, key in _FILE_SETTINGS.items():
            found = [resolve(user, name) for name in (getattr(self, field) or [])[: lifecycle.MAX_DATASETS + 1]]
            attached |= {item.pk: item for item in found if isinstance(item, Dataset)}
            conf |= {key: ",".join(map(str, found))} if found else {}
        return list(attached.values()), conf


class BatchIn(Launch):
    file: Text
    args: list[Text] | None = None
    className: Text | None = None

    def submit(self, user: User) -> Submission:
        attached, conf = self.prepare(user)
        if self.className or self.file.endswith(".jar"):
            raise Rejected("Kindling has no JVM, so it runs only Python programs.")
        script = resolve(user, self.file)
        with open(script.path if isinstance(script, Dataset) else script, "rb") as file:
            code = lifecycle.read_script(script.name, file)
        return lifecycle.submit_script(user, code, self.args or [], attached, self.queue or "", script.name, conf=conf)


class SessionIn(Launch):
    kind: Literal["pyspark", "pyspark3", "shared"] | None = None
    heartbeatTimeoutInSecond: Text | None = None
    ttl: Text | None = None

    def submit(self, user: User) -> Submission:
        attached, conf = self.prepare(user)
        return lifecycle.start_console(user, attached, self.queue or "", conf=conf)


def resolve(user: User, name: str) -> Any:
    """The caller's latest upload of that name, or else a shared one; or a file in a directory that the admin opened."""
    named = Dataset.objects.usable_by(user).filter(name=name)
    if dataset := named.filter(owner=user).first() or named.first():
        return dataset
    path = name.removeprefix("file:").removeprefix("local:")
    real = Path(os.path.realpath(path))
    # Not where scripts may write, since one could swap a link in between this check and the reading.
    closed = [settings.home(), settings.data_directory(), *map(os.path.realpath, settings.opened("KINDLING_WRITABLE"))]
    is_opened = any(real.is_relative_to(os.path.realpath(opened)) for opened in settings.opened("KINDLING_READABLE"))
    if (
        os.path.isabs(path)
        and is_opened
        and not any(real.is_relative_to(str(place)) for place in closed)
        and os.path.isfile(real)
    ):
        return real
    raise Rejected(f"{name[:200]!r} is neither the name of one of your uploads, nor a file under KINDLING_READABLE.")
