"""A newcomer's journey in Chromium, on real Celery workers."""

import pytest
from playwright.sync_api import expect


def test_upload_an_edge_list_run_it_and_read_the_ranks(page, check):
    edges = {"name": "links.txt", "mimeType": "text/plain", "buffer": b"home about\nabout home\nblog home\n"}
    page.get_by_label("Upload a file").set_input_files(edges)
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#state")).to_have_text("succeeded")
    expect(page.locator("#stages")).to_contain_text("Round")
    expect(page.locator("#result tbody th")).to_have_text(["home", "about", "blog"])
    expect(page.locator("#result tbody tr").last).to_contain_text("0.05")
    check()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.path().read_text().startswith("vertex,rank\nhome,0.4864")


def test_watch_a_script_s_stage_and_cancel_it(page, type_code):
    page.get_by_role("link", name="Your own script").click()
    code = "import pyspark, time\nprint('hello')\npyspark.SparkContext().range(2).foreach(lambda n: time.sleep(600))"
    type_code(code)
    expect(page.locator("#stages")).to_contain_text("foreach at main.py:3")
    expect(page.locator("#stages")).to_contain_text("2 running")
    expect(page.locator("#log")).to_contain_text("hello")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#state")).to_have_text("cancelled")


def test_staff_add_change_and_delete_a_pool(page, service, check):
    page.get_by_role("link", name="Pools", exact=True).click()
    page.get_by_role("link", name="Add a pool").click()
    page.get_by_label("Name", exact=True).fill("lecture")
    page.get_by_label("Weight").fill("3")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#pools")).to_contain_text("lecture")
    assert b'"weight":3' in service.board.redis.hget("board:pools", "lecture")
    check()
    page.get_by_role("link", name="lecture").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("status")).to_contain_text("Deleted lecture")
    assert not service.board.has_pool("lecture")


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/run/script",
        "/notebooks",
        "/submissions",
        "/applications",
        "/files/datasets",
        "/pools/new",
        "/executors",
        "/people",
        "/account",
    ],
)
def test_a_page_is_accessible(page, check, path):
    page.goto(path)
    check()


@pytest.mark.parametrize("path", ["/api/v1/docs", "/livy/docs"])
def test_the_api_s_documentation_is_served_from_here(page, path):
    page.goto(path)
    expect(page.locator(".opblock").first).to_be_visible()


@pytest.mark.parametrize("path", ["/submissions", "/applications"])
def test_a_list_shows_new_work_by_itself(page, student, path):
    page.goto(path)
    name = f"new-in-{path[1:]}.py"
    student.submit(code="import pyspark; pyspark.SparkContext()", name=name)
    expect(page.get_by_role("link", name=name)).to_be_visible()


def test_upload_a_helper_and_data_then_edit_and_run_again(page, type_code):
    page.goto("/run/script")
    files = {"shout.py": b"def shout(text): return text.upper()", "words.txt": b"hello"}
    uploads = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    page.get_by_label("Helper modules and data").set_input_files(uploads)
    page.get_by_label("Arguments").fill("words.txt")
    type_code(
        "import sys, pyspark, shout\nprint(pyspark.SparkContext().textFile(sys.argv[1]).map(shout.shout).first())"
    )
    expect(page.locator("#log")).to_have_text("HELLO")
    page.get_by_role("link", name="Edit").click()
    page.locator(".editor").click()
    page.keyboard.press("ControlOrMeta+End")
    page.keyboard.type("; print(2)")
    page.keyboard.press("Shift+Enter")
    expect(page.locator("#log")).to_have_text("HELLO\n2")


def test_preview_share_and_delete_a_dataset(page, check):
    page.goto("/datasets")
    upload = {"name": "notes.csv", "mimeType": "text/csv", "buffer": '<b id="injected">é</b>,1'.encode("cp1252")}
    page.get_by_label("Files to upload").set_input_files(upload)
    page.get_by_role("button", name="Upload", exact=True).click()
    page.get_by_role("link", name="notes.csv", exact=True).click()
    expect(page.locator("#preview")).to_have_text('<b id="injected">é</b>,1')
    page.get_by_role("button", name="Share with everybody").click()
    expect(page.get_by_text("shared with everybody")).to_be_visible()
    check()
    page.get_by_text("Delete it").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_role("link", name="notes.csv")).to_have_count(0)


def test_accounts_from_a_list_and_from_a_join_link(page, check):
    page.goto("/people")
    page.get_by_label("Usernames").fill("s201\n+s202")
    page.get_by_role("button", name="Preview the accounts").click()
    check()
    page.get_by_role("button", name="Make the accounts").click()
    check()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as CSV").click()
    assert [line.split(",")[0] for line in download.value.path().read_text().splitlines()] == [
        "username",
        "s201",
        "'+s202",
    ]
    page.goto("/people")
    page.get_by_role("button", name="Make a join link").click()
    link = page.locator(".join-link").inner_text()
    page.get_by_role("button", name="Sign out").click()
    check()
    page.goto(link)
    check()
    page.get_by_label("Username").fill("s203")
    for label in ("Password", "Password confirmation"):
        page.get_by_label(label, exact=True).fill("long enough")
    page.get_by_role("button", name="Join").click()
    expect(page.get_by_role("link", name="s203")).to_be_visible()
