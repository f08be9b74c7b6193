"""The physical plan: how a query's rows are to be partitioned, moved and joined."""
