"""A table as people save it gives what the clean file gives, or an error that names the cause."""

import gzip

import pytest

from engine.errors import InputError
from jobs.builtin import table

CLEAN = "x,y\n1.5,2\n3.25,4\n5,6.5\n"
EDGES = "a b\nb c\nc a\na c\n"


def points(sc, tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    blocks = table.load(sc, str(tmp_path / name), "detect", "").points.blocks.collect()
    return [point for block in blocks for point in block.features.T.tolist()]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.removeprefix("x,y\n"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("x", "größe").encode("cp1252"),
        "Survey of 2026\n\n" + CLEAN,
        "# exported\n" + CLEAN + "# end\n",
        '"x","y"\n"1.5","2"\n"3.25","4"\n"5","6.5"\n',
        ",x,y\n0,1.5,2\n1,3.25,4\n2,5,6.5\n",
        "name,x,y\nann,1.5,2\nbob,3.25,4\ncat,5,6.5\n",
    ],
)
def test_every_spelling_gives_the_same_points(sc, tmp_path, content):
    assert points(sc, tmp_path, content) == [[1.5, 2], [3.25, 4], [5, 6.5]]


def test_a_compressed_table(sc, tmp_path):
    assert len(points(sc, tmp_path, gzip.compress(CLEAN.encode()), "table.csv.gz")) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\n", "no data"),
        ("x,y\n", "no column of numbers|no rows"),
        (CLEAN + "7,\n", "Line 5: y has a missing value"),
        (CLEAN + "7,seven\n", "Line 5: y is 'seven'"),
        ("x,y\nabout 3,4\n1,2\n5,6\n", "Line 2: x is 'about 3'"),
        ('x,y,note\n1,2,a\n3,4,"b\nc"\n5,6,d\n', "Line 3: a quote is not closed"),
        ('x,note,y\n1,"a\nb",2\n3,c,4\n5,d,6\n7,e,8\n', "Line 2: a quote is not closed"),
        (CLEAN + "7,8,9\n", "Line 5: expected 2 values"),
        ('x,y\n"1,234",2\n"5,678",4\n', "decimals or thousands"),
        (b"PK\x03\x04\x00\x00\xff\x00\x01", "not text"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(sc, tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        points(sc, tmp_path, content)


def test_an_error_deep_in_a_later_split_has_the_right_line(sc, tmp_path):
    with pytest.raises(InputError, match="Line 400002:"):
        points(sc, tmp_path, "x,y\n" + "1.5,2.5\n" * 400_000 + "1,oops\n")


def ranks(built_in, content):
    return dict(built_in("pagerank", content, max_rounds=5).rows)


@pytest.mark.parametrize(
    "content",
    [
        EDGES.replace(" ", ","),
        EDGES.replace(" ", "\t"),
        EDGES.replace(" ", "   "),
        "Source;Target\n" + EDGES.replace(" ", ";"),
        "to,from\nb,a\nc,b\na,c\nc,a\n",
        "# a comment\n\n" + EDGES,
        "Links between our pages\nfrom,to\n" + EDGES.replace(" ", ","),
    ],
)
def test_every_spelling_gives_the_same_graph(built_in, content):
    assert ranks(built_in, content) == pytest.approx(ranks(built_in, EDGES))


@pytest.mark.parametrize(
    ("content", "vertices"),
    [
        ("1 2\n2 0\n", {0, 1, 2}),
        ("007 7\n7 1\n", {"007", "7", "1"}),
        ("1 900000000\n-5 1\n", {1, 900_000_000, -5}),
        ("New York,Oslo\nOslo,São Paulo\n", {"New York", "Oslo", "São Paulo"}),
    ],
)
def test_vertices_keep_their_names(built_in, content, vertices):
    assert ranks(built_in, content).keys() == vertices
