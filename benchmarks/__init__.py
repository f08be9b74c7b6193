"""Speed against peers, side by side. `python -m benchmarks --help` lists the rows; docs/benchmarks.md has the method."""
