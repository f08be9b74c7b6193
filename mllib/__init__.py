"""Machine learning on NumPy blocks that stay on the executors. Programs import it as `pyspark.mllib`."""
