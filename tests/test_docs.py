"""The manual's examples, as a reader would type them."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.service import outside_environment

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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


def test_the_readme_s_program(shell):
    assert re.search(r"(?m)^ *\d+\s+and$", shell(blocks("README.md", "sh")[1]))


def test_the_mapreduce_command(shell):
    (script,) = blocks("docs/mapreduce.md", "sh")
    assert shell(script) == script.rpartition("# ")[2]


def test_the_api_s_commands(shell, new_service, program, capsys):
    service, (script,), (livy,) = new_service(), blocks("docs/api.md", "sh"), blocks("docs/api.md", "python")
    token = service.run("token", "me", "--code").strip()
    program("curl")
    output = shell(script.replace("http://127.0.0.1:4040", service.address), KINDLING_TOKEN=token)
    ranks = [float(line.split(",")[1]) for line in output.partition("vertex,rank")[2].split()]
    assert sum(ranks) == pytest.approx(1)
    exec(livy.replace("http://127.0.0.1:4040", service.address), {"token": token})
    assert capsys.readouterr().out.strip() == "4950"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_s_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings]
