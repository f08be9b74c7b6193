"""Writes one release's set, with the Kindling that is first on the path. write.sh runs it."""

import sys
import tarfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import engine

engine.activate()

from pyspark import SparkContext  # noqa: E402

from tests.release import home, interfaces, models, pickles, stream, write_names  # noqa: E402


def archive(write: Callable[[Path], None], path: Path) -> None:
    with TemporaryDirectory() as directory:
        write(Path(directory))
        with tarfile.open(path, "w:xz") as tar:
            for child in sorted(Path(directory).iterdir()):
                tar.add(child, child.name, filter=_without_owner)


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(member.mtime), deep=False)


def main(target: Path, service_home: Path, peer_python: str) -> None:
    target.mkdir(parents=True)
    write_names.write(target, peer_python)
    with SparkContext("local[2]"):
        archive(models.write, target / "models.tar.xz")
        archive(pickles.write, target / "pickles.tar.xz")
        archive(stream.write, target / "stream.tar.xz")
    archive(partial(home.write, home=service_home), target / "home.tar.xz")
    interfaces.write(target, is_release=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
