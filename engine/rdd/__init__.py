"""Resilient distributed datasets. Start at lineage.py; rdd.py is the face that programs see."""
