"""Keeping Python's garbage collector out of a process's start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_for_good() -> Iterator[None]:
    """For imports, which make many objects that last. Searching them for garbage would add a third to their time.

    Later collections pass over them too, so the children of a process that forks go on sharing their pages.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
