"""Lists the commands, variables, routes and built-in applications of the Kindling that is first on the path.

A line is one fact, such as `kindling up > --port > takes a value`.
As a program, this writes the lists into a directory.
"""

import argparse
import inspect
import io
import os
import re
import runpy
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

import django
from django.contrib.admindocs.views import simplify_regex
from django.core.management import BaseCommand, CommandParser
from django.test import Client
from django.urls import URLPattern, get_resolver

import engine

ROOT = Path(engine.__file__).parents[1]
REQUIRED = " > required"


def breaks(released: list[str], today: list[str]) -> list[str]:
    """What has gone, and what has become required where a program did not have to give it."""
    before, now = set(released), set(today)
    found = [f"gone: {fact}" for fact in before - now if not fact.endswith(REQUIRED)]
    for fact in now - before:
        owner = fact.removesuffix(REQUIRED).rpartition(" > ")[0]
        if fact.endswith(REQUIRED) and owner in before:
            found.append(f"new: {fact}")
    return sorted(found)


def commands() -> Iterator[str]:
    usage, _ = _help()
    for command in re.findall(r"(?m)^  (\w+)  ", usage):
        yield f"kindling {command}"
        if parser := _help(command)[1]:
            yield from arguments(f"kindling {command}", parser)


def _help(*words: str) -> tuple[str, argparse.ArgumentParser | None]:
    """What `kindling WORDS --help` prints, or the parser that would print it."""
    with (
        patch.object(sys, "argv", ["kindling", *words, "--help"]),
        patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help,
        redirect_stdout(io.StringIO()) as printed,
        suppress(SystemExit),
    ):
        runpy.run_module("sparkui", run_name="__main__")
    return printed.getvalue(), print_help.call_args.args[0] if print_help.called else None


def arguments(command: str, parser: argparse.ArgumentParser) -> Iterator[str]:
    not_ours = {"-h", "--help"}
    if isinstance(parser, CommandParser):
        not_ours = set(BaseCommand().create_parser("", "")._option_string_actions)
    positional = [action for action in parser._actions if not action.option_strings]
    named = {f"argument {number}": action for number, action in enumerate(positional, 1)}
    named |= {flag: action for flag, action in parser._option_string_actions.items() if flag not in not_ours}
    for name, action in named.items():
        fact = f"{command} > {name}"
        yield fact
        if action.nargs == 0:
            yield f"{fact} > takes no value"
        if action.nargs in ("+", "*", argparse.REMAINDER):
            yield f"{fact} > takes several values"
        if action.option_strings and action.nargs != 0:
            yield f"{fact} > takes a value"
        if action.required and action.nargs != argparse.REMAINDER and name not in action.option_strings[1:]:
            yield fact + REQUIRED
        yield from (f"{fact} > may be {choice}" for choice in action.choices or ())


def variables() -> set[str]:
    """Those that the manual names, and that the code or the Compose file reads."""
    name = r"KINDLING_[A-Z_]+|DATABASE_URL"
    documented = {found for page in ROOT.glob("docs/*.md") for found in re.findall(name, page.read_text())}
    read = set(re.findall(rf"\$\{{({name})", (ROOT / "docker-compose.yml").read_text()))
    for package in ("engine", "jobs", "sparkui"):
        for source in (ROOT / package).rglob("*.py"):
            read.update(re.findall(f'"({name})"', source.read_text()))
    return documented & read


def pages(is_release: bool) -> Iterator[str]:
    for route in get_resolver().url_patterns:
        if isinstance(route, URLPattern):
            path = re.sub(r"<[^>]*>", "{}", simplify_regex(str(route.pattern))).replace("\\", "")
            yield from (f"{method} {path}" for method in _methods(route.callback, is_release))


def _methods(view: Callable, is_release: bool) -> list[str]:
    """Those that a decorator such as `require_POST` allows. A view without one answers GET and POST."""
    if view_class := getattr(view, "view_class", None):
        return [name.upper() for name in view_class.http_method_names if name in ("get", "post")]
    while hasattr(view, "__wrapped__"):
        if allowed := inspect.getclosurevars(view).nonlocals.get("request_method_list"):
            return allowed
        view = view.__wrapped__
    if is_release and not re.search(r"POST|_posted\(", inspect.getsource(view)):
        return ["GET"]  # it reads no form, so it is free to refuse POST later
    return ["GET", "POST"]


def operations(document: dict) -> Iterator[str]:
    """From an OpenAPI document."""
    definitions = document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {re.sub(r'{[^}]*}', '{}', path)}"
            yield route
            for parameter in operation.get("parameters", ()):
                if parameter["in"] != "path":
                    fact = f"{route} > {parameter['in']} {parameter['name']}"
                    yield fact
                    yield from _inputs(fact, parameter["schema"], definitions)
                    if parameter["required"]:
                        yield fact + REQUIRED
            for content in operation.get("requestBody", {}).get("content", {}).values():
                yield from _inputs(route, content["schema"], definitions)
            for status, response in operation["responses"].items():
                if status.startswith("2"):
                    yield f"{route} > gives {status}"
                    for content in response.get("content", {}).values():
                        yield from _outputs(f"{route} > gives {status}", content["schema"], definitions)


def _forms(schema: dict, definitions: dict) -> Iterator[dict]:
    """The schema itself, and those that it refers to, is a list of, or may be one of."""
    yield schema
    inner = [*schema.get("anyOf", ()), *schema.get("allOf", ())]
    if "$ref" in schema:
        inner.append(definitions[schema["$ref"].rpartition("/")[2]])
    if "items" in schema:
        inner.append(schema["items"])
    for part in inner:
        yield from _forms(part, definitions)


def _inputs(owner: str, schema: dict, definitions: dict) -> Iterator[str]:
    for form in _forms(schema, definitions):
        yield from (f"{owner} > may be {choice}" for choice in form.get("enum", ()))
        for name, field in form.get("properties", {}).items():
            fact = f"{owner} > field {name}"
            yield fact
            yield from _inputs(fact, field, definitions)
            if name in form.get("required", ()):
                yield fact + REQUIRED


def _outputs(owner: str, schema: dict, definitions: dict) -> Iterator[str]:
    for form in _forms(schema, definitions):
        for name, field in form.get("properties", {}).items():
            yield f"{owner} > {name}"
            yield from _outputs(f"{owner} > {name}", field, definitions)


def routes(is_release: bool) -> Iterator[str]:
    yield from pages(is_release)
    client = Client(headers={"Host": "localhost"})
    for root in ("/api/v1", "/livy"):
        yield from operations(client.get(f"{root}/openapi.json").json())
        if client.get(f"{root}/docs").status_code == 200:
            yield f"GET {root}/docs"


def applications() -> Iterator[str]:
    from jobs.builtin.catalog import CATALOG

    for name, application in CATALOG.items():
        schema = application.parameters.model_json_schema()
        yield name
        yield from _inputs(name, schema, schema.get("$defs", {}))


def write(directory: Path, is_release: bool) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "sparkui.settings"
    django.setup()
    lists = {
        "commands": commands(),
        "variables": variables(),
        "routes": routes(is_release),
        "applications": applications(),
    }
    for name, facts in lists.items():
        (directory / f"{name}.txt").write_text("".join(f"{fact}\n" for fact in sorted(set(facts))))


if __name__ == "__main__":
    write(Path(sys.argv[1]), is_release=False)
