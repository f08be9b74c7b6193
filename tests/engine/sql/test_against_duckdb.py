"""However a query is cut into partitions and stages, it gives what one DuckDB gives for the whole tables."""

from functools import cache

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks import inputs, tpch

QUERIES = [
    "select k, count(*), count(v), sum(v), min(s), max(v), avg(v), stddev(v), median(v) from a group by k",
    "select count(distinct v), count(distinct s), sum(v), var_pop(v), covar_samp(k, v) from a",
    "select k + 1, count(distinct s), median(v), avg(v) filter (where s = 'x') from a group by k + 1",
    "select s, count(distinct v), max(k) from a group by s having count(*) > 1",
    "select k, s, sum(v), grouping(s) from (select * from a union all select 1, 1, null) group by cube(k, s)",
    "select a.k, a.v, b.s from a join b on a.k = b.k and a.v <= b.v",
    "select a.v, b.v from a left join b on a.k = b.k and b.s = 'x' where a.v > -2",
    "select a.v, b.v from a right join b on a.s = b.s and a.k > 0",
    "select k, a.s, b.s from a full join b using (k)",
    "select a.k, b.k from a full join b on a.v < b.v - 3",
    "select * from a anti join b on a.k = b.k",
    "select k, count(*) from a join b using (k) join a c using (k) group by k",
    "select k, coalesce(v in (select v from b), false), exists (select 1 from b where b.k = a.k and b.v <> a.v) from a",
    "select * from a where v not in (select v from b where b.k = a.k)",
    "select k, (select count(*) from b where b.v < a.v or b.k = a.k), (select max(v + a.v) from b) from a",
    "select a.k, top.v from a left join lateral "
    "(select v from b where b.k <= a.k and v > -9 order by v limit 2) top on true",
    "select k from a where exists (select s from b where b.v >= a.v group by s having count(*) > 1)",
    "with recursive seen(k, n) as (select k, 0 from a union all "
    "select b.v, n + 1 from seen join b using (k) where n < 2) select * from seen",
    "select v, (select count(*) from b where b.k = a.k), (select sum(v) from b where b.v < a.v) from a",
    "select k, v, rank() over (partition by k order by v nulls first), sum(v) over (partition by s) from a",
    "select v, count(*) over (order by v range between 1 preceding and current row) from a",
    "select k, s from a union select v, s from b",
    "select k from a except all select k from b",
    "select k, s from a intersect select k, s from b",
    "select * from a order by s desc nulls last, v nulls first, k nulls first",
    "select * from a order by v desc nulls last, s nulls first, k nulls first limit 4 offset 1",
]
SCHEMA = pa.schema({"k": pa.int32(), "v": pa.int32(), "s": pa.string()})
ROWS = st.lists(
    st.tuples(st.none() | st.integers(0, 3), st.none() | st.integers(-5, 5), st.sampled_from([None, "", "x", "é"])),
    max_size=14,
)


@cache
def whole_database():
    return duckdb.connect(config={"threads": 1})


def comparable(rows, is_sorted):
    rows = [tuple(round(value, 9) + 0 if isinstance(value, float) else value for value in row) for row in rows]
    return rows if is_sorted else sorted(rows, key=repr)


@pytest.mark.parametrize("query", QUERIES)
@settings(max_examples=8)
@given(a=ROWS, b=ROWS, slices=st.integers(1, 4), reducers=st.integers(1, 4), broadcasts=st.booleans())
def test_the_number_of_partitions_never_changes_a_result(spark, query, a, b, slices, reducers, broadcasts):
    spark.conf.set("spark.sql.adaptive.enabled", False)
    spark.conf.set("spark.sql.shuffle.partitions", reducers)
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "10m" if broadcasts else -1)
    reference = whole_database().cursor()
    for name, rows in {"a": a, "b": b}.items():
        spark.createDataFrame(rows, "k int, v int, s string").repartition(slices).createOrReplaceTempView(name)
        reference.register(name, pa.Table.from_pylist([dict(zip(SCHEMA.names, row)) for row in rows], SCHEMA))
    is_sorted = query.startswith("select * from a order")
    assert comparable(spark.sql(query).collect(), is_sorted) == comparable(reference.sql(query).fetchall(), is_sorted)


@pytest.mark.parametrize("reducers", [1, 3])
def test_what_depends_on_the_order_of_rows_does_not_depend_on_their_partitions(spark, reducers):
    spark.conf.set("spark.sql.adaptive.enabled", False)
    spark.conf.set("spark.sql.shuffle.partitions", reducers)
    spark.range(0, 12, 1, reducers + 2).selectExpr("id", "id % 3 k").createOrReplaceTempView("a")
    groups = spark.sql("select first(id), last(id), collect_list(id) from a group by k order by k")
    assert groups.collect() == [(k, k + 9, list(range(k, 12, 3))) for k in range(3)]
    assert [row.id for row in spark.sql("select * from a order by k").collect()] == sorted(
        range(12), key=lambda n: n % 3
    )
    numbered = spark.sql("select row_number() over (partition by k order by k) from a order by id")
    assert [row[0] for row in numbered.collect()] == [1 + n // 3 for n in range(12)]


BUSINESS = [
    """select n_name, year(o_orderdate) as y, sum(l_extendedprice * (1 - l_discount)), avg(l_tax), count(*)
       from lineitem, nation, orders, supplier
       where l_orderkey = o_orderkey and l_suppkey = s_suppkey and s_nationkey = n_nationkey
         and l_shipdate >= date '1996-06-01' - interval '3' month
       group by n_name, year(o_orderdate) order by 1, 2""",
    """select c_name, o_totalprice from customer join orders o on c_custkey = o_custkey
       where o_totalprice > (select 2.2 * avg(o_totalprice) from orders where o_custkey = o.o_custkey)
       order by 2 desc, 1 limit 30""",
    """select p_mfgr, count(distinct ps_suppkey) from part, partsupp
       where (p_partkey = ps_partkey and p_size < 4) or (p_partkey = ps_partkey and p_name like '%olive%')
       group by 1 order by 1""",
]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    inputs.tpch(directory := tmp_path_factory.mktemp("tables"), 0.01)
    return directory


@pytest.mark.parametrize("query", BUSINESS, ids=["joins", "correlated", "either"])
def test_queries_on_tpch_s_tables(spark, tables, query):
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "50k")
    expected = tpch.beside_duckdb(spark, tables).sql(query).fetchall()
    assert expected and tpch.agree(spark.sql(query).collect(), expected)


def test_moments_keep_their_digits_far_from_zero(spark):
    values = np.random.default_rng(1).exponential(size=999)
    frame = spark.sparkContext.parallelize([(float(it) + 1e9, float(it * it)) for it in values], 7).toDF(["x", "y"])
    found = frame.where("y > 0.1").selectExpr("variance(x)", "corr(x, y)", "skewness(x)", "kurtosis(x)").first()
    kept = values[values**2 > 0.1]
    expected = kept.var(ddof=1), np.corrcoef(kept, kept**2)[0, 1], stats.skew(kept), stats.kurtosis(kept)
    assert found == pytest.approx(expected, rel=1e-5)
