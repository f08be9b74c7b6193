"""Several questions about one cached RDD: kindling submit examples/log_mining.py examples/server.log [WORD …]

Each line of the log is `DATE TIME LEVEL SERVICE MESSAGE`.
"""

import sys
from functools import partial
from typing import NamedTuple

from pyspark import SparkContext


class Entry(NamedTuple):
    date: str
    time: str
    level: str
    service: str
    message: str


def has_word(word: str, entry: Entry) -> bool:
    return word.lower() in entry.message.lower()


if len(sys.argv) < 2:
    sys.exit(__doc__)

with SparkContext(appName="log mining") as sc:
    unreadable = sc.accumulator(0)

    def parse(line: str) -> list[Entry]:
        fields = line.split(maxsplit=4)
        if len(fields) == 5:
            return [Entry(*fields)]
        if fields:  # a blank line is not counted
            unreadable.add(1)
        return []

    # The first action reads the file and fills the cache. The others read only the errors, from memory.
    errors = sc.textFile(sys.argv[1]).flatMap(parse).filter(lambda entry: entry.level.upper() == "ERROR").cache()
    print(f"Errors: {errors.count()}. Unreadable lines: {unreadable.value}.")

    for service, count in sorted(errors.map(lambda entry: entry.service).countByValue().items()):
        print(f"{count:4} in {service}")

    for word in sys.argv[2:]:
        mentions = errors.filter(partial(has_word, word))
        times = mentions.map(lambda entry: entry.time).take(10)
        print(f"{word}: {', '.join(times) or 'never'}")
