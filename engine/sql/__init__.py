"""`pyspark.sql`. It has the session, as a way to a SparkContext."""
