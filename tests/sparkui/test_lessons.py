"""Each lesson, from its button on the home page, in Chromium."""

import gzip

import pytest
from playwright.sync_api import expect

MARKUP = "<b id=injected>x"


@pytest.fixture
def watch(page):
    """Start a lesson with one click, and pause on its first frame."""

    def start(title):
        page.get_by_role("button", name=f"Watch {title}").click()
        expect(page.locator("#state")).to_have_text("succeeded")
        expect(page.locator("#lesson")).to_have_attribute("data-finished", "true")
        page.locator("#position").press("Home")
        page.get_by_role("button", name="Back").click()

    return start


def step(page, *titles):
    for title in titles:
        page.get_by_role("button", name="Step").click()
        expect(page.locator("#frame-title")).to_have_text(title)


def to_the_end(page, title):
    page.locator("#position").press("End")
    expect(page.locator("#frame-title")).to_have_text(title)


def trace(page, plot, index):
    return page.evaluate("([plot, index]) => document.getElementById(plot).data.at(index)", [plot, index])


def upload(page, name, content):
    page.get_by_label("Upload a file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def test_pagerank(page, watch, check):
    watch("PageRank")
    expect(page.locator("#picture circle")).to_have_count(9)
    expect(page.locator("#picture")).to_contain_text("home 0.11")
    step(page, "Round 1", "Round 2")
    expect(page.locator("#top th").first).to_have_text("home")
    expect(page.locator("#crossing tbody tr")).to_have_count(3)
    assert len({circle.get_attribute("style") for circle in page.locator("#picture circle").all()}) == 3
    assert trace(page, "curve", 1)["x"] == [1, 2]
    check()
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#frame-title")).not_to_have_text("Round 2")
    page.get_by_role("button", name="Pause").click()
    shown = page.locator("#frame-title").inner_text()
    page.locator("#frame-jobs a").last.click()
    expect(page.locator("main")).to_contain_text(shown)
    expect(page.locator(".dag")).to_be_visible()


def test_damping_frees_the_rank_from_a_spider_trap(page):
    page.get_by_role("button", name="A spider trap").click()
    expect(page.locator("#result tbody tr").first).to_contain_text("0.39")
    page.get_by_label("Damping").fill("0.5")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#symbols")).to_contain_text("d = 0.5")
    expect(page.locator("#result tbody tr").first).to_contain_text("0.226")
    page.get_by_role("button", name="A dead end").click()
    expect(page.locator("#picture .dead-end")).to_have_count(1)


def test_frames_arrive_and_play_while_the_job_runs(page):
    page.emulate_media(reduced_motion="no-preference")
    upload(page, "cycle.txt", f'"{MARKUP}",b\nb,"{MARKUP}"\nc,b\n'.encode())
    for label, value in {"Damping": "1", "Round limit": "10000"}.items():
        page.get_by_label(label).fill(value)
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#frame-title")).to_contain_text("Round")
    expect(page.locator("#top")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#state")).to_have_text("cancelled")


def test_kmeans(page, watch, check):
    watch("k-means")
    start = trace(page, "picture", -1)["x"]
    step(page, "Round 1", "Round 2")
    assert len(start) == 5 and trace(page, "picture", -1)["x"] != start
    to_the_end(page, "The end")
    expect(page.locator("#cost")).to_have_text("922.299")
    expect(page.locator("#elbow .point")).to_have_count(10)
    expect(page.locator("#seedings .point")).to_have_count(20)
    check()
    colours = page.locator("#result .swatch").evaluate_all(
        "all => all.map((one) => getComputedStyle(one).getPropertyValue('--tone'))"
    )
    assert colours == trace(page, "picture", -1)["marker"]["color"]

    page.get_by_role("link", name="Apply this model to another file").click()
    upload(page, "two.csv", b"y,x\n2,2\n8,12\n")
    expect(page.locator("#preview thead th")).to_have_text(["y", "x"])
    page.get_by_role("button", name="Run", exact=True).click()
    with page.expect_download() as download:
        page.locator("#rows").click()
    header, *rows = download.value.path().read_text().split()
    assert header == "y,x,cluster" and rows[0][-1] != rows[1][-1]


def test_the_other_graph_lessons(page, watch, check):
    watch("Components")
    expect(page.locator("#count")).to_have_text("12")
    to_the_end(page, "The components")
    expect(page.locator("#top tr")).to_have_text(["A6", "G4", "K2"])
    page.goto("/")
    watch("Triangles")
    to_the_end(page, "The triangles")
    expect(page.locator("#total")).to_have_text("6")
    page.goto("/")
    watch("Shortest paths")
    step(page, "Round 1")
    expect(page.locator("#picture")).to_contain_text("Castle 15")
    to_the_end(page, "The distances")
    expect(page.locator("#picture")).to_contain_text("Castle 12")
    expect(page.locator("#picture .unreached")).to_have_count(2)
    check()


def test_the_lessons_about_the_cluster(page, watch, check):
    watch("Lose an executor")
    step(page, "Count them again", "Lose an executor")
    lost = page.locator("#picture .lost").count()
    step(page, "Heal from the lineage")
    assert 0 < lost == page.locator("#picture tr").last.locator(".rebuilt").count()
    check()
    page.goto("/")
    watch("Fair pools")
    step(page, "Two fair pools")
    starts = "all => all.map((bar) => parseFloat(bar.style.left))"
    fifo, fair = (
        {job: lanes.locator(f".{job}").evaluate_all(starts) for job in ("long", "short")}
        for lanes in page.locator("#picture .lanes").all()
    )
    assert min(fifo["short"]) >= sorted(fifo["long"])[-2] and max(fair["short"]) < sorted(fair["long"])[-4]
    page.goto("/")
    watch("Skew")
    expect(page.locator("#picture th").first).to_have_text("tea")
    to_the_end(page, "Broadcast join")
    expect(page.locator("#bytes .number").last).to_have_text("0 KB")


def test_logistic_regression(page, watch, check):
    watch("Logistic regression")
    expect(page.locator("#loss")).to_have_text("0.693147")
    step(page, "Round 1")
    boundary = trace(page, "picture", 0)
    step(page, "Round 2")
    assert any(trace(page, "picture", 0)[axis] != boundary[axis] for axis in "xy")
    expect(page.locator("#confusion tbody td")).to_have_text(["29", "6", "6", "39"])
    expect(page.locator("#area")).to_have_text("area 0.917")
    check()


def test_word_count(page, watch, check):
    watch("Word count")
    expect(page.locator("#picture li").first).to_have_text("The spark lights the tinder,")
    step(page, "Split them into words", "Pair each word with 1", "Add up within each partition", "Shuffle")
    expect(page.locator("#steps [aria-current]")).to_contain_text("A wide step")
    check()
    step(page, "Add up what arrived", "Collect the counts")
    expect(page.locator("#top tr").first).to_have_text("the11")


def test_why_spark_exists(page, watch, check):
    watch("Why Spark exists")
    read = page.locator("#picture > div", has_text="Read from the file").locator(".number")
    expect(read).to_have_text(["1.47 MB"] * 4)
    step(page, "Round 2")
    expect(read).to_have_text(["2.93 MB", "1.47 MB", "1.47 MB", "1.47 MB"])
    check()


def test_the_form_previews_a_file_and_its_columns_can_be_picked(page, check):
    page.goto("/run/logistic_regression")
    rows = "".join(f"{MARKUP if number % 2 else 'nö'};{number};{number % 3},5;{number % 5}\r\n" for number in range(20))
    upload(page, "marks.csv.gz", gzip.compress(f"Spring term\r\n\r\nkind;id;size;{MARKUP}\r\n{rows}".encode("cp1252")))
    expect(page.locator("#preview")).to_contain_text("semicolons, with decimal commas")
    expect(page.locator("#preview tbody tr").first).to_have_text("nö00,50")
    page.get_by_label("Label: kind").check()
    expect(page.get_by_label(f"Feature: {MARKUP}")).to_be_checked()
    page.get_by_label("Feature: id").uncheck()
    expect(page.locator("#preview .used")).to_have_text(["kind", "size", MARKUP])
    check()
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#result tbody th")).to_have_text(["(intercept)", "size", MARKUP])
    expect(page.locator("#picture .ytitle")).to_have_text(MARKUP)
    expect(page.locator("#picture .legendtext")).to_have_text([MARKUP, "nö"])


def test_the_form_keeps_to_the_file_that_is_chosen(page):
    page.set_viewport_size({"width": 1024, "height": 768})
    page.goto("/run/kmeans")
    upload(page, "first.csv", b"a,b\n1,5\n2,9\n7,7\n")
    page.get_by_label("Feature: a").uncheck()
    expect(page.locator("#preview .used")).to_have_text(["b"])
    page.get_by_label("Feature: b").click()
    expect(page.get_by_text("At least one feature is needed")).to_be_visible()
    expect(page.locator("#preview .used")).to_have_text(["b"])
    page.get_by_label("Clusters (k)").evaluate("field => { field.min = ''; field.value = '0'; }")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_role("alert")).to_be_in_viewport()

    upload(page, "second.csv", b"c,d\n1,5\n2,9\n7,7\n")
    expect(page.locator("#preview .used")).to_have_text(["c", "d"])
    page.get_by_label("Or choose one of your files").select_option(label="first.csv (16 B)")
    expect(page.locator("#preview .used")).to_have_text(["a", "b"])


def test_the_preview_says_what_is_wrong_with_a_file(page):
    upload(page, "book.xlsx", b"PK\x03\x04\x00\x00\xff\x00\x01")
    expect(page.locator("#preview")).to_contain_text("Save it as CSV")


def test_a_warning_s_button_reads_the_file_the_other_way(page, check, student):
    years = b"farm,2023,2024\n" + b"".join(b"farm %d,%d,%d\n" % (n, 7 * n % 11, n * n) for n in range(9))
    page.goto("/run/kmeans")
    upload(page, "flocks.csv", years)
    expect(page.locator("#preview .warning")).to_contain_text("taken for the header")
    check()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#warnings")).to_contain_text("taken for the header")
    expect(page.locator("#state")).to_have_text("succeeded")
    check()
    page.get_by_role("button", name="Read it as data").click()
    expect(page.locator("#result")).to_contain_text("there is no header")
    expect(page.locator("#warnings")).to_have_count(0)

    page.goto("/run/kmeans")
    upload(page, "flocks.csv", years)
    page.get_by_role("button", name="Read it as data").click()
    expect(page.locator("#preview")).to_contain_text("there is no header")

    ended = student.wait(student.submit(app="kmeans", dataset=student.upload("flocks.csv", years)))
    assert ended["warnings"] == ["Line 1 (farm, 2023, 2024) is taken for the header, but has numbers."]


def test_a_refusal_s_button_leaves_out_the_rows_with_missing_values(page):
    page.goto("/run/kmeans")
    upload(page, "gaps.csv", b"x,y\n" + b"".join(b"%d,%d\n" % (7 * n % 11, n) for n in range(500)) + b"3,\n")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#error")).to_contain_text("Line 502: y has a missing value")
    page.get_by_role("button", name="Leave out rows with missing values").click()
    expect(page.locator("#result")).to_contain_text("Rows with missing values: 1, left out.")


def test_the_streaming_word_count_and_its_page(page, check):
    page.emulate_media(reduced_motion="no-preference")
    page.get_by_role("button", name="Watch Streaming word count").click()
    expect(page.locator("#top th").first).to_have_text("fog")
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("link", name="See the stream").click()
    expect(page.locator("#verdict")).to_contain_text("It was cancelled after batch")
    page.goto("/run/streaming_wordcount")
    upload(page, "words.txt", f"a a\n\n{MARKUP}\nc c b\n".encode())
    for label, value in {"Window": "2", "Lines a second": "1", "Duration": "3"}.items():
        page.get_by_label(label).last.fill(value)
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#result tbody tr")).to_have_text(["b 2", "c 2", "id 1", "injected 1", "x 1"])
    to_the_end(page, "Seconds 1 to 3")
    expect(page.locator("#window li")).to_have_text(["Batch 3c c b", f"Batch 2{MARKUP}", "Has lefta a"])
    check()
    page.get_by_role("link", name="See the stream").click()
    expect(page.locator(".batches h3")).to_have_text(["Input rate", "Delay", "Batch time"])
    expect(page.locator(".batches strong").first).to_have_text("1/s")
    expect(page.locator("#batches tbody th")).to_have_text(["3", "2", "1"])
    check()
    page.locator("#batches a").first.click()
    expect(page.locator(".dag")).to_contain_text("reduceByKey")


def test_late_events(page, watch, check):
    watch("Late events")
    step(page, "Batch 2", "Batch 3")
    expect(page.locator("#story")).to_contain_text("second 4 is late, but its window is open")
    step(page, "Batch 4", "Batch 5")
    expect(page.locator("#picture .closed b")).to_have_text(["5"])
    expect(page.locator("#picture .dropped")).to_have_text(["7"])
    check()


def test_picking_a_model(page, check):
    page.get_by_role("button", name="Watch Pick a model").click()
    expect(page.locator("#result tbody th").last).to_have_text("Baseline", timeout=90_000)
    expect(page.locator("#result tbody tr")).to_have_count(9)
    check()
