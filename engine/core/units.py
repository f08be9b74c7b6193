"""Sizes and durations as people write them in Spark's settings: `512m`, `2g`, `100ms`, `3s`."""

import re

KB, MB, GB = 1 << 10, 1 << 20, 1 << 30
_SIZES = {"b": 1} | {
    letter + suffix: 1 << 10 * power for power, letter in enumerate("kmgt", 1) for suffix in ("", "b", "ib")
}
_DURATIONS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def _quantity(text: str, units: dict[str, int] | dict[str, float], default_unit: str, example: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([a-z]*)", text.strip().lower())
    if not match or (match[2] or default_unit) not in units:
        raise ValueError(f"{text!r} is not {example}")
    return float(match[1]) * units[match[2] or default_unit]


def parse_size(text: str, default_unit: str = "b") -> int:
    return int(_quantity(text, _SIZES, default_unit, "a size such as 512m or 2g"))


def parse_duration(text: str, default_unit: str = "s") -> float:
    return _quantity(text, _DURATIONS, default_unit, "a duration such as 100ms, 30s or 2h")


def format_size(size: float) -> str:
    for unit, scale in (("GB", GB), ("MB", MB), ("KB", KB)):
        if size >= scale:
            return f"{size / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{size:.0f} B"


def format_duration(seconds: float) -> str:
    for unit, scale in (("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= scale:
            return f"{seconds / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds * 1000:.0f} ms"
