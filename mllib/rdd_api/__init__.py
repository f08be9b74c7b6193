"""The classes of `pyspark.mllib`, which work on RDDs. They are thin faces over `mllib.algorithms`."""
