"""Every operator that moves rows by a key, with a key of every type, over several partitions."""

from itertools import pairwise

import pytest

pytestmark = pytest.mark.usefixtures("spread_out")

# Values of each type, in ascending order. Where there is a pair, the two are equal.
KEYS = {
    "boolean": ["false", "true"],
    "tinyint": ["-128", "0", "127"],
    "smallint": ["-300", "0", "300"],
    "int": ["-70000", "0", "70000"],
    "bigint": ["-5000000000", "0", "5000000000"],
    "float": ["'-inf'", ("'-0.0'", "0"), "'nan'"],
    "double": ["-1e300", ("'-0.0'", "0"), "'nan'"],
    "decimal(4,1)": ["-1.5", "0", "1.5"],
    "decimal(18,2)": ["-1.5", "0", "1e15"],
    "decimal(38,10)": ["-1.5", "0", "1e25"],
    "string": ["''", "'Z'", "'é'"],
    "binary": ["X''", "X'00'", "X'FF'"],
    "date": ["'1969-12-31'", "'1970-01-01'", "'2026-02-28'"],
    "timestamp": ["'1969-12-31 23:59:59'", "'1970-01-01'", "'2026-02-28 12:00:00.5'"],
    "timestamp_ntz": ["'1969-12-31 23:59:59'", "'1970-01-01'", "'2026-02-28 12:00:00.5'"],
    "interval day to second": ["interval '-1' day", "interval '1' second", "interval '2' hour"],
    "interval year to month": ["interval '-1' year", "interval '1' month", "interval '2' year"],
    "array<int>": ["array()", "array(null, 2)", "array(1)"],
    "array<double>": ["array(-1)", ("array(double('-0.0'))", "array(0)"), "array(double('nan'))"],
    "struct<a:int,b:string>": ["struct(null, 'z')", "struct(1, null)", "struct(1, 'a')"],
    "void": [],
}
ROWS = 24


@pytest.fixture(params=KEYS)
def ranks(request, spark):
    """Makes the view `t(id, k)`, and gives the rank of each id's key. NULL's rank is 0, since it sorts first."""
    kind, values = request.param, KEYS[request.param]
    found = {number: number * 7 % (len(values) + 1) for number in range(ROWS)}
    rows = []
    for number, rank in found.items():
        value = values[rank - 1] if rank else "null"
        if isinstance(value, tuple):
            value = value[number < ROWS // 2]
        rows.append(f"({number}, null)" if kind == "void" else f"({number}, cast({value} as {kind}))")
    frame = spark.sql(f"select * from values {', '.join(rows)} as t(id, k)")
    frame.repartition(4).localCheckpoint().createTempView("t")
    return found


def groups_of(ranks):
    return sorted([number for number in ranks if ranks[number] == rank] for rank in set(ranks.values()))


def ids(frame):
    return [row.id for row in frame.collect()]


def partitions_of(frame):
    return frame.select("id").rdd.map(lambda row: row.id).glom().collect()


def test_sorting(spark, ranks):
    ascending = [ranks[number] for number in ids(spark.sql("select id from t order by k"))]
    assert ascending == sorted(ranks.values())
    descending = sorted(ranks, key=lambda number: (-ranks[number], number))
    assert ids(spark.sql("select id from t order by k desc, id")) == descending
    assert ids(spark.sql("select id from t order by k desc, id limit 9")) == descending[:9]
    nulls_last = sorted(ranks, key=lambda number: (ranks[number] == 0, ranks[number], number))
    assert ids(spark.sql("select id from t order by k nulls last, id")) == nulls_last


def test_repartitioning(spark, ranks):
    by_range = [[ranks[number] for number in part] for part in partitions_of(spark.table("t").repartitionByRange("k"))]
    assert sum(map(len, by_range)) == ROWS
    assert all(max(earlier) < min(later) for earlier, later in pairwise(filter(None, by_range)))
    by_hash = partitions_of(spark.table("t").repartition("k").sortWithinPartitions("k"))
    assert all(any(set(group) <= set(part) for part in by_hash) for group in groups_of(ranks))
    assert all([ranks[number] for number in part] == sorted(map(ranks.get, part)) for part in by_hash)


def test_grouping(spark, ranks):
    groups = groups_of(ranks)
    assert (
        sorted(row[0] for row in spark.sql("select sort_array(collect_list(id)) from t group by k").collect()) == groups
    )
    sizes = sorted([*map(len, groups), ROWS])
    assert sorted(row[0] for row in spark.sql("select count(*) from t group by rollup(k)").collect()) == sizes
    assert spark.sql("select count(distinct k) from t").first()[0] == len(groups) - 1
    assert sorted(map(ranks.get, ids(spark.table("t").dropDuplicates(["k"])))) == sorted(set(ranks.values()))
    highest = spark.sql("select id from t where k = (select max(k) from t)")
    assert sorted(ids(highest)) == [number for number in ranks if ranks[number] == max(ranks.values()) > 0]


def test_joining(spark, ranks):
    def pairs(join):
        found = spark.sql(f"select a.id, b.id from t a {join}").collect()
        return sorted(map(tuple, found), key=repr)

    alike = [(left, right) for left in ranks for right in ranks if ranks[left] == ranks[right]]
    equal = [(left, right) for left, right in alike if ranks[left]]
    nulls = [number for number in ranks if not ranks[number]]
    unmatched = [*((number, None) for number in nulls), *((None, number) for number in nulls)]
    assert pairs("join t b on a.k <=> b.k") == sorted(alike, key=repr)
    assert pairs("join t b on a.k = b.k") == sorted(equal, key=repr)
    assert pairs("full join t b on a.k = b.k") == sorted(equal + unmatched, key=repr)
    assert sorted(ids(spark.sql("select a.id from t a anti join t b on a.k = b.k"))) == nulls


def test_windows(spark, ranks):
    found = spark.sql("select id, min(id) over (partition by k), dense_rank() over (order by k) from t").collect()
    first = {rank: min(number for number in ranks if ranks[number] == rank) for rank in ranks.values()}
    assert sorted(found) == [(number, first[rank], rank + 1) for number, rank in ranks.items()]


def test_set_operations(spark, ranks):
    different = len(set(ranks.values()))
    assert spark.sql("select k from t union select k from t").count() == different
    assert spark.sql("select k from t where id < 12 intersect select k from t where id >= 12").count() == different
    assert spark.sql("select k from t except all select k from t where id >= 5").count() == 5


@pytest.mark.parametrize(
    ("left", "right"),
    [("tinyint", "bigint"), ("int", "decimal(20,2)"), ("int", "double"), ("float", "double"), ("string", "int")],
)
def test_keys_of_different_types_meet(spark, left, right):
    numbers = spark.range(-9, 9, 1, 3)
    joined = numbers.selectExpr(f"cast(id as {left}) k").join(numbers.selectExpr(f"cast(id as {right}) k"), "k")
    assert joined.count() == 18


def test_a_sort_of_more_rows_than_fit_in_memory(spark):
    rows = spark.range(400_000).selectExpr("int(id % 1000) k", "id").orderBy("k").toArrow()
    assert rows["id"].to_pylist() == sorted(range(400_000), key=lambda number: number % 1000)
