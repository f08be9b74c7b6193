#!/usr/bin/env python3
"""Word count's mapper, for Hadoop Streaming: a line for each word. From this directory's parent:

kindling mapreduce -input server.log -output counts -mapper mapreduce/mapper.py -reducer mapreduce/reducer.py
"""

import sys

for line in sys.stdin:
    for word in line.split():
        print(word, 1, sep="\t")
    if not line.strip():
        print("reporter:counter:Word count,Empty lines,1", file=sys.stderr)
