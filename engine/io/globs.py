"""Hadoop's patterns for paths: `*`, `?`, `[a-c]`, `[^a-c]` and `{a,b}`, and `**` for directories at any depth."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from engine.core.errors import InputError
from engine.io.filesystem import Entry, Location

MOST_ALTERNATIVES = 10_000
_WILDCARD = re.compile(r"[*?[]")
_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")


def is_hidden(name: str) -> bool:
    """Such names are Hadoop's markers, and never data."""
    return name.startswith(("_", "."))


def split_at_commas(text: str) -> list[str]:
    """`a,b{1,2}` is `a` and `b{1,2}`."""
    parts = [""]
    depth = 0  # of braces
    for character in text:
        if character == "," and depth == 0:
            parts.append("")
            continue
        parts[-1] += character
        if character == "{":
            depth += 1
        elif character == "}" and depth > 0:
            depth -= 1
    return parts


def alternatives(pattern: str) -> list[str]:
    """`a{1,2}` is `a1` and `a2`."""
    found = []
    pending = [pattern]
    while pending:
        text = pending.pop()
        if braces := _INNERMOST_BRACES.search(text):
            before, after = text[: braces.start()], text[braces.end() :]
            pending += [before + choice + after for choice in reversed(braces[1].split(","))]
        else:
            found.append(text)
        if len(found) > MOST_ALTERNATIVES:
            raise InputError(f"The braces in a path may stand for at most {MOST_ALTERNATIVES:,} paths.")
    return list(dict.fromkeys(found))


def matches(pattern: Location) -> list[Entry]:
    """What matches, in order of name. Links are followed. A name that exists as written is not taken for a pattern."""
    if entry := pattern.entry():
        return [entry]
    if not _WILDCARD.search(pattern.path):
        return []
    found = []
    for parent in matches(pattern.parent):
        if not _WILDCARD.search(pattern.name):
            if entry := parent.location.child(pattern.name).entry():
                found.append(entry)
        elif parent.is_directory:
            found += _matches_in(parent, pattern.name)
    return found


def _matches_in(directory: Entry, wildcard: str) -> list[Entry]:
    if wildcard == "**":
        return list(_directories_from(directory))
    entries = directory.location.entries()
    if literal := [entry for entry in entries if entry.location.name == wildcard]:
        return literal
    wildcard = wildcard.replace("[^", "[!")  # as fnmatch spells it
    return [
        entry for entry in entries if fnmatchcase(entry.location.name, wildcard) and not is_hidden(entry.location.name)
    ]


def _directories_from(directory: Entry) -> Iterator[Entry]:
    yield directory
    for entry in directory.location.entries():
        if entry.is_directory and not is_hidden(entry.location.name) and not leads_back(entry.location):
            yield from _directories_from(entry)


def leads_back(directory: Location) -> bool:
    """Whether it is a link to a directory that it lies within, which a walk would enter for ever."""
    if not directory.is_local or not os.path.islink(directory.path):
        return False
    target = os.path.realpath(directory.path)
    above = directory.parent
    while os.path.realpath(above.path) != target:
        if above == above.parent:
            return False
        above = above.parent
    return True
