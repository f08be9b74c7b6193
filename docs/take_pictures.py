"""Takes the screenshots in docs/pictures, by following the tutorial: `.venv/bin/python -m docs.take_pictures`.

It starts a service of its own, and needs Chromium on PATH.
"""

import re
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from tests.harness.notebook_page import NotebookPage
from tests.harness.service import Service

DOCS = Path(__file__).parent
TUTORIAL = DOCS / "tutorial.md"
WIDTH = 1240
MARGIN = 10


def save(page: Page, name: str, top: str, bottom: str) -> None:
    """Save the strip of the page that reaches from one element down to another, given by their selectors."""
    expect(page.locator(".htmx-request")).to_have_count(0)
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
    first, last = page.locator(top).first.bounding_box(), page.locator(bottom).first.bounding_box()
    assert first and last
    start = max(0, first["y"] - MARGIN)
    end = last["y"] + last["height"] + MARGIN
    page.screenshot(
        path=DOCS / "pictures" / f"{name}.png",
        clip={"x": 0, "y": start, "width": WIDTH, "height": end - start},
        full_page=True,
        animations="disabled",
    )


def show_lesson(page: Page) -> None:
    page.get_by_role("button", name="Watch PageRank").click()
    expect(page.locator("#lesson")).to_have_attribute("data-finished", "true")
    page.locator("#position").press("Home")
    page.get_by_role("button", name="Back").click()
    for title in ("Round 1", "Round 2"):
        page.get_by_role("button", name="Step").click()
        expect(page.locator("#frame-title")).to_have_text(title)
    save(page, "lesson", "#lesson", "#lesson .screen")


def run_script(page: Page, script: str) -> None:
    page.get_by_role("link", name="Run", exact=True).click()
    page.get_by_role("link", name="Your own script").click()
    page.locator(".editor").click()
    page.evaluate("code => ace.edit(document.querySelector('.editor')).setValue(code)", script)
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#state")).to_have_text("succeeded")
    expect(page.locator("#live[hx-trigger]")).to_have_count(0)  # history has all of it, so no page will refresh


def show_jobs(page: Page) -> None:
    page.get_by_role("link", name="See the DAG").click()
    page.get_by_role("link", name="Job 0").click()
    page.locator(".dag a", has_text="reduceByKey").click()
    expect(page.locator("#source mark")).to_contain_text("reduceByKey")
    save(page, "first-job", "#dag", "#timeline")
    page.get_by_label("The shuffle of stage 0").click()
    page.locator("#keys a", has_text="tea").click()
    expect(page.locator("#journey")).to_contain_text("tea")
    save(page, "shuffle", "#dag", "#dag")

    page.get_by_role("link", name="Jobs", exact=True).click()
    page.get_by_role("link", name="Job 1").click()
    expect(page.locator(".stage.skipped")).to_have_count(1)
    save(page, "second-job", "#dag", "#dag")


def show_notebook(page: Page, code: str) -> None:
    notebook = NotebookPage.new(page, "words")
    cell = notebook.run(code.strip())
    expect(cell.locator("img")).to_be_visible()
    notebook.wait_until_saved()
    save(page, "notebook", "h1", "#cells .cell")


def main() -> None:
    first_script, _, saving_line, cell = re.findall(r"```python\n(.*?)```", TUTORIAL.read_text(), re.DOTALL)
    expect.set_options(timeout=60_000)
    with (
        tempfile.TemporaryDirectory() as directory,
        Service(Path(directory, "home")) as service,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium-headless-shell") or shutil.which("chromium")
        )
        page = browser.new_page(base_url=service.address, viewport={"width": WIDTH, "height": 700})
        page.goto(re.findall(r"http\S+/sign-in/\S+", service.output)[0])
        save(page, "home", "header", "nav.choices:last-of-type")
        show_lesson(page)
        run_script(page, first_script)
        show_jobs(page)
        run_script(page, first_script + saving_line)
        show_notebook(page, cell)


if __name__ == "__main__":
    main()
