#!/usr/bin/env python3
"""Word count's reducer, and its combiner too. A word's lines arrive together, since they have been sorted."""

import sys
from itertools import groupby

pairs = (line.split("\t") for line in sys.stdin)
for word, group in groupby(pairs, key=lambda pair: pair[0]):
    print(word, sum(int(count) for _, count in group), sep="\t")
