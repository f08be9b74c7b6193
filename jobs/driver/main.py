"""A submission's driver process: runs the user's script, a console, or a built-in application."""

from pathlib import Path
from typing import Any

from engine.api import program
from engine.api.context import SparkContext
from engine.cluster import link
from engine.core.channel import Channel
from engine.core.conf import launch_settings
from engine.core.errors import InputError, SparkException
from engine.core.hiding import hide
from jobs.builtin import running
from jobs.driver import console


def main(channel: Channel, spec: dict[str, Any]) -> int:
    link.service_channel = channel
    launch_settings.update({"spark.app.name": spec["app"] or spec["script"] or "console"})
    launch_settings.update(spec["conf"] | {"spark.master": "cluster"})
    try:
        program.use_helpers(launch_settings.get("spark.submit.pyFiles", ""))
        if spec["is_console"]:
            console.serve(channel)
        ending = _run_built_in(spec) if spec["app"] else program.run_script(spec["script"], spec["args"])
    except Exception as error:
        ending = program.report(error)
    channel.send({"op": "ending", "error": ending.error})
    return ending.exit_code


def _run_built_in(spec: dict[str, Any]) -> program.Ending:
    try:
        with SparkContext() as sc:
            sc.runtime.environment.hidden_packages = ("pandas",)
            hide(sc.runtime.environment.hidden_packages)
            result = running.run(sc, spec["app"], spec["datasets"], spec["params"], Path(spec["result"]))
    except (InputError, SparkException) as error:
        print(error)
        return program.Ending(1, str(error))
    except Exception as error:
        return program.report(error)
    print(*result.notes, *(f"Warning: {text}" for text in result.warnings), sep="\n")
    return program.Ending(0)
