"""The forms that submit work, in Chromium."""

import re

import pytest
from playwright.sync_api import expect


def type_over(page, text):
    page.locator(".editor").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)


def shown_code(page):
    return page.locator(".editor .ace_text-layer")


@pytest.mark.parametrize(
    ("address", "code", "replacement"),
    [("/run/script", "print(41 + 1)", "A join"), ("/run/sql", "SELECT 42", "A join")],
)
def test_typed_code_is_shown_after_back_and_is_not_replaced_unasked(page, address, code, replacement):
    page.goto(address)
    type_over(page, code)
    page.goto("/submissions")
    page.go_back()
    expect(shown_code(page)).to_have_text(code)
    expect(page.locator("textarea[data-editor]")).to_have_value(code)

    questions = []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    with page.expect_event("dialog"):
        page.get_by_text(replacement, exact=True).click()
    assert len(questions) == 1 and page.url.endswith(address)
    expect(shown_code(page)).to_have_text(code)


def test_a_starter_replaces_another_at_once_and_refused_code_only_when_agreed(page):
    page.goto("/run/script")
    page.get_by_role("link", name="A join").click()
    expect(shown_code(page)).to_contain_text('appName="a join"')
    type_over(page, "mine = 1")
    page.get_by_label("Arguments").fill("'unclosed")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator(".errorlist")).to_contain_text("No closing quotation")

    questions = []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    page.get_by_role("link", name="Caching", exact=True).click()
    expect(shown_code(page)).to_contain_text('appName="caching"')
    assert len(questions) == 1


def test_one_job_s_output_is_the_next_one_s_input(page, check):
    def run():
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.locator("main")).to_contain_text("succeeded")

    for starter in ("pipeline", "saved-model"):
        page.goto(f"/run/script?starter={starter}")
        run()

    page.goto("/run/sql")
    type_over(page, "SELECT text, prediction FROM ")
    page.locator("#tables").get_by_role("button", name="predictions", exact=True).click()
    page.keyboard.insert_text(" ORDER BY 1")
    check()
    run()
    expect(page.locator("#result tbody td")).to_have_text(["cold soup", "0.0", "warm cake", "1.0"])

    page.goto("/run/wordcount")
    page.get_by_label("Or type its path").fill("nothing")
    page.get_by_label("Or choose one of your files").select_option(label="predictions/")
    expect(page.get_by_label("Or type its path")).to_have_value("")
    expect(page.locator("#preview tbody")).to_contain_text(re.compile("warm cake|cold soup"))
    check()
    run()
    expect(page.locator("#result tbody tr")).to_have_count(4)

    page.goto("/run/script?path=train.py")
    expect(page.locator(".editor")).to_be_hidden()
    check()
    page.get_by_label("Or run a file in your folder").fill("")
    expect(shown_code(page)).to_contain_text("word count")
