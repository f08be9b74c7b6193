"""The `kindling` command. Each subcommand's module is imported only when it is used, so that `submit` starts fast."""

import importlib
import sys

from engine.core.errors import SetupError
from engine.core.version import KINDLING_VERSION

COMMANDS = {
    "up": ("up", "main", "start the whole service on this machine"),
    "submit": ("submit", "main", "run a PySpark program, with spark-submit's flags"),
    "shell": ("shell", "main", "a Python prompt with `sc` and `spark`"),
    "mapreduce": ("mapreduce", "main", "run any programs as a MapReduce job, with Hadoop Streaming's flags"),
    "worker": ("worker", "main", "add this machine's slots to a cluster"),
    "web": ("web", "main", "run the web server alone, as in a container"),
    "health": ("health", "main", "check that one part of the service is working"),
    "token": ("django_commands", "token", "print a new API token, creating the user if need be"),
    "manage": ("django_commands", "manage", "run one of Django's management commands"),
}
USAGE = "usage: kindling COMMAND [--help]\n\nApache Spark's model in pure Python.\n\n" + "\n".join(
    f"  {name:10} {summary}" for name, (_, _, summary) in COMMANDS.items()
)


def main() -> None:
    command, *arguments = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help", "--version"):
        print(f"Kindling {KINDLING_VERSION}" if command == "--version" else USAGE)
        return
    if command not in COMMANDS:
        print(f"kindling: there is no command {command!r}\n\n{USAGE}", file=sys.stderr)
        sys.exit(2)
    module, function, _ = COMMANDS[command]
    try:
        getattr(importlib.import_module(f"sparkui.cli.{module}"), function)(arguments)
    except SetupError as error:
        sys.exit(f"kindling: {error}")
