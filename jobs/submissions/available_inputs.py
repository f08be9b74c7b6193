"""What a person can give a built-in application: their datasets and what is in their folder, as one list."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from django.contrib.auth.models import User

from engine.io.stored_names import CATALOG_DIRECTORY, DEFAULT_DATABASE, MODEL_ARRAYS, MODEL_DESCRIPTION, table_path
from jobs.builtin.inputs.file_kinds import SUCCESS_MARKER, WAREHOUSE, may_hold_a_table
from jobs.builtin.inputs.table_names import is_plain, table_name
from jobs.driver.folder_layout import DATASETS, SHARED
from jobs.errors import Rejected
from jobs.files.folder import Entry, Folder
from jobs.models import Dataset

MOST_LISTED = 300
MOST_DIRECTORIES_OPENED = 40

Source = Dataset | Entry


class Table(NamedTuple):
    name: str  # as a query writes it
    source: Source


def entries_in(folder: Folder, path: str) -> list[Entry]:
    """In order of name. A directory that a program has just removed has none."""
    with suppress(Rejected):
        return sorted(entry for entry in folder.entries(path) if entry.kind != "other")
    return []


def in_folder(folder: Folder, is_wanted: Callable[[str], bool]) -> list[Entry]:
    """Files and directories whose names are wanted. In a large folder, those nearest the top."""
    found: list[Entry] = []
    to_open = deque([folder.entry("")])
    for _ in range(MOST_DIRECTORIES_OPENED):
        if not to_open or len(found) >= MOST_LISTED:
            break
        directory = to_open.popleft()
        entries = entries_in(folder, directory.path)
        wanted = [entry for entry in entries if is_wanted(entry.name) and entry.path != DATASETS]
        files = [entry for entry in wanted if entry.kind == "file"]
        if directory.path not in ("", SHARED, WAREHOUSE):
            if _is_a_model(entries):
                continue
            if any(map(_is_of_spark_s_output, entries)):
                found.append(directory)
                continue
            if files:
                found.append(directory)
        found += files
        to_open += [entry for entry in wanted if entry.kind == "directory"]
    return sorted([*found, *(entry for entry in to_open if entry.path not in (SHARED, WAREHOUSE))][:MOST_LISTED])


def _is_a_model(entries: list[Entry]) -> bool:
    return {entry.name for entry in entries} >= {MODEL_DESCRIPTION, MODEL_ARRAYS}


def _is_of_spark_s_output(entry: Entry) -> bool:
    """Such a directory is offered whole, and its parts are not."""
    return entry.name == SUCCESS_MARKER or (entry.kind == "directory" and "=" in entry.name)


def files_in(folder: Folder, path: str, is_wanted: Callable[[str], bool]) -> Iterator[Entry]:
    """The first files of a directory that are not empty, in the order in which a job would read them."""
    pending = [folder.entry(path)]
    directories_opened = 0
    while pending and directories_opened < MOST_DIRECTORIES_OPENED:
        entry = pending.pop()
        if entry.kind == "directory":
            directories_opened += 1
            pending += [inner for inner in reversed(entries_in(folder, entry.path)) if is_wanted(inner.name)]
        elif entry.size:
            yield entry


def by_table_name(user: User) -> dict[str, Source]:
    """Datasets, and what is at the top of the folder or of `shared`. Of namesakes, the person's own latest counts."""
    folder = Folder(user)
    datasets = list(Dataset.objects.usable_by(user))
    own: list[Source] = [dataset for dataset in datasets if dataset.owner_id == user.pk]
    own += [entry for entry in entries_in(folder, "") if entry.path not in (SHARED, DATASETS, WAREHOUSE)]
    shared = [*(dataset for dataset in datasets if dataset.owner_id != user.pk), *entries_in(folder, SHARED)]
    tables: dict[str, Source] = {}
    for source in sorted(own, key=_time_of, reverse=True) + sorted(shared, key=_time_of, reverse=True):
        if isinstance(source, Dataset) or may_hold_a_table(source.name):
            tables.setdefault(table_name(source.name), source)
    return tables


def _time_of(source: Source) -> float:
    return source.created.timestamp() if isinstance(source, Dataset) else source.modified


def tables(user: User) -> list[Table]:
    """Those that have a plain name, and then those that a query must name by their paths."""
    folder = Folder(user)
    listed = in_folder(folder, may_hold_a_table)
    with_data = {entry.path for entry in listed}
    named = [
        Table(name, source)
        for name, source in by_table_name(user).items()
        if isinstance(source, Dataset) or source.path in with_data
    ]
    named += _saved_tables(folder, taken={table.name for table in named})
    have_names = {table.source.path for table in named if isinstance(table.source, Entry)}
    by_path = [Table(_quoted_path(entry.path), entry) for entry in listed if entry.path not in have_names]
    return (named + by_path)[:MOST_LISTED]


def _saved_tables(folder: Folder, taken: set[str]) -> list[Table]:
    """The catalog has `default.sales.json` for `sales`. If a file has that name too, it needs its full one."""
    saved = []
    for record in entries_in(folder, f"{WAREHOUSE}/{CATALOG_DIRECTORY}")[:MOST_LISTED]:
        database, _, name = record.name.removesuffix(".json").partition(".")
        directory = table_path(database, name)
        if is_plain(name) and is_plain(database) and (entry := folder.find(f"{WAREHOUSE}/{directory}")):
            is_short = database == DEFAULT_DATABASE and name not in taken
            saved.append(Table(name if is_short else f"{database}.{name}", entry))
    return saved


def name_in_a_query(user: User, path: str) -> str:
    """Its plain name, if that means this file or directory and no other."""
    name = table_name(path.rpartition("/")[2])
    source = by_table_name(user).get(name)
    return name if isinstance(source, Entry) and source.path == path else _quoted_path(path)


def _quoted_path(path: str) -> str:
    """With `~/` before a bare name, which would otherwise be taken for a table's."""
    written = path if "/" in path or "." in path else f"~/{path}"
    return "`" + written.replace("`", "``") + "`"
