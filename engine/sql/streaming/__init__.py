"""Structured Streaming: a query is run again and again, on each micro-batch of new rows. `loop.py` has the steps."""
