import re

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def is_fault(message):
    # htmx logs these two when it drops a request for a newer one, as the preview does while a form is filled in.
    return message.type == "error" and not message.text.startswith(("htmx:sendAbort", "htmx:afterRequest"))


@pytest.fixture(scope="session")
def _context(browser, service):
    """The tests share it, so that Plotly and the editor are fetched and compiled once.

    It asks for reduced motion, or a lesson would play, and draw its plots again and again, while a test waits.
    """
    with browser.new_context(base_url=service.address, reduced_motion="reduce") as context:
        context.new_page().goto("/healthz")  # this tab keeps alive the process that has the compiled scripts
        yield context


@pytest.fixture
def page(_context, service):
    """Signed in as the admin. It fails the test on any console error, or on any request to another host."""
    page, errors = _context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: is_fault(message) and errors.append(message.text))
    page.on("request", lambda request: request.url.startswith((service.address, "data:")) or errors.append(request.url))
    page.goto("/")
    if not page.get_by_role("link", name="admin", exact=True).count():
        _context.clear_cookies()
        page.goto("/")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(re.search(r"the password is (\S+)", service.output)[1])
        page.get_by_role("button", name="Sign in").click()
    yield page
    for tab in _context.pages[1:]:  # a live page that was left open would go on asking for itself
        tab.close()
    assert errors == []


def serious_violations(page, **options):
    """Only a summary leaves the browser, since axe's whole report is slow to bring over."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    return page.evaluate(
        """async (options) => (await axe.run({ ...options, resultTypes: ["violations"], selectors: false })).violations
            .filter((found) => ["serious", "critical"].includes(found.impact))
            .map((found) => [found.id, found.nodes[0].html])""",
        options,
    )


@pytest.fixture
def check(page):
    """The page as it is now is accessible, light and dark, and fits a phone."""

    def look():
        page.emulate_media(color_scheme="light")
        assert serious_violations(page) == [], page.url
        page.emulate_media(color_scheme="dark")
        assert serious_violations(page, runOnly=["color-contrast", "link-in-text-block"]) == [], page.url
        page.set_viewport_size({"width": 380, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 380, page.url
        page.set_viewport_size({"width": 1280, "height": 720})
        assert page.locator("#injected").count() == 0

    return look


@pytest.fixture
def type_code(page):
    def replace(code):
        page.locator(".editor").click()
        page.keyboard.press("ControlOrMeta+a")
        page.evaluate("code => ace.edit(document.querySelector('.editor')).setValue(code)", code)
        page.keyboard.press("Shift+Enter")

    return replace


@pytest.fixture
def explain(page, type_code):
    """Run a script with the form's defaults, and open its application's page. Returns its log."""

    def run(code=None, starter=""):
        page.goto(f"/run/script?starter={starter}")
        type_code(code) if code else page.get_by_role("button", name="Run").click()
        expect(page.locator("#again")).to_be_visible()
        log = "".join(page.locator("#log").all_inner_texts())
        page.get_by_role("link", name="See the DAG").click()
        expect(page.get_by_role("button", name="Replay slowly")).to_be_visible()
        return log

    return run
