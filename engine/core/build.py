"""Which Python and which Kindling a machine has. Tasks travel as pickled code, so a cluster's must all be the same."""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from engine.core.errors import SetupError
from engine.core.installation import ROOT
from engine.core.version import KINDLING_VERSION

_KEY = "cluster:build"
_PACKAGES_THAT_WORKERS_RUN = ("engine", "graphx", "jobs", "mllib")


class Build(NamedTuple):
    python: str
    kindling: str


@cache
def own_build() -> Build:
    """Two clones may have one version number, so Kindling's comes with a digest of its source."""
    digest = hashlib.sha256()
    for package in _PACKAGES_THAT_WORKERS_RUN:
        for file in sorted([*Path(ROOT, package).rglob("*.py"), *Path(ROOT, package).rglob("*.lua")]):
            if "compat" not in file.relative_to(ROOT).parts:  # which a wheel has here, and a clone elsewhere
                digest.update(file.read_bytes())
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return Build(python, f"{KINDLING_VERSION} ({digest.hexdigest()[:8]})")


def publish(redis: Any) -> None:
    """The service's is the one that counts, for as long as the service runs."""
    redis.set(_KEY, json.dumps(own_build()), ex=10)


def require_the_service_s(redis: Any) -> None:
    published = redis.get(_KEY)
    if published is None:
        return
    ours, theirs = own_build(), Build(*json.loads(published))
    for name, here, there in zip(("Python", "Kindling"), ours, theirs):
        if here != there:
            raise SetupError(
                f"This machine has {name} {here}, and the service has {there}. Tasks travel as pickled code, so a "
                "worker must have the same. Install it here, and start the worker again."
            )
