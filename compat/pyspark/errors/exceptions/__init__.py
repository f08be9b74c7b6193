"""`pyspark.errors.exceptions`, as Kindling provides it. Its modules have the same classes as `pyspark.errors`."""
