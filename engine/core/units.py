"""Sizes and durations as people write them in Spark's settings: `512m`, `2g`, `100ms`, `3s`."""

import re
from collections.abc import Mapping

KB = 1024
MB = 1024 * KB
GB = 1024 * MB
TB = 1024 * GB
_SIZES = {
    "b": 1,
    **dict.fromkeys(["k", "kb", "kib"], KB),
    **dict.fromkeys(["m", "mb", "mib"], MB),
    **dict.fromkeys(["g", "gb", "gib"], GB),
    **dict.fromkeys(["t", "tb", "tib"], TB),
}
_DURATIONS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def _quantity(text: str, units: Mapping[str, float], default_unit: str, example: str) -> float:
    match = re.fullmatch(r"(?P<number>\d+(?:\.\d+)?) *(?P<unit>[a-z]*)", text.strip().lower())
    if match:
        unit = match["unit"] or default_unit
        if unit in units:
            return float(match["number"]) * units[unit]
    raise ValueError(f"{text!r} is not {example}")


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
