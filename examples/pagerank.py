"""PageRank as textbooks write it: kindling submit examples/pagerank.py examples/links.txt [ROUNDS]

Each round, a page shares its rank among the pages that it links to:  rank = 0.15 + 0.85 · (the shares it receives).
A page with no links loses its rank here. The built-in application shares that out, and is far faster.
"""

import sys
from collections.abc import Iterator
from operator import add

from pyspark import SparkContext

DAMPING = 0.85


def shares(joined: tuple[str, tuple[list[str], float]]) -> Iterator[tuple[str, float]]:
    page, (targets, rank) = joined
    yield page, 0.0  # so that a page that nothing links to stays among the ranks
    for target in targets:
        yield target, rank / len(targets)


if len(sys.argv) not in (2, 3):
    sys.exit(__doc__)
rounds = int(sys.argv[2]) if len(sys.argv) == 3 else 20

with SparkContext(appName="PageRank") as sc:
    lines = sc.textFile(sys.argv[1]).filter(lambda line: line.strip() and not line.startswith("#"))
    links = lines.map(lambda line: tuple(line.split())).groupByKey().mapValues(list).cache()
    ranks = links.mapValues(lambda targets: 1.0)

    for _ in range(rounds):
        # Both sides are partitioned alike, so this join needs no shuffle. Only reduceByKey moves data.
        sent = links.join(ranks).flatMap(shares)
        ranks = sent.reduceByKey(add).mapValues(lambda received: 1 - DAMPING + DAMPING * received)

    for page, rank in ranks.top(10, key=lambda pair: pair[1]):
        print(f"{rank:8.4f} {page}")
