"""`graphframes`: a graph as two DataFrames. Its queries are joins, and its algorithms are graphx's."""
