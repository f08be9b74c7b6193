"""`kindling mapreduce`: Hadoop Streaming's flags."""

import argparse
import sys
from collections.abc import Mapping

from engine.api.context import SparkContext
from engine.core.conf import launch_settings
from engine.core.errors import SetupError, SparkException
from engine.mapreduce.job import Job
from sparkui.cli.launch_options import setting


def _parser() -> argparse.ArgumentParser:
    about = "Run any programs as a MapReduce job, as Hadoop Streaming does. docs/mapreduce.md has the details."
    parser = argparse.ArgumentParser("kindling mapreduce", description=about, allow_abbrev=False)
    add = parser.add_argument
    add("-input", required=True, action="extend", nargs="+", metavar="PATH", help="files, directories or globs")
    add("-output", required=True, metavar="DIRECTORY", help="it must not exist yet")
    add("-mapper", metavar="COMMAND", help="reads lines, and prints key, tab, value")
    add("-combiner", metavar="COMMAND", help="as the reducer, on each mapper's own output")
    add("-reducer", metavar="COMMAND", help="reads those lines, sorted by key; NONE for a job of mappers only")
    add("-files", "-file", action="append", default=[], metavar="A,B", help="files for the commands' directory")
    add("-numReduceTasks", metavar="N", help="1 by default, and 0 for none")
    add("-cmdenv", action="append", default=[], type=setting, metavar="NAME=VALUE", help="a variable for the commands")
    add("-D", "-jobconf", action="append", default=[], type=setting, metavar="NAME=VALUE", help="a property")
    add("-partitioner", default="", metavar="CLASS", help="Hadoop's KeyFieldBasedPartitioner")
    add("--master", default="local[*]", help="local[k], local[*] (the default) or cluster")
    return parser


def main(arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)
    partitioner_class = options.partitioner.rpartition(".")[2]
    if partitioner_class not in ("", "HashPartitioner", "KeyFieldBasedPartitioner"):
        raise SetupError(f"The partitioner {options.partitioner} is Java, which is not supported.")
    if "://" in options.master:
        raise SetupError("A job of programs cannot be sent to a service's URL. Submit a script that uses map_reduce.")
    properties = dict(options.D)
    if options.reducer == "NONE":
        properties["mapreduce.job.reduces"] = "0"
    elif options.numReduceTasks is not None:
        properties["mapreduce.job.reduces"] = options.numReduceTasks
    files = [path for listed in options.files for path in listed.split(",") if path]
    try:
        job = Job(
            options.input,
            options.output,
            options.mapper,
            options.combiner,
            options.reducer,
            files,
            dict(options.cmdenv),
            properties,
        )
        launch_settings.update({"spark.master": options.master, "spark.app.name": job.properties["mapreduce.job.name"]})
        with SparkContext() as sc:
            counters = job.run(sc)
    except (SparkException, OSError, ValueError) as error:
        raise SetupError(str(error)) from None
    _print_counters(counters)
    print(f"Output directory: {options.output}", file=sys.stderr)


def _print_counters(counters: Mapping[tuple[str, str], int]) -> None:
    current_group = None
    for (group, name), count in sorted(counters.items()):
        if group != current_group:
            print(group, file=sys.stderr)
            current_group = group
        print(f"\t{name}={count}", file=sys.stderr)
