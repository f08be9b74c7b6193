"""`kindling activate`: make `import pyspark` give Kindling to every program of this virtualenv."""

import argparse
import sys
import sysconfig
from importlib.machinery import PathFinder
from pathlib import Path

from engine.core.errors import SetupError
from engine.core.installation import COMPAT_DIRECTORY

# Python reads each .pth file in site-packages as it starts. Editors follow the directory, and Python also runs the
# line of code, which does nothing if Kindling has since been uninstalled.
PTH_TEXT = f"""\
# Written by `kindling activate`. `kindling activate --undo` removes it.
{COMPAT_DIRECTORY}
import importlib, os; os.path.isdir({COMPAT_DIRECTORY!a}) and importlib.import_module("engine").activate()
"""


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "kindling activate",
        description="Make `import pyspark` give Kindling in this virtualenv: for python, pytest, Jupyter and editors.",
    )
    parser.add_argument("--undo", action="store_true", help="stop doing so")
    options = parser.parse_args(arguments)
    pth_file = Path(sysconfig.get_path("purelib"), "kindling_pyspark.pth")
    try:
        if options.undo:
            pth_file.unlink(missing_ok=True)
            print(f"`import pyspark` does not give Kindling in {sys.prefix}.")
        else:
            _refuse_real_pyspark()
            pth_file.write_text(PTH_TEXT)
            print(f"`import pyspark` gives Kindling in {sys.prefix}. Restart any notebook or editor that is open.")
    except OSError as error:
        raise SetupError(f"Cannot change {pth_file}: {error.strerror}. Install Kindling in a virtualenv.") from None


def _refuse_real_pyspark() -> None:
    spec = PathFinder.find_spec("pyspark", [entry for entry in sys.path if entry != COMPAT_DIRECTORY])
    if spec and spec.origin:  # a directory with no __init__.py is only what an uninstall left
        raise SetupError(
            f"Real PySpark is installed here, in {Path(spec.origin).parent}. Remove it with `pip uninstall pyspark`, "
            "or use another virtualenv. `kindling submit` and `engine.activate()` work beside it."
        )
