"""Vectors and matrices on one machine. `pyspark.ml.linalg` and `pyspark.mllib.linalg` have the same classes here."""
