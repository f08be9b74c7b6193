"""Short names for a picture, which still tell long ones apart."""

import os
import re
from collections.abc import Sequence

_SCHEME = re.compile(r"^[a-z][a-z0-9+.-]*://(www\.)?")


def short_names(names: Sequence[str], length: int) -> list[str]:
    """Addresses often differ only at their ends, and titles at their starts."""
    if all(len(name) <= length for name in names):
        return list(names)
    plain = [_SCHEME.sub("", name).rstrip("/") or name for name in names]
    long_names = [name for name in plain if len(name) > length]
    common_start = os.path.commonprefix(long_names) if len(long_names) > 1 else ""  # noqa: RUF071 - they are no paths
    shared = re.sub(r"[^\W_]*$", "", common_start)  # without half a word at its end

    def start(name: str) -> str:
        return name if len(name) <= length else name[: length - 1] + "…"

    def last_part(name: str) -> str:
        return start(name.rpartition("/")[2])

    def after_shared(name: str) -> str:
        return start("…" + name[len(shared) :]) if shared else start(name)

    def end(name: str) -> str:
        return "…" + name[1 - length :]

    ways = [[cut(name) if len(name) > length else name for name in plain] for cut in (last_part, after_shared, end)]
    return max(ways, key=lambda shortened: len(set(shortened)))
