"""A submission's driver process: runs the user's script, a console, or a built-in application."""

from pathlib import Path

from engine.api import program
from engine.api.context import SparkContext
from engine.cluster import link
from engine.core.activation import make_way_for_users_jobs
from engine.core.channel import Channel
from engine.core.conf import launch_settings
from engine.core.errors import InputError, SparkException, was_access_denied
from engine.core.hiding import hide
from jobs.builtin import running
from jobs.driver import console
from jobs.driver.messages import DriverSpec, ProgramEnded


def main(channel: Channel) -> int:
    spec = channel.receive().open(DriverSpec)
    link.service_channel = channel
    launch_settings.update({"spark.app.name": spec.app or spec.script or "console"})
    launch_settings.update(spec.conf | {"spark.master": "cluster"})
    try:
        program.use_helpers(launch_settings.get("spark.submit.pyFiles", ""))
        if not spec.app:
            make_way_for_users_jobs()
        if spec.is_console:
            console.serve(channel)
        ending = _run_built_in(spec) if spec.app else program.run_script(spec.script, spec.args)
    except Exception as error:
        ending = program.report(error)
    channel.send(ProgramEnded(ending.error, ending.access_denied))
    return ending.exit_code


def _run_built_in(spec: DriverSpec) -> program.Ending:
    try:
        with SparkContext() as sc:
            sc.runtime.environment.hidden_packages = ("pandas",)  # Arrow would import it, which is slow
            hide(sc.runtime.environment.hidden_packages)
            result = running.run(sc, spec.app, spec.datasets, spec.params, Path(spec.result_directory))
    except (InputError, SparkException) as error:
        print(error)
        return program.Ending(1, str(error), was_access_denied(error))
    except Exception as error:
        return program.report(error)
    print(*result.notes, *(f"Warning: {text}" for text in result.warnings), sep="\n")
    return program.Ending(0)
