"""Keeping one submission from filling the disk that all share."""

import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from engine import settings
from engine.units import KB, MB, format_size

MAX_FILES = 200_000
RESERVE = 256 * MB  # or a tenth of a smaller disk
ADVICE = "What it wrote has been deleted. Filter or aggregate earlier, and write less."


class DiskWatch:
    def __init__(self) -> None:
        self._next_look = time.monotonic() + 0.5
        self._size = 0
        self._complaint = ""

    def look(self, directories: Sequence[Path], now: bool = False) -> str:
        """What the submission has done wrong, if anything."""
        if self._complaint or not (now or time.monotonic() >= self._next_look):
            return self._complaint
        start, before = time.monotonic(), self._size
        self._size, files = _measure(directories)
        self._next_look = time.monotonic() + max(0.25, 20 * (time.monotonic() - start))
        disk = shutil.disk_usage(settings.data_directory())
        if self._size >= settings.disk_limit() or files > MAX_FILES:
            limit = f"{format_size(settings.disk_limit())} (KINDLING_DISK_LIMIT) or {MAX_FILES:,} files"
            self._complaint = f"The program used more than {limit} on disk. {ADVICE}"
        elif disk.free < min(RESERVE, disk.total // 10) and self._size > before + 4 * MB:
            self._complaint = f"The disk is full, and this program was filling it. {ADVICE}"
        return self._complaint


def _measure(directories: Sequence[Path]) -> tuple[int, int]:
    pending, size, files = list(map(str, directories)), 0, 0
    while pending and files <= MAX_FILES:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    size, files = size + max(4 * KB, 512 * entry.stat(follow_symlinks=False).st_blocks), files + 1
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
    return size, files
