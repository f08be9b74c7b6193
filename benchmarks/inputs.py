"""The seeded inputs, each written the first time that it is needed."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import platformdirs
from numpy.random import Generator, default_rng

ROWS, FEATURES, BLOBS = 1_000_000, 20, 10


def write_table(path: Path, table: np.ndarray, row_format: str, header: str = "") -> None:
    """Like np.savetxt, but formats many rows per call, which is much faster."""
    with open(path, "w") as out:
        out.write(header)
        for start in range(0, len(table), 50_000):
            block = table[start : start + 50_000]
            out.write((row_format + "\n") * len(block) % tuple(block.ravel().tolist()))


def corpus(path: Path, rng: Generator, size: int = 100_000_000, vocabulary: int = 100_000, per_line: int = 12) -> None:
    """Lines of random words whose frequency is proportional to 1 / rank."""
    letters = rng.integers(97, 123, (2 * vocabulary, 9), dtype=np.uint8)
    lengths = rng.integers(3, 10, len(letters))
    distinct = dict.fromkeys(row[:n].tobytes().decode() for row, n in zip(letters, lengths))
    words = np.array(list(distinct)[:vocabulary], dtype=object)
    weights = 1 / np.arange(1, vocabulary + 1)
    with open(path, "w") as out:
        while size > 0:
            lines = rng.choice(words, (10_000, per_line), p=weights / weights.sum())
            size -= out.write("".join(" ".join(line) + "\n" for line in lines.tolist()))


def rmat(path: Path, rng: Generator, edges: int, scale: int) -> None:
    """Distinct, loop-free R-MAT edges (Graph500 quadrant odds) over 2**scale shuffled ids."""
    draws = int(edges * 1.3)
    src, dst = np.zeros((2, draws), dtype=np.int32)
    for _ in range(scale):
        u = rng.random(draws, dtype=np.float32)
        src = 2 * src + (u >= 0.76)
        dst = 2 * dst + ((u >= 0.57) & (u < 0.76) | (u >= 0.95))
    keys = np.sort((src.astype(np.int64) << scale | dst)[src != dst])
    keys = rng.choice(keys[np.diff(keys, prepend=-1) > 0], edges, replace=False)
    ids = rng.permutation(1 << scale)
    write_table(path, ids[np.column_stack(np.divmod(keys, 1 << scale))], "%d %d")


def points(path: Path, rng: Generator) -> None:
    """Unit-variance Gaussian blobs."""
    centres = rng.uniform(-3, 3, (BLOBS, FEATURES))
    table = centres[rng.integers(BLOBS, size=ROWS)] + rng.standard_normal((ROWS, FEATURES))
    write_table(path, table, ",".join(["%.4f"] * FEATURES))


def labelled(path: Path, rng: Generator) -> None:
    """A 0/1 label drawn from a logistic model, then its correlated features."""
    mix = np.eye(FEATURES) + 0.15 * rng.standard_normal((FEATURES, FEATURES))
    x = rng.standard_normal((ROWS, FEATURES)) @ mix
    y = x @ rng.normal(0, 0.5, FEATURES) + 0.3 > rng.logistic(size=ROWS)
    write_table(path, np.column_stack([y, x]), "%d" + ",%.4f" * FEATURES)


def sales(path: Path, rng: Generator, rows: int = 5_000_000) -> None:
    """A fact table of whole numbers, under a header."""
    columns = [np.arange(rows)] + [rng.integers(1, top + 1, rows) for top in (1_000, 10, 10_000)]
    write_table(path, np.column_stack(columns), "%d,%d,%d,%d", "id,store,quantity,cents\n")


def tpch(path: Path, scale: float) -> None:
    """TPC-H's eight tables, as Parquet."""
    program = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([program, "parquet", "-s", str(scale), f"--output-dir={path}"], check=True, capture_output=True)


def tenfold(path: Path, name: str) -> None:
    with open(path, "wb") as out:
        for _ in range(10):
            with open(find(name), "rb") as source:
                shutil.copyfileobj(source, out)


WRITERS: dict[str, Callable[[Path], None]] = {
    "corpus.txt": lambda path: corpus(path, default_rng(1)),
    "corpus_x10.txt": lambda path: tenfold(path, "corpus.txt"),
    "edges_200k.txt": lambda path: rmat(path, default_rng(2), 200_000, scale=15),
    "edges_5m.txt": lambda path: rmat(path, default_rng(3), 5_000_000, scale=19),
    "edges_small.txt": lambda path: rmat(path, default_rng(7), 1_000, scale=9),
    "points.csv": lambda path: points(path, default_rng(4)),
    "labelled.csv": lambda path: labelled(path, default_rng(5)),
    "sales.csv": lambda path: sales(path, default_rng(6)),
    "tpch": lambda path: tpch(path, 0.1),
}
DIRECTORY = platformdirs.user_cache_path("kindling") / "benchmark-data"


def find(name: str) -> Path:
    if not (path := DIRECTORY / name).exists():
        DIRECTORY.mkdir(parents=True, exist_ok=True)
        WRITERS[name](draft := path.with_suffix(".draft"))
        draft.rename(path)
    return path
