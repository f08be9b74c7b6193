"""The flags of spark-submit, which `kindling submit` and `kindling shell` both take."""

import argparse
import re

from engine.core.conf import launch_settings

# Each flag's setting, and its help.
SETTINGS = {
    "--master": ("spark.master", "local[k], local[*] (the default), cluster, or for submit the service's URL"),
    "--name": ("spark.app.name", "the application's name"),
    "--py-files": ("spark.submit.pyFiles", "modules and zips to import, separated by commas"),
    "--files": ("spark.files", "files for SparkFiles.get, separated by commas"),
    "--archives": ("spark.archives", "archives to unpack for SparkFiles.get"),
    "--total-executor-cores": ("spark.cores.max", "the most slots to use at once"),
}
# Accepted, so that existing command lines work, and then listed as unused.
JVM_SETTINGS = {
    "--deploy-mode": "spark.submit.deployMode",
    "--driver-class-path": "spark.driver.extraClassPath",
    "--driver-cores": "spark.driver.cores",
    "--driver-java-options": "spark.driver.extraJavaOptions",
    "--driver-library-path": "spark.driver.extraLibraryPath",
    "--driver-memory": "spark.driver.memory",
    "--exclude-packages": "spark.jars.excludes",
    "--executor-cores": "spark.executor.cores",
    "--executor-memory": "spark.executor.memory",
    "--jars": "spark.jars",
    "--num-executors": "spark.executor.instances",
    "--packages": "spark.jars.packages",
    "--queue": "spark.yarn.queue",
    "--repositories": "spark.jars.repositories",
}
# A line of a properties file that is not a comment: a key, then =, : or a space, and then the value.
_PROPERTY = re.compile(r"^[ \t]*([^#!\s=:][^\s=:]*)[ \t]*[=:]?[ \t]*(.*?)[ \t]*$", re.MULTILINE)


def parser(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"kindling {command}", description=description, allow_abbrev=False)
    for flag, (key, summary) in SETTINGS.items():
        parser.add_argument(flag, dest=key, metavar="X", help=summary)
    for flag, key in JVM_SETTINGS.items():
        parser.add_argument(flag, dest=key, help=argparse.SUPPRESS)
    parser.add_argument(
        "--conf", "-c", type=setting, action="append", default=[], metavar="KEY=VALUE", help="a setting"
    )
    parser.add_argument(
        "--properties-file", type=_properties, default={}, metavar="FILE", help="settings, one on each line"
    )
    parser.add_argument("--verbose", "-v", action="store_true", help="print the settings")
    return parser


def setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form KEY=VALUE")
    return key, value


def _properties(path: str) -> dict[str, str]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return dict(_PROPERTY.findall(file.read()))
    except (OSError, UnicodeError) as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def apply(options: argparse.Namespace, default_name: str) -> None:
    """Make them this process's launch settings. A flag goes before --conf, and that before the properties file."""
    flags = {key: value for key, value in vars(options).items() if key.startswith("spark.") and value is not None}
    launch_settings.update({"spark.app.name": default_name} | options.properties_file | dict(options.conf) | flags)
    if options.verbose:
        for key, value in sorted(launch_settings.items()):
            print(f"{key}={value}")
