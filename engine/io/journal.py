"""A commit's journal, by which many files change in one step on any file system.

The journal names the files that readers must pass over: first the new ones, while they are moved in, and then the old
ones, while they are removed. Replacing the first journal with the second is the commit. Whenever the writer stops,
`settle` removes what the journal names, which leaves either all the old files or all the new.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from engine.core.errors import InputError
from engine.io.filesystem import TEMPORARY, Location

FORMAT = 1
SUCCESS = "_SUCCESS"
HADOOPS_TEMPORARY = "_temporary"
_FILE = "_kindling_journal.json"


def is_temporary(name: str) -> bool:
    return name == HADOOPS_TEMPORARY or name.startswith(TEMPORARY)


def is_marker(name: str) -> bool:
    return name == SUCCESS or is_temporary(name)


@dataclass(frozen=True)
class Journal:
    """It lies in a temporary directory within the output. Its names are relative to the output."""

    unwanted: list[str]  # which readers pass over, and `settle` removes
    marks_success: bool  # whether the output is to have `_SUCCESS` afterward
    replacements: dict[str, str] = field(default_factory=dict)  # old files, with the drafts that take their names

    @classmethod
    def read(cls, temporary: Location) -> Journal | None:
        try:
            fields = json.loads(temporary.child(_FILE).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
        if fields.pop("format") > FORMAT:
            raise InputError(f"{temporary.url} was written by a later Kindling. Upgrade this one.")
        journal = cls(**fields)
        for name in (*journal.unwanted, *journal.replacements, *journal.replacements.values()):
            if any(part in ("", ".", "..") for part in name.split("/")):
                raise InputError(f"The journal in {temporary.url} names {name!r}, which is not within the output.")
        return journal

    def write(self, temporary: Location) -> None:
        temporary.child(_FILE).write_bytes(json.dumps({"format": FORMAT, **asdict(self)}).encode())


def settle(temporary: Location) -> None:
    """Carry out the journal that is in it, if there is one. This may itself be stopped, and done again."""
    output = temporary.parent
    journal = Journal.read(temporary)
    if not journal:
        return
    for name, draft in journal.replacements.items():
        if temporary.child(draft).exists():
            temporary.child(draft).move_to(output.child(name))
    for name in journal.unwanted:
        output.child(name).remove()
        _remove_emptied(output, os.path.dirname(name))
    if journal.marks_success:
        output.child(SUCCESS).write_bytes(b"")
    temporary.child(_FILE).remove()


def _remove_emptied(output: Location, directory: str) -> None:
    with suppress(OSError):  # at the first that is not empty
        while directory and output.is_local:
            os.rmdir(output.child(directory).path)
            directory = os.path.dirname(directory)


@dataclass
class Commits:
    """How far the commits to some directories have come. Two are equal if none has moved on in between."""

    succeeded: dict[str, float] = field(default_factory=dict)  # when each directory's `_SUCCESS` was written
    hidden: set[str] = field(default_factory=set)  # paths
    written_to: set[str] = field(default_factory=set, compare=False)  # the directories that hold a temporary one

    @classmethod
    def of(cls, directories: Iterable[Location]) -> Commits:
        commits = cls()
        distinct = {directory.url: directory for directory in directories}
        for directory in distinct.values():
            with suppress(PermissionError):  # one may be allowed to read a partition, but not the output around it
                commits._add(directory)
        return commits

    def _add(self, directory: Location) -> None:
        for name in directory.names():
            if name == SUCCESS and (entry := directory.child(name).entry()):
                self.succeeded[directory.path] = entry.modified
            elif is_temporary(name):
                self.written_to.add(directory.path)
                if journal := Journal.read(directory.child(name)):
                    _refuse_half_overwritten(directory, journal)
                    self.hidden.update(directory.child(unwanted).path for unwanted in journal.unwanted)

    def hides(self, file: Location) -> bool:
        """Whether a journal tells readers to pass over this file, or over a directory that it is in."""
        while self.hidden and file != file.parent:
            if file.path in self.hidden:
                return True
            file = file.parent
        return False

    def awaits_first(self, directory: Location) -> bool:
        """Whether a write to it has begun, and none has ever been committed."""
        return directory.path in self.written_to and directory.path not in self.succeeded


def _refuse_half_overwritten(directory: Location, journal: Journal) -> None:
    if journal.replacements:
        raise InputError(
            f"{directory.url} is half overwritten, so it has some old files and some new. "
            "If the job that was writing it has stopped, write it again."
        )
