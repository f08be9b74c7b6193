"""The heaviest keys of a shuffle. Each map task counts its own, and the reducers follow the heaviest of them all."""

import pickle
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from heapq import nlargest
from itertools import islice
from typing import Any

from engine.core.events.samples import HEAVY_KEYS, RECORDS_OF_A_KEY, KeySample, ShuffleSample
from engine.core.units import KB
from engine.lineage.sampling.record_text import record_text
from engine.storage import records
from engine.storage.shuffle import Statuses

COUNTED_EXACTLY = 5_000  # pairs. Counting them all would take as long as the job itself
SAMPLED_FOR_EACH_DOUBLING = 1_000
FEWEST_SIGHTINGS = 8  # a key that was sampled less often may be as rare as any
LARGEST_PICKLE = 16 * KB
_NUMBERS = (int, float, bool)


class _Tally:
    """Of one key. Few keys turn out to be heavy, so as little text as possible is made before that is known."""

    __slots__ = ("combined", "count", "first", "reducer", "sightings")

    def __init__(self) -> None:
        self.count = 0
        self.sightings = 0
        self.first: list[Any] = []  # each a text, or a pair whose value is a number, which nothing can change
        self.reducer: int | None = None
        self.combined = ""

    def note(self, pair: Any, stands_for: int) -> None:
        self.count += stands_for
        self.sightings += 1
        if self.sightings <= RECORDS_OF_A_KEY:
            can_wait = type(pair) is tuple and type(pair[1]) in _NUMBERS
            self.first.append(pair if can_wait else record_text(pair))

    def as_sample(self, key: Any) -> KeySample:
        first = [each if type(each) is str else record_text(each) for each in self.first]
        return KeySample(record_text(key), self.count, first, self.reducer, self.combined)


class KeyCensus:
    """Of one map task."""

    def __init__(self, combines: bool) -> None:
        self._combines = combines
        self._keys: defaultdict[Any, _Tally] = defaultdict(_Tally)
        self._pairs_seen = 0
        self._random = random.Random(0).random
        self._can_count = True  # not if a key cannot be hashed, which `partitionBy` allows

    def look(self, pair: Any, most: int) -> int:
        """Count this pair. Returns how many it stands for: itself, and those after it that will not be looked at."""
        stands_for = 1
        if self._pairs_seen >= COUNTED_EXACTLY:
            longest = 2 * self._pairs_seen // SAMPLED_FOR_EACH_DOUBLING
            stands_for = min(most, 1 + int(self._random() * longest))  # at random, since keys may come in a cycle
        self._count(pair, stands_for)
        return stands_for

    def _count(self, pair: Any, stands_for: int) -> None:
        self._pairs_seen += stands_for
        try:
            key, _ = pair if type(pair) in (tuple, list) else tuple.__iter__(pair)  # any other might be used up
            self._keys[key].note(pair, stands_for)
        except Exception:
            self._can_count = False

    @property
    def _is_estimate(self) -> bool:
        return self._pairs_seen >= COUNTED_EXACTLY

    def _heaviest(self) -> dict[Any, _Tally]:
        if not self._can_count:
            return {}
        fewest = FEWEST_SIGHTINGS if self._is_estimate else 1
        candidates = (item for item in self._keys.items() if item[1].sightings >= fewest)
        return dict(nlargest(HEAVY_KEYS, candidates, key=lambda item: item[1].count))

    def find_in(self, buckets: dict[int, list[Any]]) -> None:
        """Learn which reducer each heavy key goes to. Asking the partitioner would run the user's code once more."""
        unplaced = {key: tally for key, tally in self._heaviest().items() if tally.reducer is None}
        if not unplaced:
            return
        with suppress(Exception):
            for reducer, bucket in buckets.items():
                keys = bucket[::2]
                for key in unplaced.keys() & keys:
                    unplaced[key].reducer = reducer
                    if self._combines:
                        unplaced[key].combined = record_text((key, bucket[2 * keys.index(key) + 1]))

    def finish(self, sample: ShuffleSample) -> bytes:
        """Fill in the sample. Returns the heavy keys themselves, for `keys_to_follow`."""
        heaviest = self._heaviest()
        sample.keys = [tally.as_sample(key) for key, tally in heaviest.items()]
        sample.is_estimate = self._is_estimate
        sample.has_all_keys = self._can_count and not self._is_estimate and len(self._keys) <= HEAVY_KEYS
        pickled = records.dumps({key: each.count for key, each in heaviest.items()})
        return pickled if len(pickled) <= LARGEST_PICKLE else b""


def keys_to_follow(shuffles: Iterable[Statuses]) -> set[Any]:
    """The heaviest keys of the shuffles that a stage reads, or of the first two."""
    followed: set[Any] = set()
    for outputs in islice(shuffles, 2):
        totals: Counter[Any] = Counter()
        for pickled in outputs.heavy_keys:
            totals.update(pickle.loads(pickled))
        followed.update(key for key, _ in totals.most_common(HEAVY_KEYS))
    return followed


def following(followed: set[Any], source: Iterator[Any], found: list[KeySample]) -> Iterator[Any]:
    """The same records. The pairs among them that have one of those keys are noted in `found`."""
    by_key: dict[Any, KeySample] = {}
    for record in source:
        if type(record) is tuple and len(record) == 2 and _is_among(record[0], followed):
            key = record[0]
            if key not in by_key:
                by_key[key] = KeySample(record_text(key))
                found.append(by_key[key])
            sample = by_key[key]
            sample.count += 1
            if len(sample.first) < RECORDS_OF_A_KEY:
                sample.first.append(record_text(record))
        yield record


def _is_among(key: Any, keys: set[Any]) -> bool:
    try:
        return key in keys
    except Exception:  # it cannot be hashed, so it is no key
        return False
