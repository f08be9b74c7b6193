"""A windowed word count over a socket, for the row `stream`: kindling submit windowed_count.py PORT

It prints each batch's delay, lines, and words in the window, until the lines have stopped.
"""

import json
import sys
import time
from datetime import datetime
from operator import add, itemgetter, sub
from typing import Any

from pyspark import SparkContext
from pyspark.streaming import StreamingContext

WINDOW = 30

ssc = StreamingContext(SparkContext(appName="stream"), 1)
lines = ssc.socketTextStream("127.0.0.1", int(sys.argv[1]))
pairs = lines.flatMap(str.split).map(lambda word: (word, 1))
sizes: list[int] = []


def report(due: datetime, counts: Any) -> None:
    words = counts.values().sum()
    print(json.dumps({"done_after": time.time() - due.timestamp(), "lines": sizes[-1], "words": words}), flush=True)
    if any(sizes) and not any(sizes[-3:]):
        ssc.stop()


lines.foreachRDD(lambda rdd: sizes.append(rdd.count()))
pairs.reduceByKeyAndWindow(add, sub, WINDOW, 1, filterFunc=itemgetter(1)).foreachRDD(report)
ssc.start()
ssc.awaitTermination()
