"""The records on the dashboard are the job's own, in Chromium."""

import ast
import re

from playwright.sync_api import expect

from tests.harness.notebook_page import NotebookPage

MARKUP = '<b id="injected">x</b>'
COUNT_WORDS = f"""import pyspark
sc = pyspark.SparkContext()
lines = sc.parallelize(["a b a c", "b a {MARKUP[:2]}", "c a d e f g h", 'a {MARKUP}'], 3)
pairs = lines.flatMap(lambda line: line.split(" ", 6 if "<b id" not in line else 1)).map(lambda word: (word, 1))
counts = pairs.reduceByKey(lambda a, b: a + b, 2)
print([counts.glom().collect(), pairs.glom().collect()])
"""


def test_an_rdd_a_shuffle_and_a_key(page, check, explain):
    counts, pairs = ast.literal_eval(explain(COUNT_WORDS))
    page.get_by_role("link", name="Job 0").click()
    page.locator(".dag a", has_text=re.compile(r"\bmap at")).click()
    expect(page.locator("#total")).to_have_text(f"{sum(map(len, pairs))} records in 3 partitions")
    for shown, records in zip(page.locator(".samples > li").all(), pairs, strict=True):
        expect(shown.locator(".count")).to_have_text(f"{len(records)} records")
        expect(shown.locator("code")).to_have_text(list(map(repr, records[:5])))
    check()

    page.get_by_label("The shuffle of stage 0").click()
    reducer_of = {word: reducer for reducer, part in enumerate(counts) for word, _ in part}
    sent = [sum(reducer_of[word] == reducer for word in dict(part)) for part in pairs for reducer in (0, 1)]
    expect(page.locator("#sent tbody td")).to_have_text(list(map(str, sent)))
    expect(page.locator("#keys a").first).to_have_text("'a' 5")
    page.locator("#keys a").first.click()
    expect(page.locator("#journey .combined code")).to_have_text(["('a', 2)", "('a', 1)", "('a', 2)"])
    expect(page.locator("#journey .meeting")).to_contain_text(f"reducer {reducer_of['a']}")
    expect(page.locator("#journey > li").last.locator("code")).to_have_text(["('a', 5)"])
    check()
    page.locator("#keys a", has_text="injected").click()
    expect(page.locator("#journey > li").last).to_contain_text(MARKUP)

    page.get_by_role("link", name="By partition").click()
    expect(page.locator(".dag .partition text")).to_have_text(
        ["1", "1", "2", *[str(len(p)) for p in pairs * 2 + counts], "1", "1"]
    )
    expect(page.locator(".dag .line.wide")).to_have_count(3 * 2)
    check()


def test_a_query_s_operators_and_two_runs_side_by_side(page, check, explain):
    explain(starter="dataframe")
    page.get_by_label("This application").get_by_role("link", name="SQL").click()
    page.locator("#query-0").click()
    page.locator(".box", has_text="Broadcast join").get_by_role("link", name="See the rows").click()
    expect(page.locator("#total")).to_contain_text("3 rows")
    assert sorted(page.locator("#data tbody tr").all_text_contents()) == ["cake1cake5", "tea2tea3", "tea4tea3"]
    page.locator(".box.shuffle", has_text="Exchange").get_by_role("link", name="See the rows").click()
    expect(page.locator("#sent")).to_be_visible()
    check()

    explain(starter="word-count")
    page.get_by_role("link", name="Compare").click()
    expect(page.locator(".compared h2")).to_have_text(["The other: a DataFrame", "This run: word count"])
    expect(page.locator("#totals tr", has_text="Stages").locator("td")).to_have_text(["3", "2", "× 0.67"])
    check()


def test_of_two_contexts_only_the_one_that_failed_is_called_so(page, student):
    code = """import pyspark
with pyspark.SparkContext(appName="the sound one") as sc:
    sc.range(2).count()
pyspark.SparkContext(appName="the broken one").range(2).map(lambda n: 1 / n).count()
"""
    student.wait(student.submit(code=code))
    page.goto("/applications")
    expect(page.locator("tr", has_text="the broken one").locator(".state")).to_have_text("failed")
    expect(page.locator("tr", has_text="the sound one").locator(".state")).to_have_text("succeeded")


def test_kindling_s_own_queries_are_not_taken_for_the_one_that_failed(page, student):
    code = """from pyspark.sql import SparkSession
marks = SparkSession.builder.getOrCreate().createDataFrame([("a", 3), ("b", 0)], "name string, mark int")
marks.groupBy().pivot("name").sum("mark").selectExpr("a / b").show()
"""
    run = student.wait(student.submit(code=code))
    assert run["state"] == "failed"
    page.goto(f"/submissions/{run['id']}")
    page.get_by_role("link", name="See the plan").click()
    expect(page.locator("#state")).to_have_text("failed")
    page.get_by_label("This application").get_by_role("link", name="SQL").click()
    expect(page.locator("main tbody tr")).to_have_count(1)
    page.locator("#show-own").click()
    page.locator("#own-queries a").first.click()
    expect(page.locator("#purpose")).to_contain_text("a purpose of its own")


def test_a_student_drops_her_own_block_and_sees_it_lost_and_rebuilt(browser, service):
    (session,) = service.signed_in(["dropper"])
    service.run("token", "dropper", "--code")
    with browser.new_context(base_url=service.address) as context:
        context.add_cookies([{"name": c.name, "value": c.value, "url": service.address} for c in session.cookies])
        page = context.new_page()
        notebook = NotebookPage.new(page)
        notebook.run(
            'spark.conf.set("spark.kindling.showData", True)\nkept = sc.range(9, numSlices=3).cache()\nkept.sum()'
        )
        beside = context.new_page()
        application = page.get_by_role("link", name="Jobs and storage").get_attribute("href").removesuffix("/storage")
        beside.goto(f"{application}/storage")
        beside.get_by_role("button", name="Drop partition 1").click()
        expect(beside.locator(".cached-count")).to_have_text("2/3")
        beside.goto(f"{application}?view=partitions")
        expect(beside.locator(".dag .partition")).to_have_class(
            ["partition cached", "partition lost", "partition cached"]
        )
        notebook.run("kept.max()")
        expect(beside.locator(".dag .partition text")).to_have_text(["3", "rebuilt", "3"])
        beside.get_by_role("link", name="Environment").click()
        expect(beside.locator(".card", has_text="spark.kindling.showData").locator("h2")).to_contain_text(
            "while it ran"
        )
        notebook.close_kernel()
