"""Spark Streaming: time is cut into batches, each of which is an RDD and runs as ordinary jobs.

A `Stream` (streams.py) says how a batch's RDD comes from its parents'. The loop (loop.py) asks the sources for each
batch's records, runs the outputs, and saves a checkpoint.
"""
