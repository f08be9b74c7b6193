"""The manual's examples, as a reader would type them at the prompt."""

import doctest
from pathlib import Path

import pytest

PAGES = [page for page in (Path(__file__).parents[1] / "docs").glob("*.md") if "```pycon" in page.read_text()]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_a_page_s_examples_print_what_it_says(page, sc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(page), module_relative=False, globs={"sc": sc})
    assert attempted and not failed
