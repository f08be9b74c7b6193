"""Lists a release's public Python names, in the format of names.py.

A name under `pyspark` is public if PySpark has it too, so real PySpark is asked, and Kindling's helpers drop out.
"""

import importlib
import inspect
import json
import re
import subprocess
from enum import Enum
from functools import cache
from inspect import Parameter
from pathlib import Path

from engine.core.installation import COMPAT_DIRECTORY, ROOT
from tests.release import members
from tests.release.names import BY_KEYWORD, POSITIONAL, Entry, to_lines, to_signature

# These have no counterpart to ask: all that they offer is public, but for the helpers.
OWN_MODULES = ["engine", "engine.mapreduce", "graphx", "pyspark.streaming.kafka"]
HELPERS = {"driver_only", "of", "sent", "topology", "with_shape", "with_values"}
MADE_BY_KINDLING = {"EdgeContext"}
# The manual promises these, or earlier versions of PySpark and GraphFrames had them.
ADDED_NAMES = {"pyspark.PickleSerializer", "pyspark.errors.InputError", "pyspark.errors.SparkException"}
ADDED_MEMBERS = {"redisStream", "to_sklearn", "getCachedDataFrame"}
ADDED_MEMBERS |= {"MEMORY_AND_DISK_SER", "MEMORY_AND_DISK_SER_2", "MEMORY_ONLY_SER", "MEMORY_ONLY_SER_2"}
# What a user's own stage calls or overrides.
HOOKS = {"_copyValues", "_dummy", "_evaluate", "_fit", "_resetUid", "_set", "_setDefault", "_transform"}
# Python's bookkeeping. The other special names are operators and protocols, such as `__add__` and `__enter__`.
BOOKKEEPING = {*dir(object), "__annotations__", "__dict__", "__module__", "__orig_bases__", "__slots__", "__weakref__"}
BOOKKEEPING |= {"__getattr__", "__getnewargs__", "__match_args__", "__parameters__", "__setstate__"}
# A class must keep a mixin's members, but need not inherit them from it.
MIXIN_MODULES = ("pyspark.ml.param.shared", "pyspark.ml.util", "pyspark.mllib.util")
CATCH_ALL = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def write(directory: Path, peer_python: str) -> None:
    offered = {name: importlib.import_module(name).__all__ for name in [*_compat_modules(), *OWN_MODULES]}
    question = json.dumps({module: names for module, names in offered.items() if module not in OWN_MODULES})
    theirs = json.loads(subprocess.check_output([peer_python, "-I", members.__file__], input=question, text=True))

    modules, classes = {}, {}
    for module_name, names in sorted(offered.items()):
        module, modules[module_name] = importlib.import_module(module_name), Entry()
        for name in sorted(names):
            peer = None if module_name in OWN_MODULES else theirs[module_name].get(name)
            if peer or module_name in OWN_MODULES or f"{module_name}.{name}" in ADDED_NAMES:
                modules[module_name].members[name] = entry = _entry(module, name, peer)
                if inspect.isclass(kind := getattr(module, name)):
                    classes[f"{module_name}.{name}"] = (kind, entry, peer)
    _add_bases(classes)
    _leave_out_repeats(classes)
    (directory / "names.txt").write_text("".join(f"{line}\n" for line in to_lines(modules)))
    pickled_as = sorted(
        {f"{kind.__module__}:{kind.__qualname__}" for kind, _, _ in classes.values() if not _only_refuses(kind)}
    )
    (directory / "classes.txt").write_text("".join(f"{name}\n" for name in pickled_as))


def _compat_modules() -> list[str]:
    paths = [path.relative_to(COMPAT_DIRECTORY).with_suffix("") for path in Path(COMPAT_DIRECTORY).rglob("*.py")]
    return [".".join(path.parts).removesuffix(".__init__") for path in paths]


def _entry(owner: object, name: str, peer: dict | None) -> Entry:
    entry = Entry()
    kind = members.declared(owner, name)
    if _only_refuses(kind) or name.startswith("__"):
        return entry
    ours = members.parameters(owner, name)
    if ours is not None and (not inspect.isclass(kind) or _programs_construct(kind, ours, peer)):
        entry.signature = to_signature(_without_forwarding(ours, peer))
    if inspect.isclass(kind):
        for member in members.attributes(kind) | set(kind.__members__ if issubclass(kind, Enum) else ()):
            if _is_public(member, peer):
                entry.members[member] = _entry(kind, member, peer and peer.get("members", {}).get(member))
    return entry


def _only_refuses(value: object) -> bool:
    """It may be imported, and says that it is not supported when it is used. So it has no parameters to keep."""
    function = getattr(value, "__func__", value)
    return getattr(function, "__name__", "") == "refuse" or type(value).__name__ == "_Refusing"


def _is_public(member: str, peer: dict | None) -> bool:
    if member in ADDED_MEMBERS:
        return True
    if peer is None:
        return not member.startswith("_") and member not in HELPERS
    if member.startswith("__"):
        return member in peer.get("members", ()) and member not in BOOKKEEPING
    return member in peer.get("members", ()) and (member in HOOKS or not member.startswith("_"))


def _programs_construct(kind: type, ours: list[Parameter], peer: dict | None) -> bool:
    """Not so for an RDD or a fitted model, which PySpark makes from a Java object and Kindling from its internals."""
    if issubclass(kind, Enum) or kind.__name__ in MADE_BY_KINDLING:
        return False
    if peer is None or peer["parameters"] is None:
        return True
    theirs = [name for name, _, _ in peer["parameters"]]
    required = [it.name for it in ours if it.default is it.empty and it.kind not in CATCH_ALL]
    return set(required) <= set(theirs) and not any(name.startswith("java_") for name in theirs)


def _without_forwarding(ours: list[Parameter], peer: dict | None) -> list[Parameter]:
    """Where `*args` or `**kwargs` stands in for parameters that PySpark names, it is those that must be kept."""
    if peer is None or peer["parameters"] is None:
        return ours
    theirs = [
        Parameter(name, getattr(Parameter, kind), default=None if has_default else Parameter.empty)
        for name, kind, has_default in peer["parameters"]
    ]
    catch_alls = {it.kind for it in ours if it.kind in CATCH_ALL}
    if catch_alls <= {it.kind for it in theirs}:
        return ours

    named = {it.name: it for it in ours if it.kind not in CATCH_ALL}
    positions = [it for it in ours if it.kind in POSITIONAL]
    kept = []
    for position, parameter in enumerate(theirs):
        if parameter.name in named:
            kept.append(named[parameter.name])
        elif parameter.kind in catch_alls:
            kept.append(parameter)
        elif parameter.kind in POSITIONAL and position < len(positions):  # ours has another name
            kept.append(parameter.replace(kind=Parameter.POSITIONAL_ONLY))
        elif parameter.kind in POSITIONAL and catch_alls == set(CATCH_ALL):
            kept.append(parameter)
        elif parameter.kind in BY_KEYWORD and Parameter.VAR_KEYWORD in catch_alls and _is_mentioned(parameter.name):
            kept.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))
    return sorted(kept, key=lambda it: it.kind)


def _is_mentioned(keyword: str) -> bool:
    """A keyword that the source never mentions was ignored or refused."""
    return keyword.lower() in _words_in_source()


@cache
def _words_in_source() -> set[str]:
    files = [file for package in ("engine", "graphx", "mllib") for file in Path(ROOT, package).rglob("*.py")]
    return {word for file in files for word in re.findall(r"\w+", file.read_text().lower())}


def _add_bases(classes: dict[str, tuple]) -> None:
    """The nearest of those that PySpark has too. Of a base's several paths, the one most like the class's is taken."""
    for path, (kind, entry, peer) in classes.items():
        implied = set()
        for base in kind.__mro__[1:]:
            paths = [it for it in classes if classes[it][0] is base and it.rpartition(".")[2] == base.__name__]
            is_mixin = any(it.startswith(MIXIN_MODULES) for it in paths) and base.__name__ != "Params"
            if paths and peer and base.__name__ in peer.get("bases", ()) and not is_mixin and base not in implied:
                words = set(path.split("."))
                entry.bases.append(max(paths, key=lambda it: len(words.intersection(it.split(".")))))
                implied.update(base.__mro__)


def _leave_out_repeats(classes: dict[str, tuple]) -> None:
    """A class refers to its bases, and to an earlier name for itself, for the members that are listed there."""
    whole = {path: dict(entry.members) for path, (_, entry, _) in classes.items()}
    for path, (kind, entry, _) in classes.items():
        others = [it for it, (other, _, _) in classes.items() if issubclass(kind, other)]
        others = [it for it in others if classes[it][0] is not kind or it < path]
        for other in sorted(others, key=lambda it: -len(whole[it])):
            is_part = all(whole[path].get(name) == member for name, member in whole[other].items())
            if is_part and len(whole[other].keys() & entry.members.keys()) > 1:
                entry.has_all_of.append(other)
                entry.members = {name: it for name, it in entry.members.items() if name not in whole[other]}
