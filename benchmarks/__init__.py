"""Speed against peers. `python -m benchmarks --help` lists the rows; docs/benchmarks.md has the method."""
