"""`kindling activate`, in a virtualenv that has the wheel: Python, pytest and editors find `pyspark`."""

import os
import subprocess
import textwrap

import jedi
import pytest

from tests.harness.service import outside_environment

WORD_LENGTHS = """
def lengths(sc):
    return sc.parallelize(["ash", "birch"], 2).map(length).collect()

def length(word):
    return len(word)
"""


@pytest.fixture(scope="module")
def activated(install_wheel):
    installation = install_wheel()
    assert run(installation, "-m", "sparkui", "activate").returncode == 0
    return installation


def run(installation, *arguments, cwd="/", **variables):
    command = [installation.python, *map(str, arguments)]
    environment = outside_environment() | variables
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("files", [["etl.py"], ["etl.py", "__init__.py"]])
def test_plain_python_runs_a_program_that_has_its_own_jobs_package(activated, tmp_path, files):
    (tmp_path / "jobs").mkdir()
    for name in files:
        (tmp_path / "jobs" / name).write_text(WORD_LENGTHS)
    main = "from jobs import etl\nfrom pyspark import SparkContext\nprint(etl.lengths(SparkContext('local[2]')))"
    (tmp_path / "main.py").write_text(main)
    ended = run(activated, tmp_path / "main.py")
    assert ended.stdout == "[3, 5]\n", ended.stderr


def test_pytest_runs_a_test_of_a_dataframe(activated, tmp_path):
    test = """
        from pyspark.sql import SparkSession, functions as F

        def test_sum():
            assert SparkSession.builder.getOrCreate().range(5).select(F.sum("id")).first()[0] == 10
    """
    (tmp_path / "test_sum.py").write_text(textwrap.dedent(test))
    activated.link("pytest", "pluggy", "iniconfig", "pygments")
    ended = run(activated, "-m", "pytest", "-q", cwd=tmp_path, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert "1 passed" in ended.stdout, ended.stdout + ended.stderr


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("from pyspark.sql import functions as F\nF.date_", {"date_add", "date_format", "date_trunc"}),
        (
            "from pyspark.sql import SparkSession\ndf = SparkSession.builder.getOrCreate().range(9)\ndf.groupBy().",
            {"agg", "count", "pivot"},
        ),
        ("from pyspark.ml.clustering import KMeans\nKMeans().setM", {"setMaxIter"}),
        ("import pyspark\npyspark.SparkContext().range(9).map(str).reduceB", {"reduceByKey"}),
    ],
)
def test_an_editor_completes_names_and_shows_what_they_do(activated, tmp_path, typed, expected):
    environment = jedi.create_environment(str(activated.python), safe=False, env_vars=outside_environment())
    script = jedi.Script(typed, environment=environment, project=jedi.Project(tmp_path))
    completions = {completion.name: completion for completion in script.complete()}
    assert expected <= completions.keys()
    for name in expected:
        (definition,) = completions[name].infer()
        assert definition.docstring(raw=True), name


def test_undoing_it_and_refusing_where_real_pyspark_is(install_wheel):
    installation = install_wheel()
    assert "No module named 'pyspark'" in run(installation, "-c", "import pyspark").stderr
    for _ in range(2):
        assert run(installation, "-m", "sparkui", "activate").returncode == 0
    assert run(installation, "-c", "import pyspark, engine; engine.activate()").returncode == 0
    run(installation, "-m", "sparkui", "activate", "--undo")
    assert "No module named 'pyspark'" in run(installation, "-c", "import pyspark").stderr

    (installation.site / "pyspark").mkdir()
    (installation.site / "pyspark/__init__.py").write_text("SparkContext = 'the real one'")
    refused = run(installation, "-m", "sparkui", "activate")
    assert refused.returncode == 1 and "Real PySpark is installed" in refused.stderr
    code = "import engine; engine.activate(); import pyspark; print(pyspark.SparkContext.__module__)"
    assert run(installation, "-c", code).stdout == "engine.api.context\n"


def test_python_starts_quietly_once_kindling_has_been_uninstalled(install_wheel):
    installation = install_wheel()
    run(installation, "-m", "sparkui", "activate")
    os.rename(installation.site / "engine", installation.site / "gone")
    assert run(installation, "-c", "pass").stderr == ""


def test_a_program_s_own_delta_module_is_the_one_that_it_imports(activated, tmp_path):
    (tmp_path / "delta.py").write_text("STEP = 3")
    (tmp_path / "job.py").write_text(
        "import delta, pyspark\nprint(pyspark.SparkContext('local').range(3).map(lambda n: n * delta.STEP).sum())"
    )
    assert run(activated, tmp_path / "job.py").stdout == "9\n"
