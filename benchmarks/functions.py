"""Time every built-in function, and list the slowest: python -m benchmarks.functions [NAME…] [--rows N] [--runs N]."""

import argparse
import json
import statistics
import tempfile
from collections.abc import Sequence

from benchmarks.bench import HERE, Bench, row
from benchmarks.function_samples import COLUMNS, QUERIES, UNTIMED

ROW_COUNT = 1_000_000
LISTED = 20


@row
def functions(bench: Bench) -> None:
    list_slowest(bench, [], ROW_COUNT)


def list_slowest(bench: Bench, names: Sequence[str], row_count: int) -> None:
    """Of the named functions or, with no names, of all."""
    from engine.sql.builtins import BUILTINS  # slow to import, and no other row needs it

    names = names or [name for name in BUILTINS if name not in UNTIMED]
    if missing := [name for name in names if name not in QUERIES]:
        raise SystemExit(f"benchmarks/function_samples.py has no call of {', '.join(missing)}.")
    queries = {name: QUERIES[name] for name in names}
    with tempfile.NamedTemporaryFile("w") as plan, bench.cluster() as service:
        json.dump({"rows": row_count, "runs": len(bench.runs), "columns": COLUMNS, "queries": queries}, plan)
        plan.flush()
        output = service.run("submit", "--master", "cluster", str(HERE / "function_timer.py"), plan.name)
    seconds: dict[str, float] = json.loads(output)
    usual = statistics.median(seconds.values())
    print(f"{'functions':22} {len(seconds)} on {row_count:,} rows. The median takes {usual:.3f} s, and the slowest:")
    for name in sorted(seconds, key=seconds.__getitem__, reverse=True)[:LISTED]:
        print(f"  {name:20} {seconds[name]:6.3f} s  {queries[name]}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.functions", description="List the slowest functions.")
    parser.add_argument("names", nargs="*", metavar="NAME", help="the functions to time; all, if none is given")
    parser.add_argument("--rows", type=int, default=ROW_COUNT, help=f"the size of the table (default {ROW_COUNT:,})")
    parser.add_argument("--runs", type=int, default=3, help="how many runs the median is taken of (default 3)")
    options = parser.parse_args()
    list_slowest(Bench(options.runs, None), options.names, options.rows)
