"""Fitting several models at once, in threads whose jobs share the slots."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from engine.api.local_properties import inheritable_thread_target
from engine.core.callsite import call_site, work_for
from engine.sql.dataframe import DataFrame

T = TypeVar("T")
R = TypeVar("R")


def in_threads(count: int, dataset: DataFrame, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The results in order. At the first failure, what has not started is dropped, and what has is cancelled."""
    if count == 1:
        return list(map(function, items))
    session = dataset.sparkSession
    tag = f"fit-{secrets.token_hex(4)}"
    site = call_site()

    def run(item: T) -> R:
        work_for(site)
        session.conf.take_effect()
        session.sparkContext.addJobTag(tag)
        return function(item)

    with ThreadPoolExecutor(count) as pool:
        try:
            return list(pool.map(inheritable_thread_target(run), items))
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            session.sparkContext.cancelJobsWithTag(tag)
            raise


@contextmanager
def cached(frame: DataFrame) -> Iterator[DataFrame]:
    """Cached for the length of the `with` block, or for good if it already was."""
    was_cached = frame.is_cached
    try:
        yield frame.cache()
    finally:
        if not was_cached:
            frame.unpersist()
