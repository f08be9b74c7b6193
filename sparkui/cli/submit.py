"""`kindling submit`: run a PySpark program in this process, as its driver, or send it to the service."""

import argparse
import os
import sys
from pathlib import Path

from engine.api import program
from engine.core import notebooks
from engine.core.conf import launch_settings
from engine.core.errors import SetupError
from sparkui.cli import launch_options


def main(arguments: list[str]) -> None:
    parser = launch_options.parser(
        "submit", "Run a PySpark program. spark-submit's flags for the JVM are accepted too."
    )
    parser.add_argument("script")
    parser.add_argument("args", nargs=argparse.REMAINDER, help="for the script")
    options = parser.parse_args(arguments)
    if not os.path.isfile(options.script):
        raise SetupError(f"There is no file {options.script}.")
    if options.script.endswith(".jar"):
        raise SetupError("Kindling has no JVM, so it runs only Python programs.")
    _refuse_notebook(Path(options.script))
    launch_options.apply(options, os.path.basename(options.script))
    if launch_settings.get("spark.master", "").startswith(("http://", "https://")):
        from sparkui.cli import remote  # here, so that a local run does not wait for `requests` to load

        sys.exit(remote.run(options.script, options.args, launch_settings))
    program.use_helpers(launch_settings.get("spark.submit.pyFiles", ""))
    exit_code = program.run_script(options.script, options.args).exit_code
    if exit_code:  # without waiting for the threads of a program that has failed
        sys.stdout.flush()
        os._exit(exit_code)


def _refuse_notebook(script: Path) -> None:
    try:
        source = script.read_bytes()
    except OSError as error:
        raise SetupError(f"Cannot read {script}: {error.strerror}.") from None
    if notebooks.is_notebook(script.name, source):
        raise SetupError(notebooks.REFUSAL.format(script))
