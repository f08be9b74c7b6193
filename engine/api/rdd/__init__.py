"""The RDD that programs see, in rdd.py, and its methods, in files by family."""
