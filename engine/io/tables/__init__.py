"""Tables and edge lists as people save them. The driver works out the layout from the file's start (layout.py),
and the executors parse it in bulk (parsing.py)."""
