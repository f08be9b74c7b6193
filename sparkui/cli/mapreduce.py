"""`kindling mapreduce`: Hadoop Streaming's flags."""

import argparse
import sys
from itertools import groupby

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
    if options.partitioner.rpartition(".")[2] not in ("", "HashPartitioner", "KeyFieldBasedPartitioner"):
        raise SetupError(f"The partitioner {options.partitioner} is Java, which is not supported.")
    if "://" in options.master:
        raise SetupError("A job of programs cannot be sent to a service's URL. Submit a script that uses map_reduce.")
    reducers = "0" if options.reducer == "NONE" else options.numReduceTasks
    properties = dict(options.D) | ({} if reducers is None else {"mapreduce.job.reduces": reducers})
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
    for group, counts in groupby(sorted(counters.items()), lambda item: item[0][0]):
        print(group, *(f"\t{name}={count}" for (_, name), count in counts), sep="\n", file=sys.stderr)
    print(f"Output directory: {options.output}", file=sys.stderr)
