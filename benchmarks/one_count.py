"""The least that a program can do, for `cold_start`. With an argument, it then waits for its input to close."""

import sys

from pyspark import SparkContext

with SparkContext() as sc:
    print(sc.parallelize(range(100), 2).count(), flush=True)
    if sys.argv[1:]:
        sys.stdin.read()
