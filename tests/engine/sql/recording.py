"""The cases in answers/, each with the answer that real PySpark gave, and how to run them on Spark or on Kindling.

A case is a paragraph of `key: text` lines, perhaps under a comment. Indented lines continue the text.

    expression   SQL for one column. `from` may give the rest of its query.
    query        a whole SQL query
    python       statements, of which the last is the answer. `Runner` lists the names that they can use.
    set          a setting for this case, as `name=value`
    spark        the recorded answer
    kindling     Kindling's answer, only where it is known to differ

The table `t`, which is `df` in Python, has ROWS. After adding a case, have real PySpark fill in its answer:

    spark-submit --master 'local[2]' recording.py [answers/topic.txt ...]
"""

import ast
import datetime
import os
import re
import sys
import tempfile
import textwrap
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

FILES = sorted(Path(__file__).with_name("answers").glob("*.txt"))
KINDS = ("expression", "query", "python")

COLUMNS = """
    id int, g string, i int, l long, x double, m decimal(10,2), s string, n string, bad string, ds string, us string,
    js string, d date, ts timestamp, a array<int>, mp map<string,int>, st struct<p:int,q:string>
"""


def _row(number, group, small, large, real, money, words, digits, odd, when, items):
    moment = datetime.datetime.fromisoformat(when)
    numbers = small, large, real, Decimal(money)
    texts = words, digits, odd, when[:10], f"{moment:%d.%m.%Y}", f'{{"n":{number}}}'
    nested = items, {"k": number}, (small, group)
    return number, group, *numbers, *texts, moment.date(), moment, *nested


ROWS = [
    _row(1, "a", 4, 2, 0.5, "8.25", "Dry twigs burn", "31", "2.5", "2025-03-30 08:15:00", [2, 9, 2]),
    _row(2, "a", -6, 3, -8.25, "-1.75", " oak,,ash ", " 4 ", "elm", "2025-02-14 23:00:07", [None, 1]),
    (3, "a", None, 4, *[None] * 13),
    _row(4, "b", 12, 5, 96.125, "40.00", "", "0", "8", "2016-02-29 12:00:00", [7, 6]),
]


@dataclass(frozen=True)
class Case:
    topic: str
    comment: str
    kind: str
    code: str
    source: str  # what follows FROM
    setting: str
    spark: str
    kindling: str


def read(path):
    paragraphs = path.read_text(encoding="utf-8").strip().split("\n\n")
    return [_parse(path.stem, paragraph) for paragraph in paragraphs]


def _parse(topic, paragraph):
    comment = "".join(re.findall(r"(?m)^#.*\n", paragraph))
    entries = re.findall(r"(?m)^(\w+):(.*(?:\n    .*)*)", paragraph)
    texts = {key: textwrap.dedent(text).strip() for key, text in entries}
    (kind,) = texts.keys() - {"from", "set", "spark", "kindling"}
    assert kind in KINDS, paragraph
    return Case(
        topic,
        comment,
        kind,
        code=texts[kind],
        source=texts.get("from", ""),
        setting=texts.get("set", ""),
        spark=texts.get("spark", ""),
        kindling=texts.get("kindling", ""),
    )


def write(path, cases):
    path.write_text("\n".join(map(_paragraph, cases)), encoding="utf-8")


def _paragraph(case):
    texts = {
        case.kind: case.code,
        "from": case.source,
        "set": case.setting,
        "spark": case.spark,
        "kindling": case.kindling,
    }
    paragraph = case.comment
    for key, text in texts.items():
        if "\n" in text:
            paragraph += f"{key}:\n{textwrap.indent(text, '    ')}\n"
        elif text:
            paragraph += f"{key}: {text}\n"
    return paragraph


class Runner:
    """Runs cases in one session. Only exceptions of the class `errors` count as answers."""

    def __init__(self, spark, directory, errors):
        from pyspark.sql import Row, Window, functions  # Spark's or Kindling's, whichever is running

        self._spark = spark
        self._directory = directory
        self._errors = errors
        spark.createDataFrame(ROWS, COLUMNS).createOrReplaceTempView("t")
        self._names = {
            "spark": spark,
            "sc": spark.sparkContext,
            "df": spark.table("t"),
            "F": functions,
            "Row": Row,
            "Window": Window,
            "datetime": datetime,
            "Decimal": Decimal,
            "file": self._file,
            "new_path": self._new_path,
            "stream": self._stream,
            "batches": self._batches,
        }

    def _new_path(self):
        return str(Path(tempfile.mkdtemp(dir=self._directory), "data"))

    def _file(self, content):
        path = self._new_path()
        Path(path).write_bytes(content)
        return path

    def _stream(self, *batches):
        """A stream of `k string, at timestamp`. Each batch is a text such as "a1 b12", whose numbers are seconds."""
        directory = Path(self._new_path())
        directory.mkdir()
        for number, batch in enumerate(batches):
            path = directory / f"{number}.csv"
            path.write_text("k,n\n" + "".join(f"{word[0].strip('_')},{word[1:]}\n" for word in batch.split()))
            os.utime(path, (time.time() - 100 + number,) * 2)
        rows = self._spark.readStream.option("maxFilesPerTrigger", 1).csv(
            str(directory), "k string, n int", header=True
        )
        return rows.selectExpr("k", "timestamp_seconds(1000 + n) AS at")

    def _batches(self, frame, mode="append"):
        """What each batch gives the sink, and how many rows of state it leaves."""

        def plain(value):
            if isinstance(value, datetime.datetime):
                return round(value.timestamp()) - 1000
            return tuple(map(plain, value)) if isinstance(value, tuple) else value

        def keep(rows, number):
            given.append(sorted(map(plain, rows.collect()), key=repr))

        given = []
        query = frame.writeStream.outputMode(mode).foreachBatch(keep).trigger(availableNow=True).start()
        query.awaitTermination()
        states = [sum(state.numRowsTotal for state in each.stateOperators) for each in query.recentProgress]
        return list(zip(given, states))

    def answer(self, case):
        try:
            if case.kind == "expression":
                return self.answers_in_one_query([case])[0]
            with self._setting(case.setting):
                result = self._spark.sql(case.code) if case.kind == "query" else self._run_python(case.code)
                return _result_text(result)
        except self._errors as error:
            return f"error {_condition(error)}"

    def answers_in_one_query(self, cases):
        """For expressions that have the same `from` and `set`: each one's name and type, and its value in each row."""
        query = "select " + ", ".join(case.code for case in cases)
        if cases[0].source:
            query += f" from {cases[0].source}"
        with self._setting(cases[0].setting):
            frame = self._spark.sql(query)
            rows = frame.collect()
        assert len(frame.dtypes) == len(cases), "An expression is one column."
        answers = []
        for position, (name, data_type) in enumerate(frame.dtypes):
            column = f"{name!r} {data_type}"
            values = "= " + ", ".join(_value_text(row[position]) for row in rows)
            fits_a_line = len(column) + len(values) < 110
            answers.append(f"{column} {values}" if fits_a_line else f"{column}\n{values}")
        return answers

    def _run_python(self, code):
        *statements, last = ast.parse(code).body
        names = dict(self._names)
        exec(compile(ast.Module(statements, type_ignores=[]), "<case>", "exec"), names)
        return eval(compile(ast.Expression(last.value), "<case>", "eval"), names)

    @contextmanager
    def _setting(self, setting):
        if not setting:
            yield
            return
        name, value = setting.split("=")
        self._spark.conf.set(name, value)
        try:
            yield
        finally:
            self._spark.conf.unset(name)


def _result_text(result):
    if hasattr(result, "dtypes"):
        lines = [f"column {name!r} {data_type}" for name, data_type in result.dtypes]
        rows = [f"row {_value_text(tuple(row))}" for row in result.collect()]
        return "\n".join(lines + (rows or ["no rows"]))
    text = _value_text(result)
    if isinstance(result, list) and len(text) > 110:
        return "\n".join(f"item {_value_text(item)}" for item in result)
    return text


def _value_text(value):
    """Doubles have ten digits, since the order of a sum changes the last few."""
    return re.sub(r"\d+\.\d{10,}", lambda number: f"{float(number[0]):.10g}", repr(value))


def _condition(error):
    """Spark's name for the kind of error, such as DIVIDE_BY_ZERO."""
    error = getattr(error, "java_exception", error)  # PySpark leaves some errors as they come from Java
    return error.getCondition() or "with no condition"


def record(paths):
    os.environ["TZ"] = "UTC"
    time.tzset()
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as directory:
        runner = Runner(SparkSession.builder.getOrCreate(), directory, errors=Exception)
        for path in paths:
            write(path, [replace(case, spark=runner.answer(case)) for case in read(path)])


if __name__ == "__main__":
    record([Path(argument) for argument in sys.argv[1:]] or FILES)
