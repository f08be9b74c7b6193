"""The built-in application `wordcount`: the first program of every Spark course, with each step made visible."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, partial
from heapq import nsmallest
from itertools import islice
from operator import add
from typing import Any

from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.core.errors import InputError
from engine.lineage.partitioner import Partitioner
from engine.tables.reading import read_text
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch

FEWEST_PARTITIONS, SHOWN_PARTITIONS, SHOWN_RECORDS, SHOWN_LENGTH = 3, 4, 12, 80
_PLAIN_WORD = re.compile(r"[a-zA-Z0-9]+(?:'[a-zA-Z0-9]+)*")

Pair = tuple[str, int]


def run(sc: SparkContext, film: Frames, file: InputFile, letter_case: str, shortest: int) -> Result:
    watch, storage = Stopwatch(), file.as_text().storage
    lines = read_text(sc, file.whole, storage, max(FEWEST_PARTITIONS, sc.defaultParallelism))
    reducers = Partitioner(max(FEWEST_PARTITIONS, lines.getNumPartitions()))
    words = lines.flatMap(partial(words_of, letter_case == "ignore", shortest))
    pairs = words.map(lambda word: (word, 1))
    # The three things that reduceByKey does, one at a time.
    combined = pairs.mapPartitions(_combine).cache()
    shuffled = combined.partitionBy(reducers.numPartitions)
    counts = shuffled.reduceByKey(add, reducers.numPartitions).cache()

    def show(title: str, rdd: RDD, choose: Callable[[Iterable[Any]], list[Any]]) -> None:
        film.begin(title)
        shown = sc.runJob(
            rdd,
            lambda records: [[_as_shown(record, reducers) for record in choose(records)]],  # only tasks hash text alike
            range(min(SHOWN_PARTITIONS, rdd.getNumPartitions())),
        )
        film.frame(title, partitions=shown, partition_count=rdd.getNumPartitions())

    show("Read the lines", lines, lambda lines: _leading(filter(str.strip, lines))[:4])
    show("Split them into words", words, _leading)
    show("Pair each word with 1", pairs, _leading)
    show("Add up within each partition", combined, _most_common)
    show("Shuffle", shuffled, _arrivals)
    show("Add up what arrived", counts, _most_common)
    film.begin("Collect the counts")
    rows = sorted(counts.collect(), key=by_count)
    if not rows:
        raise InputError("The file has no words" + (f" of {shortest} letters or more." if shortest > 1 else "."))
    film.frame("Collect the counts", top=[(word[:SHOWN_LENGTH], count) for word, count in rows[:SHOWN_RECORDS]])
    watch.lap("count")
    facts = {"words": sum(count for _, count in rows), "different_words": len(rows)}
    details = {"counts": [{"word": word, "count": count} for word, count in rows]}
    notes = ["A word is a run of letters or digits, with any apostrophes inside it."]
    return Result(facts, details, ["word", "count"], rows, watch.seconds, notes, bar_column=1)


def words_of(ignore_case: bool, shortest: int, line: str) -> list[str]:
    line = line.lower() if ignore_case else line
    if line.isascii():
        words = _PLAIN_WORD.findall(line)
    else:
        words = _any_word().findall(unicodedata.normalize("NFC", line).replace("’", "'").replace("_", " "))
    return words if shortest == 1 else [word for word in words if len(word) >= shortest]


@cache
def _any_word() -> re.Pattern[str]:
    """Python's \\w leaves out marks, which are the vowels of many scripts."""
    characters = map(chr, range(0x20000))
    marks = "".join(character for character in characters if unicodedata.category(character)[0] == "M")
    return re.compile(rf"\w[\w{marks}]*(?:'[\w{marks}]+)*")


def _combine(pairs: Iterable[Pair]) -> Iterable[Pair]:
    totals = Counter[str]()
    for word, count in pairs:
        totals[word] += count
    return totals.items()


def by_count(pair: Pair) -> tuple[int, str]:
    return -pair[1], pair[0]


def _leading(records: Iterable[Any]) -> list[Any]:
    return list(islice(records, SHOWN_RECORDS))


def _most_common(pairs: Iterable[Pair]) -> list[Pair]:
    return nsmallest(SHOWN_RECORDS, pairs, key=by_count)


def _arrivals(pairs: Iterable[Pair]) -> list[Pair]:
    """The pairs of the commonest words, side by side."""
    totals = dict(_most_common(_combine(pairs := list(pairs))))
    return _leading(sorted((pair for pair in pairs if pair[0] in totals), key=lambda pair: (-totals[pair[0]], pair[0])))


def _as_shown(record: str | Pair, reducers: Partitioner) -> dict[str, Any]:
    if isinstance(record, str):
        return {"text": record[:SHOWN_LENGTH]}
    return {"text": record[0][:SHOWN_LENGTH], "count": record[1], "reducer": reducers(record[0])}
