"""A submission's driver process: runs the user's script, or a built-in application."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from engine.api import program
from engine.api.context import SparkContext
from engine.cluster import link
from engine.core import this_process
from engine.core.activation import make_way_for_users_jobs
from engine.core.channel import Channel
from engine.core.conf import launch_settings
from engine.core.errors import InputError, QuotaExceededError, SparkException
from engine.core.hiding import hide
from jobs.builtin import running
from jobs.builtin.outputs.result import Result
from jobs.driver.hints import Hints
from jobs.driver.messages import CheckQuota, DriverSpec, ProgramEnded, QuotaChecked
from jobs.real_spark.pools import SparkPool


def main(channel: Channel) -> int:
    return run(channel, _run_built_in_or_script)


def run(channel: Channel, work: Callable[[DriverSpec], program.Ending]) -> int:
    """Set up any kind of driver, do its work, and report how that ended. Returns the exit code."""
    spec = channel.receive().open(DriverSpec)
    link.service_channel = channel
    launch_settings.update({"spark.app.name": spec.app or spec.script or "console"})
    launch_settings.update(spec.conf | {"spark.master": "cluster"})
    try:
        program.use_helpers(launch_settings.get("spark.submit.pyFiles", ""))
        if not spec.app:
            make_way_for_users_jobs()
            this_process.has_folder = True
            this_process.require_room = partial(_require_room, channel, spec)
        ending = work(spec)
    except Exception as error:
        ending = program.report(error)
    channel.send(ProgramEnded(_error_of(ending, spec)))
    return ending.exit_code


def _require_room(channel: Channel, spec: DriverSpec, output: str) -> None:
    """Drafts count against the quota, so the supervisor has only to measure the places that the quota covers."""
    folders = Path(spec.folder).resolve().parent  # with `~/shared`
    submission = Path(spec.result_directory).resolve().parent
    if not any(Path(output).is_relative_to(place) for place in (folders, submission / "work")):
        return
    if complaint := channel.ask(CheckQuota()).open(QuotaChecked).complaint:
        raise QuotaExceededError(complaint)


def _error_of(ending: program.Ending, spec: DriverSpec) -> str:
    """With a hint, if a person's own code failed over a file. The log gets that too."""
    if spec.app or not ending.cause:
        return ending.error
    if hint := Hints(spec).about(ending.cause):
        print(f"\n{hint}", file=sys.stderr)
        return f"{ending.error}\n\n{hint}"
    return ending.error


def _run_built_in_or_script(spec: DriverSpec) -> program.Ending:
    if spec.app:
        return _run_built_in(spec)
    if spec.spark_pool:
        from jobs.real_spark import submitting  # seldom needed

        return submitting.run(_own_link(), SparkPool(**spec.spark_pool), Path(spec.script_copy), spec.args, spec.conf)
    return program.run_script(spec.script, spec.args, source=Path(spec.script_copy).read_bytes())


def _run_built_in(spec: DriverSpec) -> program.Ending:
    try:
        result = _read_event_log(spec) if spec.app == "event_log" else _run_on_the_cluster(spec)
    except (InputError, SparkException) as error:
        print(error)
        return program.Ending(1, str(error))
    except Exception as error:
        return program.report(error)
    print(*result.notes, *(f"Warning: {text}" for text in result.warnings), sep="\n")
    return program.Ending(0)


def _run_on_the_cluster(spec: DriverSpec) -> Result:
    with SparkContext() as sc:
        sc.runtime.environment.hidden_packages = ("pandas",)  # Arrow would import it, which is slow
        hide(sc.runtime.environment.hidden_packages)
        return running.run(sc, spec.app, spec.inputs, spec.params, Path(spec.result_directory), Path(spec.folder))


def _read_event_log(spec: DriverSpec) -> Result:
    """It has no SparkContext: the log's application is the one that history gets."""
    from jobs.real_spark import uploaded  # seldom needed

    return uploaded.run(_own_link(), Path(spec.inputs[0]), Path(spec.result_directory))


def _own_link() -> link.Link:
    assert link.service_channel
    return link.Link(link.service_channel)
