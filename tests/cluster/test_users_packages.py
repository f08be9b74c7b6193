"""A program's own `jobs` package is the one that it and its tasks import, although the service has one too."""

import io
import zipfile

import pytest

ETL = "def length(word):\n    return len(word)\n"
MAIN = """
from jobs import etl
from pyspark import SparkContext
print(SparkContext().parallelize(["ash", "birch"], 2).map(etl.length).collect())
"""
LAYOUTS = [["jobs/etl.py"], ["jobs/__init__.py", "jobs/etl.py"]]


@pytest.mark.parametrize("files", LAYOUTS)
def test_beside_a_script_that_is_run_here(submit, tmp_path, files):
    (tmp_path / "jobs").mkdir()
    for name in files:
        (tmp_path / name).write_text(ETL)
    ended = submit(MAIN)
    assert ended.stdout == "[3, 5]\n", ended.stderr


@pytest.mark.parametrize("files", LAYOUTS)
def test_in_an_archive_that_is_sent_to_the_service(student, files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.mkdir("jobs")
        for name in files:
            archive.writestr(name, ETL)
    dataset = student.upload("project.zip", content.getvalue())
    script = student.submit(code=MAIN, datasets=[dataset], conf={"spark.submit.pyFiles": "project.zip"})
    ended = student.wait(script)
    assert student.log(script) == "[3, 5]\n", ended["error"]
