"""What a program holds: its SparkContext, RDDs, broadcasts and files."""
