"""Spark Streaming: time is cut into batches, and each batch's records are an RDD on which ordinary jobs run.

- context.py and dstream.py are what programs call. They build a graph of `Stream`s, and run nothing.
- streams.py says how each kind of stream makes a batch's RDD from those of its parents.
- sources.py, sockets.py and kafka.py are the streams with no parents, which records come from.
- loop.py runs the batches: it asks the sources for records, runs the outputs, and saves a checkpoint (checkpoint.py).
- backpressure.py decides how many records the next batch may take.
"""
