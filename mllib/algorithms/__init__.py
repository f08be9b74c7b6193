"""The learning algorithms, each written once for `pyspark.mllib`, `pyspark.ml` and the built-in applications.

They share one pattern. The training data is cached on the executors as array blocks (blocks.py, points.py). In each
round the driver sends out the model, every partition returns partial sums, and the driver updates the model from their
total. kmeans.py is the simplest example.
"""
