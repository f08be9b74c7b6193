"""How a table's rows are divided among its directories and files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Layout(NamedTuple):
    partition_by: Sequence[str] = ()  # a directory for each value
    buckets: int = 0  # within a directory, files for each remainder of the hash of `bucket_by`
    bucket_by: Sequence[str] = ()
    sort_by: Sequence[str] = ()  # within each bucket's files
    cluster_by: Sequence[str] = ()  # as in Spark it is only noted, for readers that might use it
