"""The Files page in a browser, with the real service behind it."""

import random

import requests
from playwright.sync_api import expect

from engine.core.units import MB

MAIN = """\
import os, sys
from pyspark.sql import SparkSession
from helper import double

table = SparkSession.builder.getOrCreate().read.csv("~/datasets/sizes-for-files.csv", header=True, inferSchema=True)
table.select(double(table.size).alias(sys.argv[1])).repartition(2).write.parquet("out")
dataset = os.path.expanduser("~/datasets/sizes-for-files.csv")
for change in (lambda: open(dataset, "w"), lambda: os.link(dataset, "mine"), lambda: os.remove(dataset)):
    try:
        change()
    except OSError:
        print("refused", end=" ")
"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>throw 1</script></svg>'
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_upload_a_project_then_edit_run_and_keep_its_results(page, check, type_code, tmp_path):
    def link(name):
        return page.get_by_role("link", name=name, exact=True)

    def button(name):
        return page.get_by_role("button", name=name, exact=True)

    page.goto("/files/datasets")
    page.evaluate(DROP, ["sizes-for-files.csv", "size\n21\n50\n"])
    expect(page.get_by_text("Uploaded sizes-for-files.csv.")).to_be_visible()

    project = tmp_path / "project"
    (project / "many").mkdir(parents=True)
    for name, text in {"main.py": MAIN, "helper.py": "", "plot.svg": SVG}.items():
        (project / name).write_text(text)
    for number in range(110):  # more than go in one request, or on one page
        (project / f"many/{number}.txt").write_text("x")
    page.goto("/files")
    page.get_by_label("Or a whole folder").set_input_files(project)
    button("Upload").dblclick()
    expect(page.get_by_text("Uploaded 113 files.")).to_be_visible()
    link("project").click()
    check()

    page.evaluate(DROP, ["helper.py", "# new"])
    expect(page.get_by_text("That would replace project/helper.py")).to_be_visible()
    button("Replace").click()
    expect(page.get_by_text("Uploaded helper.py.")).to_be_visible()
    link("plot.svg").click()
    expect(page.get_by_role("img", name="plot.svg")).to_have_js_property("naturalWidth", 9)
    page.go_back()
    link("helper.py").click()
    link("Edit").click()
    check()
    type_code("def double(column):\n    return column * 2\n")
    expect(page.get_by_text("Saved project/helper.py.")).to_be_visible()

    page.goto("/files/project/main.py")
    page.get_by_label("Arguments").fill("doubled")
    button("Run").dblclick()
    expect(page.locator("#log")).to_have_text("refused refused refused")
    button("Save to my folder").click()
    expect(link("log.txt")).to_be_visible()
    page.goto("/submissions?owner=admin")
    expect(page.get_by_role("link", name="project/main.py")).to_have_count(1)

    page.goto("/files/project/out")
    expect(page.locator("#rows th")).to_contain_text("doubled")
    assert sorted(page.locator("#rows td").all_inner_texts()) == ["100", "42"]
    check()

    page.goto("/files")
    link("Delete project").click()
    button("Delete for good").dblclick()
    expect(page.locator("#entries")).not_to_contain_text("project")
    page.go_back()
    expect(page.locator("#entries")).not_to_contain_text("project")


def test_a_large_file_goes_in_and_out_of_the_folder_with_a_token_alone(service, student):
    content = random.Random(0).randbytes(9 * MB)
    chunked = (content[start : start + MB] for start in range(0, len(content), MB))
    assert student.request("PUT", "files/large/a.bin", data=chunked).json()["size"] == len(content)
    archive = student.request("GET", "files/large?format=zip").content
    assert student.request("PUT", "files/large/again?format=zip", data=archive).status_code == 201
    assert student.request("GET", "files/large/again/a.bin").content == content
    assert student.request("DELETE", "files/large").status_code == 204
    assert requests.put(f"{service.address}/api/v1/files/a.bin", data=content).status_code == 401
