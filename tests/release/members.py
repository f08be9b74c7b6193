"""Describes modules and classes by looking at them. It imports no Kindling, so that it can describe real PySpark too.

As a program, it reads `{module: [name]}` as JSON, and prints the descriptions of those that exist.
"""

import dis
import importlib
import inspect
import json
import sys
from functools import cache
from inspect import Parameter


def declared(owner: object, name: str) -> object:
    """A module's name, or a class's as it stands in its body, so that no property is run."""
    return inspect.getattr_static(owner, name, None) if inspect.isclass(owner) else getattr(owner, name, None)


def parameters(owner: object, name: str) -> list[Parameter] | None:
    """As its caller sees them, so without `self`. None for what cannot be called."""
    member = declared(owner, name)
    if not (callable(member) or isinstance(member, classmethod)):
        return None
    value = getattr(owner, name)
    try:
        found = list(inspect.signature(value).parameters.values())
    except ValueError:  # a class whose constructor is Python's own, such as an exception
        return None
    takes_self = inspect.isclass(owner) and inspect.isfunction(value) and not isinstance(member, staticmethod)
    return found[1:] if takes_self and found and found[0].kind != Parameter.VAR_POSITIONAL else found


def attributes(kind: type) -> set[str]:
    """Its own, and those that its instances are declared to have or that its methods assign."""
    found = set()
    for base in kind.__mro__:
        if base.__module__.partition(".")[0] not in sys.stdlib_module_names:
            found |= _attributes_in_body(base)
    return found


@cache
def _attributes_in_body(kind: type) -> set[str]:
    found = {*vars(kind), *inspect.get_annotations(kind)}
    for method in filter(inspect.isfunction, vars(kind).values()):
        steps = dis.get_instructions(inspect.unwrap(method))
        found.update(step.argval for step in steps if step.opname == "STORE_ATTR")
    return found


def describe(owner: object, name: str) -> dict:
    description = {"parameters": None}
    if (found := parameters(owner, name)) is not None:
        description["parameters"] = [[it.name, it.kind.name, it.default is not it.empty] for it in found]
    if inspect.isclass(kind := declared(owner, name)):
        description["bases"] = [base.__name__ for base in kind.__mro__[1:]]
        description["members"] = {it: describe(kind, it) for it in attributes(kind) if not _is_private_class(kind, it)}
    return description


def _is_private_class(kind: type, name: str) -> bool:
    return name.startswith("_") and inspect.isclass(declared(kind, name))


def main() -> None:
    described = {}
    for module_name, names in json.load(sys.stdin).items():
        module = importlib.import_module(module_name)
        described[module_name] = {name: describe(module, name) for name in names if hasattr(module, name)}
    json.dump(described, sys.stdout)


if __name__ == "__main__":
    main()
