"""Homes whose database has its tables already. Migrating an empty one takes a quarter of a service's first start."""

import tempfile
from functools import cache
from pathlib import Path

from tests.harness.service import Service

DATABASE = "kindling.sqlite3"


def migrated(home: Path) -> Path:
    """Make this home. It has no accounts, so its service still makes the admin and shows their password."""
    home.mkdir(mode=0o700)
    (home / DATABASE).write_bytes(_migrated_database())
    return home


@cache
def _migrated_database() -> bytes:
    with tempfile.TemporaryDirectory() as directory:
        Service(Path(directory)).run("manage", "migrate", "--skip-checks")
        return Path(directory, DATABASE).read_bytes()
