"""A stream with state and windows. It is stopped half way, to leave a checkpoint."""

from contextlib import suppress
from operator import add, sub
from pathlib import Path

from pyspark import SparkContext
from pyspark.streaming import StreamingContext

LINES = ["tea cake", "tea soup soup", "cake tea", "bread", "tea soup", "cake"]  # one for each batch
SAVED_BATCHES = 3
WINDOW_BATCHES = 3
INTERVAL = 0.05


class Interruption(Exception):
    """Ends the stream in the middle of a batch, so that the checkpoint is of the batch before."""


def run(sc: SparkContext, directory: Path, batches: int) -> dict[str, list[dict]]:
    """Each output's counts, for so many batches from the directory's checkpoint on."""
    counts = {"total": [], "window": [], "window with inverse": []}

    def keep(name):
        def output(rdd):
            if len(counts[name]) == batches:
                raise Interruption
            counts[name].append({word: count for word, count in rdd.collect() if count})

        return output

    def set_up():
        ssc = StreamingContext(sc, INTERVAL)
        pairs = ssc.queueStream([[line] for line in LINES]).flatMap(str.split).map(lambda word: (word, 1))
        window = WINDOW_BATCHES * INTERVAL
        pairs.updateStateByKey(lambda new, total: sum(new) + (total or 0), 2).foreachRDD(keep("total"))
        pairs.reduceByKeyAndWindow(add, None, window, INTERVAL, 2).foreachRDD(keep("window"))
        pairs.reduceByKeyAndWindow(add, sub, window, INTERVAL, 2).foreachRDD(keep("window with inverse"))
        return ssc

    ssc = StreamingContext.getOrCreate(str(directory), set_up)
    ssc.start()
    try:
        with suppress(Interruption):
            ssc.awaitTermination()
    finally:
        ssc.stop(stopSparkContext=False)
    return counts


def write(directory: Path) -> None:
    run(SparkContext.getOrCreate(), directory, SAVED_BATCHES)
