"""Machine learning. `algorithms` has each once, on array blocks; the modules beside it are `pyspark.mllib`."""
