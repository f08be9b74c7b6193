import argparse
import sys
from pathlib import Path

from benchmarks import (  # noqa: F401 - they register their rows
    against_libraries,
    against_spark,
    as_a_service,
    board_at_scale,
    chaos,
    dashboard,
    functions,
    learning,
    lecture_hall,
    notebooks,
    stream,
    structured,
    suites,
    three_hosts,
    under_load,
)
from benchmarks.bench import ROWS, Bench

parser = argparse.ArgumentParser(
    "python -m benchmarks", description="Run rows beside their peers, and print each ratio."
)
parser.add_argument("rows", nargs="*", metavar="ROW", help=f"all, if none is given: {', '.join(ROWS)}")
parser.add_argument("--runs", type=int, default=3, help="how many runs the median is taken of (default 3)")
parser.add_argument("--spark", type=Path, metavar="VENV", help="a virtualenv with PySpark; otherwise one is installed")
parser.add_argument("--sail", type=Path, metavar="VENV", help="the same, with Sail and tpcgen-cli")
parser.add_argument("--tables", type=Path, metavar="DIR", help="where the DataFrame suites' inputs are, or are to be")
parser.add_argument("--only", nargs="+", default=[], metavar="QUERY", help="run just these queries of a suite")
options = parser.parse_args()
if unknown := set(options.rows) - ROWS.keys():
    parser.error(f"there is no row {unknown.pop()}")
bench = Bench(options.runs, options.spark, options.sail, options.tables, options.only)
for name in options.rows or ROWS:
    ROWS[name](bench)
sys.exit(bench.missed)
