"""Algorithms on array blocks. The driver holds a value for each vertex, and never sees an edge."""
