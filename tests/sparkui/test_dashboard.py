"""The pages that explain a job, in Chromium. None of these tests reloads a page to see it change."""

import pytest
from playwright.sync_api import expect

from tests.harness.notebook_page import NotebookPage

MARKUP = '<b id="injected">x</b>'


@pytest.fixture
def notebook(page):
    opened = NotebookPage.new(page)
    path = opened.path
    yield opened
    NotebookPage.open(page, path).close_kernel()


def application_tab(page):
    """A second tab, on the application that the notebook's first job has started."""
    tab = page.context.new_page()
    tab.goto(page.get_by_role("link", name="Jobs and storage").get_attribute("href"))
    return tab


def test_the_dag_leads_to_the_line_and_a_skipped_stage_to_its_run(page, check, explain):
    explain(starter="join")
    check()
    page.get_by_role("link", name="Job 1").click()
    expect(page.locator(".stage.skipped")).to_have_count(2)
    expect(page.locator(".dag .edge.wide")).to_have_count(2)
    page.locator(".dag a", has_text="mapValues").press("Enter")
    expect(page.locator("#source mark")).to_contain_text("takings = both.mapValues")
    check()
    page.locator(".dag a", has_text="done by stage").first.click()
    expect(page.locator("#state")).to_have_text("succeeded")
    expect(page.locator("#quantiles")).to_contain_text("Records to the shuffle")
    check()
    for tab in ("Storage", "Executors", "Environment"):
        page.get_by_label("This application").get_by_role("link", name=tab).click()
        check()
    page.get_by_role("link", name="Log and result").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="takings/_SUCCESS").click()
    assert download.value.path().read_text() == ""


def test_a_hundred_rounds_are_a_few_boxes(page, explain):
    explain(starter="loop")
    assert page.locator(".dag .stage").count() <= 5
    expect(page.locator(".dag")).to_contain_text("× 99")
    expect(page.locator(".dag .edge.again")).to_have_count(1)


def test_a_finished_job_is_replayed(page, explain):
    explain(starter="caching")
    expect(page.locator("#timeline .task")).to_have_count(24)
    page.get_by_role("button", name="Replay slowly").click()
    expect(page.locator(".stage.waiting")).to_have_count(2)
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    page.get_by_label("The moment shown").fill("30")
    expect(page.locator(".stage.succeeded")).to_have_count(1)
    assert 8 <= page.locator("#timeline .task").count() < 24


ADVISED = """import os, time, pyspark
sc = pyspark.SparkContext(conf=pyspark.SparkConf().set("spark.python.worker.memory", "1m"))
pairs = sc.range(200_000, numSlices=2).map(lambda n: (0, n))
sizes = pairs.groupByKey().mapValues(lambda values: sum(values))
sizes.collect()
pairs.count()
sc.range(300, numSlices=300).count()
"""
TIDY = """import pyspark
pairs = pyspark.SparkContext().range(99).keyBy(bool).map(tuple).cache()
pairs.groupByKey().mapValues(list).collect(), pairs.count(), pairs.first()
pairs.sortBy(len).count(), pairs.map(list).sortBy(len).count()
"""


def test_advice_names_its_line_and_a_tidy_program_gets_none(page, explain):
    explain(ADVISED)
    found = {text.partition(".")[0]: text.rpartition(":")[2] for text in page.locator("#advice li").all_inner_texts()}
    assert found == {"Cache it": "3", "Use reduceByKey": "4", "Skew": "5", "Spill": "5", "Tiny tasks": "7"}
    explain(TIDY)
    expect(page.locator("#advice")).to_have_count(0)


def test_markup_in_names_code_logs_and_errors_stays_text(page, check, explain):
    explain(f"""import pyspark
text = {MARKUP!r}
sc = pyspark.SparkContext(appName=text, conf=pyspark.SparkConf().set(text, text))
sc.setJobDescription(text); print(text)
rdd = sc.range(2).setName(text).cache()
rdd.count(); rdd.map(lambda n: int(text)).count()""")
    application = page.url
    for path in ("", "/jobs/1", "/stages/1", "/storage", "/environment"):
        page.goto(application + path)
        expect(page.locator("h1")).to_have_text(MARKUP)
        check()
    page.get_by_role("link", name="Log and result").click()
    expect(page.locator("#log")).to_contain_text(MARKUP)
    check()


def test_a_class_watches_lineage_rebuild_a_dropped_block(page, check, notebook):
    notebook.send(
        "squares = sc.range(4, numSlices=4).map(lambda n: print('computing', n) or n * n).cache()\nsquares.sum()"
    )
    beside = application_tab(page)
    beside.get_by_role("link", name="Storage").click()
    expect(beside.locator(".cached-count")).to_have_text("4/4")
    beside.get_by_role("button", name="Drop partition 2").click()
    expect(beside.locator(".cached-count")).to_have_text("3/4")
    expect(notebook.run("squares.sum()").locator(".output")).to_have_text(["computing 2", "14"])
    expect(beside.locator(".cached-count")).to_have_text("4/4")
    check()


def test_a_running_job_shows_everywhere_and_survives_a_killed_executor(page, notebook, service):
    notebook.send(
        "import os, time\ndef hold(n):\n    while True: time.sleep(0.1)\nsc.range(5, numSlices=5).foreach(hold)"
    )
    beside = application_tab(page)
    expect(beside.locator(".stage.running")).to_have_count(1)
    beside.get_by_role("link", name="Job 0").click()
    beside.get_by_role("link", name="Stage 0").last.click()
    expect(beside.locator("#tasks tbody tr")).to_have_count(2)

    other = page.context.new_page()
    other.goto("/pools")
    expect(other.locator("#next-slot")).to_contain_text("goes to user:admin, because no other pool")
    expect(other.locator("#pools tr", has_text="user:admin").locator("td")).to_have_text(
        ["1", "0", "FAIR", "2", "3", "2.0", "2.0", ""]
    )
    other.get_by_role("link", name="Executors").click()
    victim = service.slot(1)
    other.get_by_role("button", name="Kill slot-1").click()
    expect(beside.locator("#tasks")).to_contain_text("lost")
    assert not victim.is_running()
    expect(other.locator("#executors .state")).to_have_text(["busy", "busy"])
    expect(other.locator("#departures li").first).to_contain_text("staff killed its slot")

    page.get_by_role("button", name="Stop").click()
    expect(beside.locator("#state")).to_have_text("cancelled")
    expect(other.locator("#executors .state")).to_have_text(["free", "free"])
    expect(page.locator("#state")).to_have_text("ready")
