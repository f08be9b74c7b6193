"""`pyspark.sql`: DataFrames and SQL, run as RDD stages over Arrow batches.

A query goes through the packages in this order:

1. `Column` and `parsing` write down what was asked, as `expressions.syntax`;
2. `expressions.resolver` finds its columns and, with `builtins`, gives each expression its type and its SQL for DuckDB;
3. `plan` holds the operators and optimises them;
4. `execution` cuts the plan into RDDs, of which DuckDB computes one partition at a time.

`frame` has the methods of DataFrame, `sources` reads and writes files and databases, `catalog` knows tables by name,
and `values` converts between Python, Arrow and text.
"""
