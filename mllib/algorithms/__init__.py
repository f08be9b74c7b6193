"""The algorithms. The data stays on the executors, and only a model and partial sums move."""
