"""What a program holds: its SparkContext, RDDs, broadcasts, accumulators and files."""
