"""Starting a whole service and driving it as a client. The tests and the benchmarks share this."""
