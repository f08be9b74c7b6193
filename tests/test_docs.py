"""The manual's examples, as a reader would type them."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from nbformat import v4

from tests.harness.service import outside_environment, wait_for

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCE_DIRECTORIES = "benchmarks|compat|docs|engine|examples|graphx|jobs|mllib|sparkui|templates|tests"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture
def shell(tmp_path):
    """In what looks like a clone."""
    (clone := tmp_path / "clone").mkdir()
    for name, target in {"examples": ROOT / "examples", "README.md": ROOT / "README.md", ".venv": sys.prefix}.items():
        (clone / name).symlink_to(target)

    def run(script, **variables):
        variables = outside_environment() | variables | {"PATH": f"{sys.prefix}/bin:{os.environ['PATH']}"}
        done = subprocess.run(["bash", "-ec", script], cwd=clone, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda page: page.name)
def test_a_page_s_examples_print_what_it_says(page, sc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(page), module_relative=False, globs={"sc": sc})
    assert attempted and not failed


@pytest.mark.slow
def test_the_readme_s_program(shell):
    assert re.search(r"(?m)^ *\d+\s+and$", shell(blocks("README.md", "sh")[1]))


def test_the_readme_s_shares_of_pyspark_are_those_that_are_counted():
    stated = re.findall(r"(\d+%) of (?:its )?(SQL functions|`pyspark\.\w+`)", (ROOT / "README.md").read_text())
    table = (ROOT / "docs/unsupported.md").read_text()
    counted = dict(re.findall(r"(?m)^\| (.+) \| \d+ of \d+ \| (\d+%) \|$", table))
    assert len(stated) == 3
    for share, part in stated:
        assert share == counted[part]


def test_the_tutorial_s_script_prints_its_log_and_has_the_stages_in_its_pictures(student):
    script = blocks("docs/tutorial.md", "python")[0]
    (log,) = blocks("docs/tutorial.md", "text")
    submission = student.submit(code=script)
    (application,) = student.wait(submission)["applications"]
    assert student.log(submission) == log

    def recorded_jobs():
        jobs = student.request("GET", f"applications/{application}/jobs?status=succeeded").json()
        return sorted(jobs, key=lambda job: job["jobId"]) if len(jobs) == 2 else None

    first, second = wait_for(recorded_jobs)
    assert (first["numCompletedStages"], first["numSkippedStages"], first["numCompletedTasks"]) == (2, 0, 4)
    assert (second["numCompletedStages"], second["numSkippedStages"]) == (1, 1)


def test_the_tutorial_s_notebook_plots_what_its_script_saved(student):
    script, _, saving_line, cell = blocks("docs/tutorial.md", "python")
    saving = student.submit(code=script + saving_line)
    notebook = v4.new_notebook(cells=[v4.new_code_cell(cell), v4.new_code_cell("print(commonest[:2])")])
    plotting = student.submit(code=v4.writes(notebook), after=[saving])
    assert student.wait(plotting)["state"] == "succeeded"
    plot, printed = v4.to_notebook(student.notebook(plotting)).cells
    assert "image/png" in plot.outputs[0].data
    assert printed.outputs[0].text == "[('tea', 3), ('and', 2)]\n"


@pytest.mark.slow
def test_the_tutorial_s_script_runs_without_the_service(shell):
    script = blocks("docs/tutorial.md", "python")[0]
    command = blocks("docs/tutorial.md", "sh")[-1]
    (log,) = blocks("docs/tutorial.md", "text")
    assert shell(f'echo "$SCRIPT" > first.py\n{command}', SCRIPT=script) == log


@pytest.mark.slow
def test_the_mapreduce_command(shell):
    (script,) = blocks("docs/mapreduce.md", "sh")
    assert shell(script) == script.rpartition("# ")[2]


def test_the_api_s_commands(shell, service, program, capsys):
    script = "".join(blocks("docs/api.md", "sh"))
    livy = blocks("docs/livy.md", "python")[0]
    token = service.run("token", "me", "--code").strip()
    program("curl")
    output = shell(script.replace("http://127.0.0.1:4040", service.address), KINDLING_TOKEN=token)
    ranks = [float(line.split(",")[1]) for line in output.partition("vertex,rank")[2].split()]
    assert "shop,total\n0,166833\n" in output
    assert sum(ranks) == pytest.approx(1)
    exec(livy.replace("http://127.0.0.1:4040", service.address), {"token": token})
    assert capsys.readouterr().out.strip() == "4950"


def test_the_folder_s_commands(shell, service, student, program):
    (script,) = blocks("docs/files.md", "sh")
    program("curl")
    token = student.session.headers["Authorization"].removeprefix("Bearer ")
    output = shell(script.replace("http://127.0.0.1:4040", service.address), KINDLING_TOKEN=token)
    assert '"path": "restored/graphs/links.txt"' in output


def anchors(page):
    """Those that GitHub gives to its headings."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def links(page):
    """The file and the anchor of each relative link and picture."""
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        yield (page.parent / path if path else page), anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_s_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        if anchor:
            assert anchor in anchors(target)


def test_every_page_and_picture_is_linked_to():
    linked = {target for page in PAGES for target, _ in links(page) if target != page}
    assert {*PAGES[1:], *(ROOT / "docs/pictures").iterdir()} - linked == set()


def test_the_source_paths_that_the_pages_name_exist():
    source_path = rf"(?<![\w/])(?:{SOURCE_DIRECTORIES})/[\w./-]*[\w/]"
    named = {path for page in PAGES for path in re.findall(source_path, page.read_text())}
    assert "engine/scheduler/dag.py" in named
    assert sorted(path for path in named if not (ROOT / path).exists()) == []
