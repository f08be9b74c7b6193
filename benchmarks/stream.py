"""The row `stream`: five minutes of lines at a steady rate, which the cluster must keep up with."""

import json
import socket
import statistics
import subprocess
import threading
import time
from itertools import cycle, islice

from benchmarks import inputs
from benchmarks.as_a_service import proportional_memory
from benchmarks.bench import HERE, Bench, require, row
from tests.harness.service import KINDLING

RATE, WORDS, SECONDS, WINDOW, PIECES = 50_000, 10, 300, 30, 10


def _send(server: socket.socket, pieces: list[bytes], late: list[float]) -> None:
    with server.accept()[0] as connection:
        start = time.monotonic()
        for number, piece in enumerate(islice(cycle(pieces), SECONDS * PIECES)):
            time.sleep(max(0, start + number / PIECES - time.monotonic()))
            connection.sendall(piece)
        late.append(time.monotonic() - start - SECONDS)


@row
def stream(bench: Bench) -> None:
    words, size = inputs.find("corpus.txt").read_bytes().split(maxsplit=13 * RATE * WORDS)[:-1], RATE // PIECES
    lines = [b" ".join(words[at : at + WORDS]) + b"\n" for at in range(0, len(words), WORDS)]
    pieces, late, batches, memory = (
        [b"".join(lines[at : at + size]) for at in range(0, len(lines), size)],
        list[float](),
        [],
        [],
    )
    with bench.cluster() as service, socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=_send, args=(server, pieces, late), daemon=True).start()
        command = [
            *KINDLING,
            "submit",
            "--master",
            "cluster",
            str(HERE / "windowed_count.py"),
            str(server.getsockname()[1]),
        ]
        with subprocess.Popen(command, env=service.environment, stdout=subprocess.PIPE) as driver:
            for line in driver.stdout or ():
                batches.append(json.loads(line))
                if len(batches) % 10 == 0 and len(batches) < SECONDS:
                    memory.append(proportional_memory(service.process.pid) + proportional_memory(driver.pid))
    sizes = [batch["lines"] for batch in batches]
    require(sum(sizes) == RATE * SECONDS, f"{sum(sizes):,} lines arrived")
    require(
        [it["words"] for it in batches]
        == [WORDS * sum(sizes[max(0, at - WINDOW) : at]) for at in range(1, len(sizes) + 1)],
        "a window's words",
    )
    times = [batch["done_after"] for batch in batches]
    early, final = statistics.median(times[60:120]), statistics.median(times[SECONDS - 60 : SECONDS])
    note = f"until a batch is done, in minute 5 ({early:.2f} s in minute 2; worst {max(times[10:]):.2f} s)"
    bench.report_limit("stream", final + max(0, late[0]), "s", 1, note)
    before, after = statistics.median(memory[6:12]), statistics.median(memory[-6:])
    bench.report_limit(
        "stream", after / before, "× the memory", 1.05, f"({after:.0f} MB in minute 5, {before:.0f} MB in minute 2)"
    )
