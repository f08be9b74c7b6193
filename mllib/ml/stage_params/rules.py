"""The constraints that are more than a range or a choice, and the defaults that depend on the stage."""

import re
import zlib
from collections.abc import Sequence
from itertools import pairwise

from mllib.ml.params import Params
from mllib.ml.settings import Rule

STORAGE_LEVELS = (
    "DISK_ONLY",
    "DISK_ONLY_2",
    "DISK_ONLY_3",
    "MEMORY_ONLY",
    "MEMORY_ONLY_2",
    "MEMORY_ONLY_SER",
    "MEMORY_ONLY_SER_2",
    "MEMORY_AND_DISK",
    "MEMORY_AND_DISK_2",
    "MEMORY_AND_DISK_SER",
    "MEMORY_AND_DISK_SER_2",
    "OFF_HEAP",
)


def default_output_column(stage: Params) -> str:
    return f"{stage.uid}__output"


def default_seed(stage: Params) -> int:
    """The same in every run, so that a program that gives no seed is repeatable."""
    return zlib.crc32(type(stage).__name__.encode())


def _are_class_thresholds(thresholds: list[float]) -> bool:
    return all(threshold >= 0 for threshold in thresholds) and thresholds.count(0) <= 1


def _is_feature_subset(strategy: str) -> bool:
    if strategy.lower() in ("auto", "all", "onethird", "sqrt", "log2"):
        return True
    if strategy.isdecimal():
        return int(strategy) > 0
    try:
        return 0 < float(strategy) <= 1
    except ValueError:
        return False


def are_splits(splits: list[float]) -> bool:
    return len(splits) > 2 and all(low < high for low, high in pairwise(splits))


def _are_distinct(items: Sequence[object]) -> bool:
    return len(set(items)) == len(items)


def _is_locale(name: str) -> bool:
    return name == "" or re.fullmatch(r"[a-z]{2,3}([_-].+)?", name) is not None


CHECKPOINT_INTERVAL = Rule("at least 1, or -1 for never", lambda rounds: rounds >= 1 or rounds == -1)
CLASS_THRESHOLDS = Rule("numbers above 0, of which one may be 0", _are_class_thresholds)
FEATURE_SUBSET = Rule("auto, all, onethird, sqrt, log2, a whole number above 0, or a share up to 1", _is_feature_subset)
SPLITS = Rule("three or more rising numbers", are_splits)
LISTS_OF_SPLITS = Rule("lists of three or more rising numbers", lambda lists: all(map(are_splits, lists)))
BUCKET_COUNTS = Rule("at least 2", lambda counts: all(count >= 2 for count in counts))
INDICES = Rule("at least 0, with none twice", lambda indices: min(indices, default=0) >= 0 and _are_distinct(indices))
NAMES = Rule("names that are not empty, with none twice", lambda names: all(names) and _are_distinct(names))
LOCALE = Rule("a language's code, such as en or en_US", _is_locale)
LAYERS = Rule("two or more sizes above 0", lambda sizes: len(sizes) > 1 and min(sizes) > 0)
SHARES = Rule("one or more numbers between 0 and 1", lambda shares: shares and all(0 < share < 1 for share in shares))
VARIABLE_TYPE = Rule("categorical or continuous", lambda word: word in ("categorical", "continuous"))
_LINKS = ("identity", "log", "inverse", "sqrt", "logit", "probit", "cloglog")
LINK = Rule(f"one of {', '.join(_LINKS)}", lambda word: word.lower() in _LINKS)
