"""Word count with Python functions: kindling submit count_words.py FILE"""

import sys
from collections.abc import Iterator

from pyspark import SparkContext

from engine.mapreduce import map_reduce


def mapper(line: str) -> Iterator[tuple[str, int]]:
    for word in line.split():
        yield word, 1


def reducer(word: str, counts: Iterator[int]) -> Iterator[tuple[str, int]]:
    yield word, sum(counts)


sc = SparkContext(appName="word count by MapReduce")
for word, count in map_reduce(sc.textFile(sys.argv[1]), mapper, reducer, combiner=reducer).collect():
    print(word, count, sep="\t")
