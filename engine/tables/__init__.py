"""Reading tables and edge lists as people save them: with titles, comments, totals, and any separator or encoding.

The driver takes a sample of a file (sample.py). From that it detects how the file is laid out (detection.py), one
question at a time: separators.py, headers.py, numbers.py, totals.py and, for graphs, edges.py. The outcome is a
`Layout`, with a `Doubt` to show the user wherever another reading was possible. The executors then parse the whole file
in that layout (reading.py).
"""
