"""Making an installed package look absent.

Arrow imports pandas, if it can, to ask whether a plain list is a Series. That takes longer than a small job, in the
driver and again in each runner, so the built-in applications, which run no user's code, hide it.
"""

import sys
from collections.abc import Collection


class _Hider:
    """An importer that comes before Python's own, and refuses these names."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names

    def find_spec(self, name: str, *_: object) -> None:
        if name in self._names:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def hide(names: Collection[str]) -> None:
    """Make every later import of these packages fail in this process."""
    if names:
        sys.meta_path.insert(0, _Hider(names))
