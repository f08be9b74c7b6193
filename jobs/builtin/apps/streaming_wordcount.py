"""The built-in application `streaming_wordcount`: a file's lines, played as a stream and counted in a window."""

from functools import partial
from itertools import cycle, islice
from operator import add, itemgetter, sub

from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.streaming.context import StreamingContext
from engine.tables.reading import read_text
from jobs.builtin.apps.wordcount import SHOWN_LENGTH, SHOWN_RECORDS, by_count, words_of
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch

MOST_LINES, LONGEST_LINE, SHOWN_LINES = 100_000, 1_000, 2


def run(sc: SparkContext, film: Frames, file: InputFile, window: int, slide: int, rate: int, duration: int) -> Result:
    require(slide <= duration, f"Nothing would be counted: the slide of {slide} s is longer than the duration.")
    watch, storage = Stopwatch(), file.as_text().storage
    text = read_text(sc, file.whole, storage, 1).filter(str.strip).map(lambda line: line[:LONGEST_LINE])
    lines = text.take(min(MOST_LINES, rate * duration))
    require(any(words_of(True, 1, line) for line in lines), "The file has no words.")
    endless = cycle(lines)
    seconds = [list(islice(endless, rate)) for _ in range(duration - duration % slide)]
    film.scene(window=window, rate=rate)

    ssc = StreamingContext(sc, 1)
    pairs = ssc.queueStream(seconds).flatMap(partial(words_of, True, 1)).map(lambda word: (word, 1))
    counts = pairs.reduceByKeyAndWindow(add, sub, window, slide, filterFunc=itemgetter(1))
    ends, rows = iter(range(slide, duration + 1, slide)), list[tuple[str, int]]()

    def show(totals: RDD) -> None:
        end = next(ends)
        film.begin(title := f"Seconds {max(0, end - window)} to {end}")
        top = [(word[:SHOWN_LENGTH], count) for word, count in totals.takeOrdered(SHOWN_RECORDS, by_count)]
        film.frame(
            title,
            top=top,
            arrived=[[line[:SHOWN_LENGTH] for line in batch[:SHOWN_LINES]] for batch in seconds[end - slide : end]],
        )
        print(f"{title}:", ", ".join(f"{word} {count:,}" for word, count in top[:5]), flush=True)
        if end == len(seconds):
            rows.extend(sorted(totals.collect(), key=by_count))
            ssc.stop(stopSparkContext=False)

    counts.foreachRDD(show)
    ssc.start()
    ssc.awaitTermination()
    watch.lap("stream")
    facts = {
        "batches": len(seconds),
        "lines": rate * len(seconds),
        "words_in_the_last_window": sum(count for _, count in rows),
    }
    notes = [
        f"These are the counts of the last {min(window, len(seconds))} seconds.",
        f"The stream is the file's first {len(lines):,} lines with text, each up to {LONGEST_LINE:,} characters.",
    ]
    details = {"counts": [{"word": word, "count": count} for word, count in rows]}
    return Result(facts, details, ["word", "count"], rows, watch.seconds, notes, bar_column=1 if rows else None)
