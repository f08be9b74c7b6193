"""Turning the cluster's events into rows of the database."""
