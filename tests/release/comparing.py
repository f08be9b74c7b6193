"""Compares what a release said with what is said today."""

import math
from collections.abc import Container, Iterator


def losses(recorded, today, path: str = "", may_change: Container[str] = ()) -> Iterator[str]:
    """Where today's JSON lacks or changes something. It may have more fields, and round a number's last digits."""
    if isinstance(recorded, dict) and isinstance(today, dict):
        for name, value in recorded.items():
            if name not in today:
                yield f"{path}.{name} is gone"
            elif name not in may_change:
                yield from losses(value, today[name], f"{path}.{name}", may_change)
    elif isinstance(recorded, list) and isinstance(today, list) and len(recorded) == len(today):
        for index, (old, new) in enumerate(zip(recorded, today)):
            yield from losses(old, new, f"{path}[{index}]", may_change)
    elif not _is_same(recorded, today):
        yield f"{path} was {recorded!r:.200}, and is {today!r:.200}"


def _is_same(recorded, today) -> bool:
    if isinstance(recorded, float) and isinstance(today, float):
        return math.isclose(recorded, today, abs_tol=1e-12) or (math.isnan(recorded) and math.isnan(today))
    return recorded == today
