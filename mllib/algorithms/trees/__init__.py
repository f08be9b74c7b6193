"""Decision trees. Features are cut into bins once (binning.py). Each job then counts, for a level's nodes, the labels
in each bin (histograms.py), from which the driver picks the splits (splitting.py) and grows the trees (growing.py)."""
