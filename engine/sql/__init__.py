"""`pyspark.sql`: DataFrames and SQL, run as RDD stages over Arrow batches.

A query goes through the packages in this order:

1. `Column` and `parsing` write down what was asked, as `expressions.syntax`;
2. `expressions.resolver` finds its columns and, with `builtins`, gives each expression a type and DuckDB's spelling;
3. `plan` holds the operators and optimises them;
4. `execution` cuts the plan into RDDs, of which DuckDB computes one partition at a time.
"""
