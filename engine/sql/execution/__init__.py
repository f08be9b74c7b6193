"""Running a plan: the RDDs that it becomes, and the database that computes their partitions."""
