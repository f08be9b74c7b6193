"""Decision trees, grown a level at a time without moving the data.

1. binning.py cuts each feature's values into a few bins, once.
2. histograms.py runs on the executors. For the nodes that are to be split, it counts the labels in each bin.
3. splitting.py runs on the driver. It picks each node's best split from its histograms.
4. growing.py repeats those two steps until no node is worth splitting.

ensembles.py grows random forests and boosted trees, and forest.py holds finished trees and predicts with them.
"""
