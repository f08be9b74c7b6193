import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def is_fault(message):
    # htmx logs these two when it drops a request for a newer one, as the preview does while a form is filled in.
    return message.type == "error" and not message.text.startswith(("htmx:sendAbort", "htmx:afterRequest"))


@pytest.fixture
def page(browser, service):
    """Signed in as the admin. It fails the test on any console error, or on any request to another host."""
    with browser.new_context(base_url=service.address) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: is_fault(message) and errors.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith((service.address, "data:")) or errors.append(request.url)
        )
        page.goto("/")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(re.search(r"the password is (\S+)", service.output)[1])
        page.get_by_role("button", name="Sign in").click()
        yield page
        assert errors == []


@pytest.fixture
def check(page):
    """The page as it is now is accessible, light and dark, and fits a phone."""

    def look():
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            found = Axe().run(page).response["violations"]
            serious = [
                (item["id"], item["nodes"][0]["html"]) for item in found if item["impact"] in ("serious", "critical")
            ]
            assert serious == [], page.url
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
