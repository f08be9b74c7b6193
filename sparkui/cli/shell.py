"""`kindling shell`: Python's prompt, with `sc` and `spark`."""

import code
import sys
from contextlib import suppress
from types import ModuleType

import engine
from engine.api import program
from engine.core.conf import launch_settings
from engine.core.errors import SetupError, SparkException
from engine.core.version import KINDLING_VERSION
from engine.sql.session import SparkSession
from sparkui.cli import launch_options


class Console(code.InteractiveConsole):
    def showtraceback(self) -> None:
        error = sys.last_value = sys.exception()
        assert error
        if error.__traceback__:
            error.__traceback__ = error.__traceback__.tb_next  # the first frame is the console's own
        program.report(error)


def main(arguments: list[str]) -> None:
    options = launch_options.parser("shell", "A Python prompt with `sc` and `spark`.").parse_args(arguments)
    launch_options.apply(options, "shell")
    program.use_helpers(launch_settings.get("spark.submit.pyFiles", ""))
    engine.activate()
    sys.path.insert(0, "")
    try:
        spark = SparkSession.builder.getOrCreate()
    except (SparkException, ValueError) as error:
        raise SetupError(str(error)) from None
    # As the main module, so that what is defined at the prompt is sent to the executors whole.
    prompt = sys.modules["__main__"] = ModuleType("__main__")
    vars(prompt).update(spark=spark, sc=spark.sparkContext)
    _complete_on_tab(vars(prompt))
    banner = f"Kindling {KINDLING_VERSION} on {spark.sparkContext.master}. You have `sc` and `spark`. Ctrl-D leaves."
    Console(vars(prompt)).interact(banner, exitmsg="")


def _complete_on_tab(names: dict[str, object]) -> None:
    with suppress(ImportError):  # some builds of Python have no readline
        import readline
        import rlcompleter

        readline.set_completer(rlcompleter.Completer(names).complete)
        readline.parse_and_bind("bind ^I rl_complete" if "libedit" in (readline.__doc__ or "") else "tab: complete")
