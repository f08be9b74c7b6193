"""SQL and DataFrames in Chromium, on real Celery workers."""

from playwright.sync_api import expect

MARKUP = "<b id=injected>oak</b>"


def test_upload_two_tables_join_them_and_follow_the_plan_to_a_stage(page, check, type_code):
    files = {
        "Log piles.csv": f"wood,logs\n{MARKUP},3\nash,8\n{MARKUP},4\n",
        "prices.csv": f"wood;price\n{MARKUP};1,5\nash;\n",
    }
    page.goto("/run/sql")
    page.get_by_label("Upload more tables").set_input_files(
        [{"name": name, "mimeType": "text/csv", "buffer": text.encode()} for name, text in files.items()]
    )
    type_code(
        f"SELECT wood, sum(logs * price) AS `{MARKUP}` FROM log_piles JOIN prices USING (wood) GROUP BY wood ORDER BY 1"
    )
    expect(page.locator("#result tbody td")).to_have_text([MARKUP, "10.5", "ash", "NULL"])
    check()
    page.get_by_role("link", name="Edit").click()
    expect(page.locator("#tables")).to_contain_text("log_piles wood, logs")
    check()
    page.go_back()
    expect(page.locator("#live")).not_to_have_attribute("hx-get", page.url)
    page.get_by_role("link", name="See the plan").click()
    join = page.locator(".box", has_text="Broadcast join")
    expect(page.locator(".box", has_text="dataset log piles.csv")).to_contain_text("3 rows")
    check()
    join.get_by_role("link", name="Stage").click()
    expect(page.locator("main")).to_contain_text("succeeded")
    page.get_by_role("link", name="SQL", exact=True).click()
    expect(page.locator("#queries")).to_contain_text("SELECT wood")
    check()


def test_the_plan_that_ran_is_shown_with_its_estimates_and_its_changes(service, student, page, check):
    code = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
sales = spark.range(0, 2_000_000, 1, 4).selectExpr("id % 1000 AS item", "id % 7 AS day")
items = spark.sparkContext.range(50).map(lambda item: (item, item % 5)).toDF("item long, maker long")
sales.join(items, "item").groupBy("maker", "day").count().collect()
"""
    run = student.wait(student.submit(code=code))
    page.goto(f"/applications/{run['applications'][0]}/sql")
    page.locator("#query-0").click()
    expect(page.locator("#state")).to_have_text("succeeded")
    expect(page.locator("#changes")).to_contain_text("so it was broadcast, and not shuffled")
    expect(page.locator("#changes")).to_contain_text("partitions were merged into 1")
    expect(page.locator("#stages")).not_to_contain_text("0/0")
    expect(page.locator(".box", has_text="Scan range")).to_contain_text("2,000,000 rows · 2,000,000 estimated")
    expect(page.locator(".box", has_text="Broadcast join")).to_contain_text("70 rows")  # 35 groups in each of 2
    check()


def test_sql_needs_no_permission_and_sees_only_the_caller_s_datasets(service):
    owner, other = service.client("sql-owner"), service.client("sql-other")
    mine = owner.upload("marks.csv", "name,mark\n=1+1,3\nb,4\n")
    request = {"app": "sql", "params": {"query": "select min(name) as first, sum(mark) as total from marks"}}
    run = owner.submit(**request)
    assert owner.wait(run)["state"] == "succeeded"
    assert owner.result(run)["rows"] == [["=1+1", 7]]
    assert owner.request("GET", f"submissions/{run}/result.csv").text == "first,total\r\n'=1+1,7\r\n"
    assert "There is no table or view `marks`" in other.wait(other.submit(**request))["error"]
    assert "You have no dataset" in other.request("POST", "submissions", json=request | {"datasets": [mine]}).text
