"""Each customer's orders and their total, from a JSON document on each line: kindling submit order_totals.py FILE"""

import json
import sys
from collections.abc import Iterator
from decimal import Decimal

from pyspark import SparkContext

from engine.mapreduce import map_reduce

Totals = tuple[int, Decimal]  # orders, and money


def mapper(line: str) -> Iterator[tuple[str, Totals]]:
    if line.strip():
        order = json.loads(line, parse_float=Decimal)
        costs = [item["quantity"] * item["price"] for item in order["items"]]
        yield order["customer"], (1, sum(costs, Decimal(0)))


def reducer(customer: str, parts: Iterator[Totals]) -> Iterator[tuple[str, Totals]]:
    """It yields what it takes, so it can be the combiner too."""
    orders, money = zip(*parts)
    yield customer, (sum(orders), sum(money, Decimal(0)))


def partitioner(customer: str, reducers: int) -> int:
    """By the first letter, so that the reducers' outputs are in order one after another."""
    letter = max(ord(customer[0]) - ord("A"), 0)
    return min(letter * reducers // 26, reducers - 1)


sc = SparkContext(appName="order totals")
totals = map_reduce(sc.textFile(sys.argv[1]), mapper, reducer, combiner=reducer, partitioner=partitioner, reducers=2)
for customer, (orders, money) in totals.collect():
    print(customer, orders, f"{money:.2f}", sep="\t")
