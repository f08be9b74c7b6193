"""A virtualenv that has Kindling's wheel and its declared dependencies, and none of the test tools."""

import importlib.metadata
import re
import venv
import zipfile
from contextlib import suppress
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def build_wheel(directory):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(directory), versions=["standard"])
    return wheel


class Installation:
    def __init__(self, directory, wheel):
        venv.create(directory, symlinks=True)
        self.python = directory / "bin/python"
        (self.site,) = directory.glob("lib/*/site-packages")
        self.link(*set(re.findall(r"^[\w.-]+", (ROOT / "requirements/run.txt").read_text(), re.MULTILINE)))
        zipfile.ZipFile(wheel).extractall(self.site)

    def link(self, *distributions):
        """Install them as links to this environment's copies, which is far quicker than pip."""
        for name in distributions:
            with suppress(importlib.metadata.PackageNotFoundError):  # it is for another platform
                package = importlib.metadata.distribution(name)
                for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
                    if not (self.site / top).exists():
                        (self.site / top).symlink_to(package.locate_file(top))
