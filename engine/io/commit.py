"""Writing an RDD as a directory of files, so that no retry leaves a duplicate and no failure a partial result.

Every attempt writes a file of its own under `_temporary`. When all have succeeded, the driver moves the winners' files
into place, and writes `_SUCCESS` last.
"""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, TYPE_CHECKING, Any

from engine.conf import boolean
from engine.io.filesystem import Location
from engine.rdd.lineage import LineageNode
from engine.storage.store import new_token
from engine.taskcontext import current_task

if TYPE_CHECKING:
    from engine.context import SparkContext

Write = Callable[[IO[bytes], Iterator[Any]], None]


def save(
    sc: SparkContext, node: LineageNode, directory: Location, write: Write, name: str = "part-{:05}"
) -> list[Location]:
    """The files, one for each partition. An extension in `name` has them compressed."""
    filesystem, existed = directory.filesystem, directory.filesystem.exists(directory.path)
    if existed and sc.conf.parsed("spark.hadoop.validateOutputSpecs", boolean):
        raise FileExistsError(f"Output directory {directory.url} already exists. Remove it, or choose another name.")
    files = [directory.child(name.format(index)) for index in range(node.num_partitions)]
    drafts = directory.child("_temporary")
    filesystem.makedirs(drafts.path, exist_ok=True)
    try:
        for draft, file in zip(sc.run(node, partial(_write_draft, drafts, name, write)), files):
            filesystem.mv(drafts.child(draft).path, file.path)
        remove(drafts)
        filesystem.touch(directory.child("_SUCCESS").path)
    except BaseException:
        remove(drafts if existed else directory)
        raise
    return files


def _write_draft(drafts: Location, name: str, write: Write, records: Iterator[Any]) -> str:
    task = current_task()
    draft = drafts.child(own_name := f"{new_token()}-{name.format(task.identity['partition'])}")
    with draft.open("wb") as file:
        write(file, records)
    task.metrics["output_bytes"] += draft.filesystem.size(draft.path)
    return own_name


def remove(directory: Location) -> None:
    if directory.is_local:
        # Moved away first, since an attempt that is being killed may still add a file while it is emptied.
        with suppress(FileNotFoundError):
            doomed = directory.at(f"{directory.path}.{new_token()}")
            directory.filesystem.mv(directory.path, doomed.path)
            shutil.rmtree(doomed.path, ignore_errors=True)
    else:
        with suppress(FileNotFoundError):
            directory.filesystem.rm(directory.path, recursive=True)
