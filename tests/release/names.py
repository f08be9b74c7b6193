"""The list of public Python names: its format, and its check against the Kindling that is first on the path.

pyspark.sql.types                              a module
  StructType(fields=)                          what it offers; `=` marks a parameter that has a default
    is a pyspark.sql.types.DataType            a subclass of that
    has all of pyspark.sql.types.DataType      with the members that are listed there, wherever they come from
    add(field, data_type=)                     a method
    fields                                     anything else, or something whose parameters are not public
"""

import importlib
import inspect
import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from inspect import Parameter, Signature

from tests.release.members import attributes, parameters

IS_A, HAS_ALL_OF = "is a ", "has all of "
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
BY_KEYWORD = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)


@dataclass
class Entry:
    signature: str = ""  # with its brackets
    bases: list[str] = field(default_factory=list)
    has_all_of: list[str] = field(default_factory=list)
    members: dict[str, "Entry"] = field(default_factory=dict)


def to_lines(entries: dict[str, Entry], indent: str = "") -> Iterator[str]:
    for name, entry in sorted(entries.items()):
        yield f"{indent}{name}{entry.signature}"
        yield from (f"{indent}  {IS_A}{base}" for base in sorted(entry.bases))
        yield from (f"{indent}  {HAS_ALL_OF}{other}" for other in sorted(entry.has_all_of))
        yield from to_lines(entry.members, indent + "  ")


def parse(text: str) -> dict[str, Entry]:
    owners = [Entry()]  # the latest entry at each depth
    for line in text.splitlines():
        content = line.lstrip()
        depth = (len(line) - len(content)) // 2
        owner = owners[depth]
        if content.startswith(IS_A):
            owner.bases.append(content.removeprefix(IS_A))
        elif content.startswith(HAS_ALL_OF):
            owner.has_all_of.append(content.removeprefix(HAS_ALL_OF))
        else:
            name, bracket, rest = content.partition("(")
            owner.members[name] = Entry(bracket + rest)
            owners[depth + 1 :] = [owner.members[name]]
    return owners[0].members


def to_signature(found: list[Parameter]) -> str:
    bare = [Parameter(it.name, it.kind, default=it.empty if it.default is it.empty else None) for it in found]
    return str(Signature(bare)).replace("=None", "=")


@cache
def _parse_signature(signature: str) -> list[Parameter]:
    function = eval(f"lambda {signature[1:-1].replace('=', '=None')}: None")
    return list(inspect.signature(function).parameters.values())


def breaks(modules: dict[str, Entry]) -> list[str]:
    """Each way in which a program that was written against the list would now fail."""
    found = []
    for module_name, listed in modules.items():
        try:
            module = importlib.import_module(module_name)
        except ImportError:
            found.append(f"{module_name} is gone")
            continue
        for name, entry in listed.members.items():
            if not hasattr(module, name):
                found.append(f"{module_name}.{name} is gone")
                continue
            if name not in getattr(module, "__all__", [name]):
                found.append(f"{module_name}.{name} is not given by `import *`")
            found += _entry_breaks(modules, f"{module_name}.{name}", module, name, entry)
    return found


def _entry_breaks(modules: dict[str, Entry], path: str, owner: object, name: str, entry: Entry) -> Iterator[str]:
    if entry.signature:
        yield from (f"{path} {problem}" for problem in _call_breaks(entry.signature, parameters(owner, name)))
    members = _all_members(modules, entry)
    if not members and not entry.bases:
        return
    kind = getattr(owner, name)
    for base in entry.bases:
        if not _is_subclass(kind, base):
            yield f"{path} is no longer a {base}"
    absent = members.keys() - dir(kind)
    if absent and inspect.isclass(kind):
        absent -= attributes(kind)
    for member, listed in members.items():
        if member in absent:
            yield f"{path}.{member} is gone"
        else:
            yield from _entry_breaks(modules, f"{path}.{member}", kind, member, listed)


def _is_subclass(kind: object, base: str) -> bool:
    try:
        return issubclass(kind, pkgutil.resolve_name(base))
    except (AttributeError, ImportError, TypeError):
        return False


def _all_members(modules: dict[str, Entry], entry: Entry) -> dict[str, Entry]:
    members = {}
    for other in entry.has_all_of:
        module, _, name = other.rpartition(".")
        members |= _all_members(modules, modules[module].members[name])
    return members | entry.members


def _call_breaks(signature: str, today: list[Parameter] | None) -> Iterator[str]:
    if today is None:
        yield "can no longer be called"
        return
    released = _parse_signature(signature)
    kinds = {it.kind for it in today}
    by_position = [it for it in today if it.kind in POSITIONAL]
    by_keyword = {it.name: it for it in today if it.kind in BY_KEYWORD}
    always_given = set()
    for position, old in enumerate(released):
        if old.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD) and old.kind not in kinds:
            yield f"no longer takes {old}"
        if old.kind == Parameter.VAR_POSITIONAL and len(by_position) > position:
            yield f"takes {by_position[position].name} where it took {old}"
        if old.kind in BY_KEYWORD and old.name not in by_keyword and Parameter.VAR_KEYWORD not in kinds:
            yield f"no longer takes {old.name}="
        receiver = by_keyword.get(old.name)
        if old.kind in POSITIONAL and position < len(by_position):
            receiver = by_position[position]
            if old.kind in BY_KEYWORD and receiver.name != old.name:
                yield f"takes {receiver.name} where it took {old.name}"
        elif old.kind in POSITIONAL and (receiver or Parameter.VAR_POSITIONAL not in kinds):
            yield f"no longer takes {old.name} by position"
        if receiver and old.default is old.empty:
            always_given.add(receiver.name)
    for new in today:
        if new.kind in POSITIONAL + BY_KEYWORD and new.default is new.empty and new.name not in always_given:
            yield f"now requires {new.name}"
