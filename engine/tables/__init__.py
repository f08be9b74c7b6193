"""Tables and edge lists as people save them.

The driver takes a sample of a file (sample.py), and weighs the ways to read it against that evidence (weighing.py, with
one module for each question). The outcome is a `Layout`, with a `Doubt` wherever another reading was possible. The
executors then parse the whole file in that layout (reading.py).
"""
