"""A newcomer's journey in Chromium, on real Celery workers."""

import re

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser, service):
    with browser.new_context(base_url=service.address) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto("/")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(re.search(r"the password is (\S+)", service.output)[1])
        page.get_by_role("button", name="Sign in").click()
        yield page
        assert errors == []


def test_upload_an_edge_list_run_it_and_read_the_ranks(page):
    edges = {"name": "links.txt", "mimeType": "text/plain", "buffer": b"home about\nabout home\nblog home\n"}
    page.get_by_label("Upload a file").set_input_files(edges)
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#state")).to_have_text("succeeded")
    expect(page.locator("#stages")).to_contain_text("Round")
    expect(page.locator("#result tbody th")).to_have_text(["home", "about", "blog"])
    expect(page.locator("#result tbody tr").last).to_contain_text("0.05")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.path().read_text().startswith("vertex,rank\nhome,0.4864")


def test_watch_a_script_s_stage_and_cancel_it(page):
    page.get_by_role("link", name="Your own script").click()
    code = "import pyspark, time\nprint('hello')\npyspark.SparkContext().range(2).foreach(lambda n: time.sleep(600))"
    page.get_by_label("Script", exact=True).fill(code)
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#stages")).to_contain_text("foreach at main.py:3")
    expect(page.locator("#stages")).to_contain_text("2 running")
    expect(page.locator("#log")).to_contain_text("hello")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#state")).to_have_text("cancelled")


def test_staff_add_change_and_delete_a_pool(page, service):
    page.get_by_role("link", name="Pools").click()
    page.get_by_role("link", name="Add a pool").click()
    page.get_by_label("Name", exact=True).fill("lecture")
    page.get_by_label("Weight").fill("3")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#pools")).to_contain_text("lecture")
    assert b'"weight":3' in service.board.redis.hget("board:pools", "lecture")
    page.get_by_role("link", name="lecture").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("status")).to_contain_text("Deleted lecture")
    assert not service.board.has_pool("lecture")
