"""Running a script on real Spark, and reading Spark's event logs into our history. It all runs in a confined driver."""
