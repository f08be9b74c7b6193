"""Values in their three forms: Python's, Arrow's and text.

Between Python and Arrow is the *stored* form, which `Array.to_pylist` gives. In it a timestamp is a naive datetime in
UTC, an interval a number of microseconds or months, a map a list of pairs, and a struct a dictionary of f0, f1, ….
"""
