"""Each lesson draws all its frames in Firefox. Playwright needs a Firefox of its own, so Selenium drives this one."""

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

# For each lesson: its button, a part of its picture, and how many of those its last frame has.
LESSONS = [
    ("PageRank", "#picture circle", 9),
    ("Components", "#picture circle", 12),
    ("Triangles", "#picture circle", 12),
    ("Shortest paths", "#picture .unreached", 2),
    ("k-means", "#elbow .point", 10),
    ("Logistic regression", "#confusion tbody td", 4),
    ("Word count", "#steps [aria-current]", 1),
    ("Lose an executor", "#picture tbody tr", 3),
    ("Fair pools", "#picture .lanes", 2),
    ("Skew", "#bytes tr", 3),
]
SHOW_EVERY_FRAME = """
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
const position = document.getElementById("position");
for (let frame = 0; frame <= position.max; frame++) {
  position.value = frame;
  position.dispatchEvent(new Event("input"));
}
return errors;
"""


@pytest.fixture(scope="module")
def firefox(program, service):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("ui.prefersReducedMotion", 1)  # or a lesson would play while the test steps through it
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.set_window_size(1024, 768)
        driver.get(*service.sign_in_links(["firefox"]))
        yield driver


def find(firefox, selector):
    return WebDriverWait(firefox, 60, 0.1).until(lambda _: firefox.find_elements(By.CSS_SELECTOR, selector))


def watch(firefox, service, title):
    firefox.get(service.address)
    find(firefox, f"button[aria-label='Watch {title}']")[0].click()


@pytest.mark.parametrize(("title", "part", "count"), LESSONS)
def test_a_lesson(firefox, service, title, part, count):
    watch(firefox, service, title)
    find(firefox, "#lesson[data-finished=true]")
    assert firefox.execute_script(SHOW_EVERY_FRAME) == []
    assert len(find(firefox, part)) == count
    assert find(firefox, "#lesson figure")[0].size["height"] > 100
    assert firefox.execute_script("return document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("title", ["Streaming word count", "Why Spark exists"])
def test_the_start_of_a_long_lesson(firefox, service, title):
    watch(firefox, service, title)
    find(firefox, "#lesson figure progress")
    assert firefox.execute_script(SHOW_EVERY_FRAME) == []
    firefox.execute_script("document.getElementById('cancel')?.click()")
    find(firefox, "#again")
