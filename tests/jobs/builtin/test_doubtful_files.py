"""A file gives the clean file's result, or a warning with a way to get it, or a refusal that names the cause."""

import gzip
import io
from datetime import datetime

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine.core.errors import InputError
from jobs.builtin.catalog import CATALOG
from jobs.builtin.examples import EXAMPLES
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.preview import preview_of, read_options

FARMS = [
    ("Moor", 412, 31),
    ("Dale", 655, 27),
    ("Holt", 380, 35),
    ("Ley", 1204, 72),
    ("Fen", 3150, 66),
    ("Rise", 2875, 70),
]
LINKS = [("mill", "forge"), ("forge", "inn"), ("inn", "mill"), ("kiln", "mill"), ("mill", "inn"), ("inn", "kiln")]


def table(header="farm,sheep,goats", row="{0},{1},{2}", farms=FARMS):
    return "\n".join([header, *(row.format(*farm, n=n) for n, farm in enumerate(farms, 701))]).lstrip("\n") + "\n"


def continental(text):
    return text.replace(".", "_").replace(",", ".").replace("_", ",")


def graph(row="{},{}"):
    return "".join(row.format(*link) + "\n" for link in LINKS)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


@pytest.fixture
def cluster(built_in):
    return lambda content, name="data.csv", **params: built_in("kmeans", content, name, k=1, **params)


def has_every_farm(result):
    return result.facts["points"] == 6 and result.details["centres"] == [pytest.approx([8676 / 6, 301 / 6])]


def remedy(holder, label):
    (found,) = [offered.params for offered in holder.remedies if label in offered.label]
    return found


CLEAR = {
    "clean": (table(), "commas"),
    "rows with #": (table(row="#{0},{1},{2}"), "read as data"),
    "header with #": (table("#,sheep,goats"), "#, sheep, goats"),
    "NumPy's header": (table("# sheep goats", "{1} {2}"), "header is: sheep, goats"),
    "comments": ("# farms\n" + table() + "# counted in May, by hand, twice\n", "1, skipped"),
    "total": (table() + "TOTAL,8676,301\n", "Left out, as a total"),
    "total with a gap": (table() + "Summe,,301\n", "Left out, as a total"),
    "total by another name": (table() + "All farms,8676,301\n", "'All farms'"),
    "total first": (table("farm,sheep,goats\nTotal,8676,301"), "Left out, as a total"),
    "subtotal": (table(farms=[*FARMS[:3], ("Subtotal", 1447, 93), *FARMS[3:]]), "'Subtotal'"),
    "thousands and decimals": (continental(table("farm;sheep;goats", "{0};{1:,.2f};{2}")), "decimal commas"),
    "thousands beside decimals": (table(row='{0},"{1:,}",{2}.0'), "commas"),
    "thousands by spaces": (table("farm;sheep;goats", "{0};{1:_};{2}").replace("_", "\u202f"), "semicolons"),
    "currency": (table(row='{0},"${1:,}",{2} €'), "In $: sheep"),
    "percent": (table(row="{0},{1},{2}%"), "In percent: goats"),
    "cell over two lines": (table().replace("Holt", '"Holt,\n9,9,9"'), "over several lines"),
    "header over two lines": (table('farm,"sheep\n(head)",goats'), "goats"),
    "id": (table("FarmID,sheep,goats", "{n},{1},{2}"), "Taken for an id"),
    "words and years": (table("farm,sheep,2024"), "sheep, 2024"),
    "title with commas": ("Flocks, by farm, in May\n" + table(), "title: line 1"),
    "padded title": ("Flocks,,\n,,\n" + table(), "title: line 1"),
    "Excel's separator line": ("sep=;\n" + table().replace(",", ";"), "semicolons"),
}
DOUBTFUL = {  # the file, the warning, and the button that is needed for the clean result, if one is
    "years": (table("farm,2023,2024"), "taken for the header", None),
    "points": (continental(table("farm;sheep;goats", "{0};{1:,};{2}")), "1.204 could be 1204", None),
    "commas": (table(row='{0},"{1:,}",{2}'), "1,204 could be 1204", None),
    "points with tabs": (continental(table("farm\tsheep\tgoats", "{0}\t{1:,}\t{2}")), "about 1", "comma"),
    "counter": (table("n,sheep,goats", "{n},{1},{2}"), "counts up", "Leave it out"),
    "commented out": (table() + "#Old,90,9\n", "shape of a row", "Skip"),
    "average": (table() + "Average,1446,50.2\n", "may be a summary", "Leave it out"),
    "code page": (table().replace("Dale", "Döle").encode("cp1252"), "Döle", None),
}


@pytest.mark.parametrize(("content", "note"), CLEAR.values(), ids=CLEAR)
def test_a_table_with_one_reading_gets_no_warning(cluster, content, note):
    result = cluster(content)
    assert has_every_farm(result) and result.warnings == []
    assert note in " ".join(result.notes)


@pytest.mark.parametrize(("content", "words", "button"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_table_with_two_readings_gets_a_warning_that_offers_the_other(cluster, content, words, button):
    result = cluster(content)
    (warning,) = result.caveats.warnings
    assert words in warning.text and result.warnings == [warning.text]
    other = cluster(content, **(remedy(warning, button) if button else warning.remedies[0].params))
    assert has_every_farm(other if button else result) and other.warnings == []


@pytest.mark.parametrize("app", ["pagerank", "kmeans", "logistic_regression", "sql"])
def test_no_example_gets_a_warning(built_in, app):
    for lesson in EXAMPLES[app].values():
        params = lesson.params | ({} if app == "sql" else {"max_rounds": 1})
        assert built_in(app, lesson.content(), lesson.file, **params).warnings == []


def test_a_bad_first_row_is_no_header_unless_it_is_said_to_be(cluster):
    content = table("farm,sheep,goats\nBog,unknown,unknown")
    with pytest.raises(InputError, match="Line 2: sheep is 'unknown'"):
        cluster(content)
    assert has_every_farm(cluster(content, header_line=2))


def test_rows_with_missing_values_can_be_left_out_and_are_counted(cluster):
    content = table() + "Bog,,3\n" + "Bog,2,n/a\n" * 300_000
    with pytest.raises(InputError, match="has a missing value") as refusal:
        cluster(content)
    result = cluster(content, **remedy(refusal.value, "Leave out"))
    assert has_every_farm(result) and "Rows with missing values: 300,001, left out." in result.notes


@pytest.mark.parametrize("pack", [str.encode, lambda text: gzip.compress(text.encode())], ids=["csv", "gz"])
def test_the_end_of_a_large_file_is_evidence_too(cluster, pack):
    content = pack("farm;sheep;goats\n" + "Moor;400;30\n" * 200_000 + "Fen;1.400,0;30\nTotal;80.001.400;6.000.030\n")
    result = cluster(content, "data.csv" if pack is str.encode else "data.csv.gz")
    assert result.facts["points"] == 200_001 and result.warnings == []
    assert result.details["centres"] == [pytest.approx([80_001_400 / 200_001, 30])]


def test_every_part_of_the_reading_can_be_set(cluster):
    content = continental(table("x|y\nферма|овцы|козы", "{0}|{1:,}|{2}\n// {0}|1|1")).encode("koi8-r")
    result = cluster(content, separator="bar", decimal="comma", header_line=2, comment="//", encoding="koi8-r")
    assert has_every_farm(result) and result.details["columns"] == ["овцы", "козы"] and result.warnings == []
    assert cluster(table() + "Total,8676,301\n", totals="keep").facts["points"] == 7
    assert cluster(table("id,sheep,goats", "{n},{1},{2}"), columns="id").details["centres"] == [[703.5]]


@pytest.mark.parametrize("app", ["wordcount", "pagerank"])
@pytest.mark.parametrize("text", ["Тула Орёл\nОрёл Тверь\nТверь Тула\n", "Я ты\nты Я\n"])
def test_cyrillic_is_never_garbled_in_silence(built_in, app, text):
    result = built_in(app, text.encode("cp1251"))
    (warning,) = result.caveats.warnings
    if "read as Cyrillic" not in warning.text:
        result = built_in(app, text.encode("cp1251"), **remedy(warning, "Cyrillic"))
    assert {row[0].lower() for row in result.rows} == set(text.lower().split())


def test_a_code_page_that_shows_only_late_is_refused_with_its_line(built_in):
    with pytest.raises(InputError, match="Line 300001: this line is not in the encoding utf-8") as refusal:
        built_in("pagerank", ("mill inn\n" * 300_000 + "Тула mill\n").encode("cp1251"))
    assert remedy(refusal.value, "Cyrillic") == {"encoding": "windows-1251"}


def test_a_workbook_is_read_as_its_sheet_shows_it(built_in, cluster):
    flocks = [["Flocks in May"], [], ["farm", "sheep", "goats"], *FARMS, ["Total", 8676, 301]]
    alone = cluster(workbook(Empty=[], Flocks=flocks), "farms.xlsx")
    assert has_every_farm(alone) and alone.warnings == []
    content = workbook(
        Sales=[["day", "price", "note"], [datetime(2025, 4, 3), 1.056, 'a "b"'], [None, 528]], Flocks=flocks
    )
    result = built_in("sql", content, "farms.xlsx", query="select * from farms")
    assert result.rows == [("2025-04-03", 1.056, 'a "b"'), (None, 528, None)]
    assert has_every_farm(cluster(content, "farms.xlsx", **remedy(result.caveats.warnings[0], "Flocks")))
    with pytest.raises(InputError, match="cannot be read as an Excel workbook"):
        cluster(content[:500], "farms.xlsx")


@pytest.mark.parametrize("row", ["{} -> {}", "{}->{}", "{} → {}", "#{} #{}", "old {} --> old {}"])
def test_an_edge_list_with_one_reading_gets_no_warning(built_in, row):
    result, clean = built_in("pagerank", graph(row), max_rounds=3), built_in("pagerank", graph(), max_rounds=3)
    prefix = row.partition("{")[0]
    assert result.rows == [(prefix + name, rank) for name, rank in clean.rows] and result.warnings == []


@pytest.mark.parametrize("spelling", ["Mill", "mill.", "ｍｉｌｌ"])
def test_vertices_that_are_spelt_almost_alike_get_a_warning(built_in, spelling):
    result = built_in("pagerank", graph() + f"forge,{spelling}\n")
    assert result.warnings == [f"'mill' and '{spelling}' are two vertices. If they are one, spell them alike."]


def test_a_first_edge_whose_names_never_come_again_may_be_a_header(built_in):
    (warning,) = built_in("pagerank", "Buyer,Seller\n" + graph(), max_rounds=1).caveats.warnings
    result = built_in("pagerank", "Buyer,Seller\n" + graph(), max_rounds=1, **remedy(warning, "header"))
    assert result.facts["vertices"] == 4 and result.warnings == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("mill forge inn\nforge inn\ninn mill kiln\nkiln mill\n", "adjacency list"),
        ("1 2\n2 3\n3 1 4\n4 1\n", "adjacency list"),
        ("1: 2\n2: 1\n", "adjacency list"),
        ("It rained all week.\nThe lane to the mill was under water.\nWe stayed in.\n", "not an edge list"),
        ("mill - inn\ninn - mill\n", "a sign where its target should be"),
    ],
)
def test_what_is_no_edge_list_is_refused(built_in, content, words):
    with pytest.raises(InputError, match=words):
        built_in("pagerank", content)


@pytest.mark.parametrize("content", ["1 2 3\n2 3 1\n3 1 2\n", "1 2\n2 1\n" * 200 + "3 1 2\n"], ids=["even", "late"])
def test_targets_are_never_dropped_in_silence(built_in, content):
    assert "two" in built_in("pagerank", content, max_rounds=1).warnings[0]


PIECES = [
    *'\n\n\n,,,;;\t |"#%$-.',
    "1",
    "2",
    "1.056",
    "2,5",
    "2024",
    "a",
    "b",
    "Total",
    "id",
    "from",
    "to",
    "->",
    "n/a",
]


@settings(max_examples=250)
@given(
    st.lists(st.sampled_from(PIECES), max_size=30).map("".join),
    st.sampled_from(["pagerank", "logistic_regression", "pick_model"]),
    st.sampled_from([{}, {}, {"header": "no"}, {"header_line": "2"}, {"totals": "leave out"}, {"comment": "#"}]),
)
@example("2", "logistic_regression", {"totals": "leave out"})
@example("a\n3,1", "pick_model", {"totals": "leave out"})
@example("\xa0\n1 2\n\xa0", "pagerank", {})
def test_any_text_has_a_preview_or_a_problem(tmp_path, text, app, typed):
    (tmp_path / "any.csv").write_text(text)
    preview = preview_of(CATALOG[app], InputFile(tmp_path / "any.csv", read_options(CATALOG[app], typed)), typed)
    assert preview.rows or preview.problem
