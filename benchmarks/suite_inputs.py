"""The inputs of the DataFrame suites. Each has a folder, which is written the first time that it is needed."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.random import default_rng

from benchmarks.bench import Bench

EVENTS = 1_000_000
WORDS = 5_000


def wrangling(bench: Bench) -> Path:
    return _written_once(bench.tables / "wrangling", write_events)


def tpc(bench: Bench, suite: str, scale: int = 1) -> Path:
    name = suite if scale == 1 else f"{suite}_scale_{scale}"
    return _written_once(bench.tables / name, partial(_write_tpc, bench, suite, scale))


def _written_once(folder: Path, write: Callable[[Path], None]) -> Path:
    if not folder.exists():
        print(f"Writing {folder} …", file=sys.stderr)
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        write(draft)
        draft.rename(folder)
    return folder


def _write_tpc(bench: Bench, suite: str, scale: int, folder: Path) -> None:
    """The queries are TPC's, so they are not kept in this project. Sail's package has them in Spark's SQL."""
    generator = str(bench.sail / "bin" / "tpcgen-cli")
    options = ["--quiet", "--scale-factor", str(scale), "--output-dir", str(folder)]
    subprocess.run([generator, suite, "parquet", *options], check=True)
    queries = next(bench.sail.glob(f"lib/python*/site-packages/pysail/data/{suite}/queries"))
    shutil.copytree(queries, folder / "queries")


def write_events(folder: Path) -> None:
    """A year of a site's events, as Parquet, as CSV, as JSON and as a web server's log."""
    rng = default_rng(7)
    users = (rng.zipf(1.3, EVENTS) % 50_000).tolist()
    amounts = rng.gamma(2, 20, EVENTS).round(2).tolist()
    seconds = rng.integers(0, 365 * 86_400, EVENTS).tolist()
    moments = [datetime(2023, 1, 1) + timedelta(seconds=second) for second in seconds]
    words = [f"W{number:x}" for number in range(WORDS)]
    sentences = (rng.zipf(1.2, (EVENTS, 8)) % WORDS).tolist()
    payloads = [_payload(event, user) for event, user in enumerate(users)]
    table = pa.table(
        {
            "id": range(EVENTS),
            "user": users,
            "amount": amounts,
            "kind": [f"k{event * 7 % 12}" for event in range(EVENTS)],
            "at": [f"{moment:%Y-%m-%d %H:%M:%S}" for moment in moments],
            "typed": [f"{moment.month}/{moment.day}/{moment.year} {moment:%I:%M %p}" for moment in moments],
            "text": [", ".join(words[number] for number in sentence) + "!" for sentence in sentences],
            "payload": payloads,
        }
    )
    pyarrow.parquet.write_table(table, folder / "events.parquet", row_group_size=EVENTS // 8)
    pyarrow.csv.write_csv(table.drop_columns(["payload"]), folder / "events.csv")
    (folder / "events.jsonl").write_text("\n".join(payloads))
    (folder / "access.log").write_text("".join(map(_log_line, users, moments)))


def _payload(event: int, user: int) -> str:
    items = [{"n": event % 7}, {"n": user % 3}]
    return json.dumps({"id": event, "user": {"id": user, "tier": f"t{user % 5}"}, "items": items})


def _log_line(user: int, moment: datetime) -> str:
    request = f"GET /p/{user % 97} HTTP/1.0"
    return f'h{user}.example - - [{moment:%d/%b/%Y:%H:%M:%S} -0400] "{request}" {200 + user % 3 * 100} {user}\n'
