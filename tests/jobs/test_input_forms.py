"""Datasets and the folder as the inputs of the forms and of the API."""

import io
import json
import subprocess
import sys

import pyarrow as pa
import pytest
from nbformat import v4
from pyarrow import parquet

from engine.io.stored_names import CATALOG_DIRECTORY
from jobs.files.folder import Folder
from jobs.models import Submission


@pytest.fixture
def folder(owner):
    folder = Folder(owner.user)
    packed = io.BytesIO()
    parquet.write_table(pa.table({"weight": [1.5, 2.5], "height": [3, 4]}), packed)
    files = {
        "weather.txt": b"It rained.",
        "days.csv": b"day,weather\n1,rain\n",
        "data/Sales.csv": b"town,price\nHull,2\nYork,3\n",
        "data/train.py": b"print(1)",
        "out/_SUCCESS": b"",
        "out/kind=oak/part-0.parquet": packed.getvalue(),
    }
    for path, content in files.items():
        folder.write(path, [content])
    return folder


def latest():
    submission = Submission.objects.first()
    return submission.input_paths, [dataset.name for dataset in submission.datasets.all()]


def test_the_form_lists_datasets_and_the_folder_together_and_keeps_a_path(owner, folder):
    dataset = owner.upload("edges.txt").json()["id"]
    form = owner.pages.get("/run/kmeans?path=out/kind=oak").context["form"]
    listed = [value for value, _ in form.fields["dataset"].widget.choices]
    assert listed == [
        *("", "~/data", "~/data/Sales.csv", "~/days.csv", str(dataset), "~/out", "~/out/kind=oak", "~/weather.txt")
    ]
    assert form["dataset"].value() == "~/out/kind=oak"

    page = owner.pages.post("/run/kmeans", {"dataset": dataset, "path": "/data/Sales.csv"}).url
    assert latest() == (["data/Sales.csv"], [])
    vary = owner.pages.get(page).context["form"]
    owner.pages.post("/run/kmeans", {field.name: field.value() or "" for field in vary.kept()} | {"k": 2})
    owner.pages.post(f"{page}/again")
    assert [submission.input_paths for submission in Submission.objects.all()] == [["data/Sales.csv"]] * 3


def test_models_and_directories_with_no_data_of_their_own_are_not_offered_as_tables(owner):
    for path in ("models/first/model.json", "models/first/arrays.npz", "week/lab.ipynb", "week/trips/1.csv"):
        Folder(owner.user).write(path, [b"1"])
    form = owner.pages.get("/run/sql").context["form"]
    assert [table.name for table in form.tables] == ["`week/trips`", "`week/trips/1.csv`"]


def test_a_preview_reads_files_and_directories_and_follows_no_link(owner, folder, tmp_path):
    (tmp_path / "secret.csv").write_text("hidden,x\n1,2\n")
    (folder.layout.own / "links").mkdir()
    (folder.layout.own / "links/secret.csv").symlink_to(tmp_path / "secret.csv")
    folder.write("points.jsonl", [b'{"y": 1, "x": null}\n{"y": 2, "x": 5}\n'])
    folder.write("bad.parquet", [b"no"])

    def preview(path):
        return owner.pages.post("/run/kmeans/preview", {"path": path}).context["preview"]

    assert preview("data").rows == [["Hull", "2"], ["York", "3"]]
    assert preview("out").rows == [["1.5", "3", "oak"], ["2.5", "4", "oak"]]
    assert preview("points.jsonl").rows == [["1", ""], ["2", "5"]]
    assert "Parquet" in preview("bad.parquet").problem
    assert "no files of data" in preview("links").problem
    assert "link" in preview("links/secret.csv").problem
    assert "There is no nothing.csv" in preview("nothing.csv").problem
    assert "link" in owner.post("submissions", app="kmeans", path="links/secret.csv").json()["error"]


@pytest.mark.parametrize(
    ("query", "paths", "datasets"),
    [
        ("SELECT weather, 'towns' FROM days AS towns", ["days.csv"], []),
        ("SELECT * FROM Towns JOIN `~/data/Sales.csv` USING (town), out", ["data/Sales.csv", "out"], ["towns.csv"]),
        ("SELECT * FROM `../secret`, nothing", [], []),
    ],
)
def test_a_query_gets_what_it_uses_as_tables(owner, folder, query, paths, datasets):
    owner.upload("towns.csv")
    owner.upload("weather.txt")
    assert owner.post("submissions", app="sql", params={"query": query}).status_code == 201
    assert (sorted(latest()[0]), latest()[1]) == (paths, datasets)


def test_the_sql_form_shows_the_tables_and_starts_on_a_path(owner, folder):
    for name in ("orders", "days"):
        folder.write(f"spark-warehouse/{CATALOG_DIRECTORY}/default.{name}.json", [b"{}"])
        folder.write(f"spark-warehouse/{name}/part-0.csv", [b"n\n1\n"])
    form = owner.pages.get("/run/sql?path=data/Sales.csv").context["form"]
    assert "FROM `data/Sales.csv`" in form["query"].value()
    columns = owner.pages.get("/run/sql", headers={"HX-Request": "true"}).context["columns"]
    described = dict(zip((table.name for table in form.tables), columns))
    assert described["days"] == "day, weather" and described["out"] == "weight, height, kind"
    assert described["orders"] == described["default.days"] == "n" and "spark_warehouse" not in described
    assert described["`data/Sales.csv`"] == "town, price"
    owner.pages.post("/run/sql", {"query": "SELECT * FROM sales", "paths": form["paths"].value()})
    assert latest() == (["data/Sales.csv"], [])


def test_the_web_process_starts_without_sqlglot():
    code = "import sys, django; django.setup(); import sparkui.urls; sys.exit('sqlglot' in sys.modules)"
    code = f"import os; os.environ['DJANGO_SETTINGS_MODULE'] = 'sparkui.settings'; {code}"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_script_form_takes_a_notebook_or_a_path(owner, folder):
    notebook = io.BytesIO(json.dumps(v4.new_notebook(cells=[v4.new_code_cell("1 + 1")])).encode())
    notebook.name = "hw.ipynb"
    owner.pages.post("/run/script", {"code": "starter", "file": notebook})
    assert [cell.code for cell in Submission.objects.first().cells.all()] == ["1 + 1"]

    page = owner.pages.post("/run/script", {"code": "starter", "path": "~/data/train.py"}).url
    submission = Submission.objects.first()
    assert (submission.path, submission.code) == ("data/train.py", "print(1)") and page.endswith(str(submission.pk))
    form = owner.pages.get(f"/run/script?edit={submission.pk}").context["form"]
    assert [form["path"].value()] == form.scripts() == ["data/train.py"]


def test_a_parameter_that_was_left_open_is_not_shown():
    submission = Submission(app="pagerank", params={"partitions": 0, "start": "", "tolerance": 0})
    assert submission.shown_params == {"tolerance": 0}
