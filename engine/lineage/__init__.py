"""What an RDD is: partitions, dependencies, and the nodes that compute them. Start at node.py."""
