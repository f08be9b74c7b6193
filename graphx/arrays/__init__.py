"""A graph as the algorithms use it: vertices numbered from 0, and edges in array blocks that stay on the executors."""
