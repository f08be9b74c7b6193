from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(submit, name, *args):
    done = submit((EXAMPLES / name).read_text(), args=[str(argument) for argument in args])
    assert done.stderr == ""
    return [line.split() for line in done.stdout.splitlines()]


def test_word_count(submit, tmp_path):
    (tmp_path / "text").write_text("The fire, the spark.\n")
    assert run(submit, "word_count.py", "text") == [["2", "the"], ["1", "fire"], ["1", "spark"]]


def test_log_mining(submit):
    first, *services, found = run(submit, "log_mining.py", EXAMPLES / "server.log", "timeout")
    assert " ".join(first) == "Errors: 5. Unreadable lines: 1."
    assert ["2", "in", "database"] in services and found == ["timeout:", "09:15:07,", "10:02:13"]


def test_log_report(submit):
    rows = ["".join(line) for line in run(submit, "log_report.py", EXAMPLES / "server.log")]
    assert "|database|2|" in rows and "|service|percent|" in rows


def test_pagerank(submit, tmp_path):
    (tmp_path / "links").write_text("a b\nb a\nc a\n")
    assert run(submit, "pagerank.py", "links", 100) == [["1.4595", "a"], ["1.3905", "b"], ["0.1500", "c"]]


def test_map_reduce(submit, tmp_path):
    (tmp_path / "text").write_text("b a\nb\n")
    assert run(submit, "mapreduce/count_words.py", "text") == [["a", "1"], ["b", "2"]]
    totals = run(submit, "mapreduce/order_totals.py", EXAMPLES / "mapreduce" / "orders.jsonl")
    assert list(map(" ".join, totals)) == ["Canteen 2 36.00", "Hotel 1 39.90", "Tea room 2 58.40"]
