"""Spark as an engine: its answers are DuckDB's, and its reflections are those that would be built here."""

import os
import signal
from collections import Counter
from contextlib import chdir

import pytest
from client import Lake, SqlError
from comparison import difference
from fuzzer.expressions import FEATURES
from fuzzer.layouts import without_layout
from fuzzer.scenario import Scenario
from oracle import Pair
from refreshing import CUBE, OF_FACTS, OF_STAR, STAR, VACUUM, about, job_of, refresh
from sales import SALES
from servers import HOST, free_ports
from serving import until

VALUES = r"""
SELECT * FROM (VALUES
  (1, 7::TINYINT, -9007199254740993, 2.55::DECIMAL(9, 2), 1234567890123456.785::DECIMAL(30, 3), 1.5::FLOAT, 0.1::DOUBLE,
   'Éa\b_%', DATE '2024-02-29', TIMESTAMP '2024-03-10 02:30:00.5', TIMESTAMPTZ '2024-11-03 05:30:00Z', true,
   '\xFF'::BLOB),
  (2, -7, 3, -2.5, -0.005, -3, '-0.0', 'it''s ${x}', '0001-01-02', '1500-12-31 23:59:59', '1969-12-31 23:59:59Z',
   false, ''),
  (3, 0, 0, 0.5, 0, 'inf', 'nan', '', '2021-01-03', '1970-01-01', '2024-01-01 04:59:59Z', true, 'a'),
  (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
) v(id, i, big, d, wide, f, x, t, day, ts, tz, b, bytes)
"""
UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute"]
TIME_PARTS = [*UNITS, "dayofweek", "isodow", "dayofyear"]
# Each function that docs/scaling.md lists, on each kind of value.
EXPRESSIONS = {
    "values": "*, 'it''s \\ ${x} é', -1.50, 1e100, 'nan'::DOUBLE, '-inf'::FLOAT,"
    " DATE '1066-10-14', '\\x00'::BLOB, NULL",
    "arithmetic": "i + 1, big - i, i * i, -i, abs(i), d + wide, d * d, wide * d, -d, abs(wide), f + f,"
    " x * 3, x - f, -f, i // 2, i // 0, id // i, i % 2, id % i, d / 3, id / i, f / 7::FLOAT, 1 / x,"
    " big::HUGEINT * 1000",
    "rounding": "round(d), round(d, 1), round(wide, 2), round(d, 5), round(i), floor(d), ceil(d), ceil(wide)",
    "casts": "d::INTEGER, wide::DECIMAL(20, 2), wide::DOUBLE, d::DOUBLE, big::DOUBLE, big::FLOAT, f::DOUBLE,"
    " b::INTEGER,"
    " big::VARCHAR, d::VARCHAR, wide::VARCHAR, b::VARCHAR, day::VARCHAR, ts::VARCHAR, ts::DATE, day::TIMESTAMP",
    "text": r"upper(t), lower(t), length(t), t || '!', concat(t, 'x'), concat_ws('-', t, 'x'), t LIKE '%\b_%',"
    " t NOT LIKE '_a%', starts_with(t, 'É'), ends_with(t, '%'), contains(t, '_'), replace(t, 'a', ''),"
    " substring(t, 2, 3), substr(t, 2)",
    "logic": "coalesce(i, 5), greatest(i, 1::TINYINT), least(x, f), nullif(i, 7), if(b, t, 'no'), i IN (7, NULL),"
    " x > 1, x = 0, t < 'j', i IS DISTINCT FROM 7, NOT b OR i > 0, bytes > 'a'::BLOB, d BETWEEN 0 AND 1",
    "times": ", ".join(
        [f"{part}({time})" for part in TIME_PARTS for time in ("day", "ts", "tz")]
        + [f"date_trunc('{unit}', {time})" for unit in UNITS for time in ("day", "ts")]
        + ["extract(dow FROM tz), tz::DATE, tz::TIMESTAMP, day + 3, day - id, day - DATE '2000-01-01'"]
    ),
    "aggregates": "count(*), count(i), count(DISTINCT b), sum(big), sum(wide), sum(DISTINCT id // 2), avg(d), avg(big),"
    " 2 * avg(i) FILTER (id < 3), min(t), max(x), min(tz), max(bytes), bool_and(b), bool_or(b)",
}


def use(lake, spark):
    lake.run(f"CREATE ENGINE big TYPE spark (url = '{spark.url}')")


@pytest.fixture(scope="module")
def remote(tmp_path_factory, spark):
    with Pair(tmp_path_factory.mktemp("a lake+[x]%41") / "lake") as pair:
        pair.run(f"CREATE TABLE v AS {VALUES}", f"CREATE TABLE sales AS {SALES}", *STAR)
        use(pair.lake, spark)
        pair.lake.run("SET engine = big")
        yield pair


def check(pair, sql, **options):
    answer = pair.check(sql, **options)
    assert job_of(pair.lake, answer)["engine"] == "big"


@pytest.mark.parametrize("group", EXPRESSIONS)
def test_functions_agree(remote, group):
    remote.run("SET TimeZone = 'America/New_York'")
    try:
        check(remote, f"SELECT {EXPRESSIONS[group]} FROM v")
    finally:
        remote.run("SET TimeZone = 'UTC'")


@pytest.mark.parametrize(
    "sql",
    [
        OF_STAR,
        "SELECT count(*), sum(id), avg(id) FROM v WHERE id > 9",
        "SELECT date_trunc('day', tz), ts::TIMESTAMPTZ FROM v WHERE id <> 2",
        "SELECT v.id, count(shop) FROM v LEFT JOIN shops ON shop = i AND size <> 's0' GROUP BY 1 HAVING max(d) > 0",
        "WITH c AS (SELECT DISTINCT kind FROM facts) SELECT kind FROM c UNION SELECT id FROM v UNION ALL SELECT 1",
        "SELECT n, count(*) FROM (SELECT region, count(*) AS n FROM sales GROUP BY 1) GROUP BY 1",
    ],
)
def test_queries_agree(remote, sql):
    check(remote, sql)


@pytest.mark.parametrize("end", ["ORDER BY i DESC LIMIT 2", "ORDER BY t NULLS FIRST LIMIT 2 OFFSET 1", "LIMIT 3"])
def test_order_agrees(remote, end):
    check(remote, f"SELECT id FROM v {end}", ordered=True)


def test_statistics_agree_but_for_rounding(remote):
    names = ["sum", "avg", "var_pop", "var_samp", "variance", "stddev", "stddev_pop", "stddev_samp"]
    check(
        remote, f"SELECT region, {', '.join(f'{name}(weight)' for name in names)} FROM sales GROUP BY 1", rounded=True
    )


def test_reads_changed_tables_as_the_transaction_sees_them(remote):
    remote.run("CREATE TABLE c AS SELECT range::INTEGER AS a, range AS b FROM range(9)", "DELETE FROM c WHERE a = 2")
    remote.run("ALTER TABLE c ALTER a TYPE BIGINT", "ALTER TABLE c DROP b", "ALTER TABLE c ADD b VARCHAR DEFAULT 'é'")
    remote.run("ALTER TABLE c ADD day DATE DEFAULT '2020-02-02'", "BEGIN", "UPDATE c SET b = NULL WHERE a = 4")
    check(remote, "FROM c WHERE b = 'é' OR a = 4")
    remote.run("ROLLBACK")


def test_query_is_rewritten_first(remote):
    remote.lake.run("ALTER TABLE facts CREATE AGGREGATE REFLECTION kinds USING DIMENSIONS (kind) MEASURES (amount)")
    check(remote, "SELECT kind % 2, avg(amount) FROM facts GROUP BY 1", uses=["kinds"])
    assert "SPARK_SCAN" in remote.lake.run(f"EXPLAIN {OF_FACTS}").rows[0][1]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT md5(t) FROM v", "the function md5"),
        ("SELECT median(i) FROM v", "the aggregate median"),
        ("SELECT t::INTEGER FROM v", "CAST from VARCHAR to INTEGER"),
        ("SELECT rowid FROM v", "rowid"),
        (f"SELECT i{' / id' * 30} FROM v", "more than 4 MB"),
        ("SELECT row_number() OVER () FROM v", "WINDOW"),
        ("FROM v WHERE id IN (SELECT kind FROM facts)", "a subquery"),
        ("SELECT b FROM v GROUP BY 1 HAVING avg(i) > 0", "avg of exact numbers"),
        ("SELECT b, count(*) FROM v GROUP BY ROLLUP (b)", "ROLLUP"),
        ("SELECT big * big FROM v", "ARITHMETIC_OVERFLOW"),
        ("SELECT upper(t || 'ß') FROM v", "change the case"),
        ("SET engine = other", "no engine named other"),
        ("CREATE ENGINE e TYPE spark (url = 'http://x')", "sc://host:port"),
        ("ALTER TABLE v ROUTE REFLECTIONS TO ENGINE other", "no engine named other"),
    ],
)
def test_refusals(remote, sql, cause):
    remote.lake.refuses(sql, cause)


def test_build_on_s3_has_its_proofs_and_is_refreshed_here(sharing, spark, s3, tmp_path):
    catalog, storage = sharing.new_place()
    with Pair(sharing.share(tmp_path / "lake", catalog, storage)) as pair:
        pair.run(*STAR, "DELETE FROM facts WHERE id % 11 = 0")
        use(pair.lake, spark)
        built = pair.lake.run("ALTER VIEW star ROUTE ALL REFLECTIONS TO ENGINE big", CUBE)
        assert job_of(pair.lake, built)["engine"] == "big"
        assert pair.check(OF_FACTS, uses=["cube"]).job["starflake"]
        pair.run("INSERT INTO facts VALUES (-1, 1, 1, 1)")
        assert refresh(pair.lake, "facts", "cube") == "incremental"
        pair.check(OF_STAR, uses=["cube"])
    assert [name for name in s3.listing(storage) if "/staging/" in name] == []


@pytest.mark.parametrize("method", ["tree", "warp"])
def test_routed_rows_skip_as_those_laid_out_here(lake, spark, tmp_path, method):
    filters = [f"region = '{region}' AND quantity > {least}" for region in ("north", "east") for least in (0, 9, 17)]
    filters += ["sold < '2023-12-20' AND note LIKE '%7'", "price BETWEEN 10 AND 12.5", "weight > 15"]
    (tmp_path / "log.sql").write_text("".join(f"SELECT sum(id) FROM sales WHERE {each};" for each in filters))
    options = "block_rows = 256" + (", method = 'warp'" if method == "warp" else "")
    create = f"CREATE OR REPLACE RAW REFLECTION r USING DISPLAY (*) LAYOUT BY WORKLOAD FROM '{tmp_path}/log.sql'"
    lake.run(f"CREATE TABLE sales AS {SALES}")
    use(lake, spark)
    found = []
    for engine in ("DEFAULT ENGINE", "ENGINE big"):
        lake.run(f"ALTER TABLE sales ROUTE REFLECTIONS TO {engine}", "ALTER TABLE sales DROP REFLECTION IF EXISTS r")
        lake.run(f"ALTER TABLE sales {create} WITH ({options})")
        answers = [lake.run(f"SELECT sum(id) FROM sales WHERE {each}") for each in filters]
        found.append(([each.value for each in answers], sum(each.job["rows_scanned"] for each in answers)))
    (local, scanned_locally), (routed, scanned) = found
    assert routed == local
    assert scanned < 1.1 * scanned_locally < 0.3 * 30000 * len(filters)


def test_failure_and_cancellation_leave_the_last_materialization(lake, spark):
    lake.run(
        "CREATE TABLE t AS SELECT range AS i, 'a' AS s FROM range(3)", "CREATE VIEW w AS SELECT upper(s) AS u FROM t"
    )
    use(lake, spark)
    lake.run("ALTER VIEW w ROUTE REFLECTIONS TO ENGINE big", "ALTER VIEW w CREATE RAW REFLECTION r USING DISPLAY (*)")
    last = lake.run("FROM sys.materializations").rows
    lake.run("CREATE OR REPLACE TABLE t AS SELECT range AS i, 'ß' AS s FROM range(300000)")
    lake.refuses("ALTER VIEW w REFRESH REFLECTIONS", "change the case")
    lake.run("CREATE OR REPLACE VIEW w AS SELECT max(a.i * b.i % 7) AS u FROM t a, t b")
    lake.send("ALTER VIEW w REFRESH REFLECTIONS;\n")
    until(spark.running_jobs)
    lake.process.send_signal(signal.SIGINT)
    lake.process.communicate()
    until(lambda: not spark.running_jobs())
    with Lake(lake.folder) as again:
        again.run(VACUUM)
        assert again.run("SELECT materialization_id FROM sys.materializations").value in last[0]
        assert [file for file in (lake.folder / "staging").rglob("*") if file.is_file()] == []


def test_engine_that_is_down_is_not_created(lake):
    (port,) = free_ports(1)
    lake.refuses(f"CREATE ENGINE e TYPE spark (url = 'sc://{HOST}:{port}')", f"Spark at {HOST}:{port} failed")
    assert lake.run("FROM sys.engines").rows == []


def compare_builds(lake, reflection):
    """What became of building it on Spark."""
    *views, create = reflection.statements
    lake.run(*views, "SET use_reflections = false")
    records = []
    for engine, statement in [("DEFAULT ENGINE", without_layout(create)), ("ENGINE big", create)]:
        try:
            lake.run(
                f"ALTER {reflection.anchor} ROUTE REFLECTIONS TO {engine}", statement, "SET use_reflections = true"
            )
        except SqlError as error:
            assert not records or any(each in str(error) for each in ("Spark cannot be given", "usable filter"))
            return str(error).partition("given ")[2] or "not built here"
        record = (
            about(lake, reflection.name, "record_count, is_fresh"),
            lake.run("SELECT join_analysis FROM sys.materializations").rows,
        )
        records.append((record, lake.run(reflection.contents)))
        lake.run(f"ALTER {reflection.anchor} DROP REFLECTION {reflection.name}")
    (local, expected), (remote, actual) = records
    assert remote == local, create
    assert not difference(actual, expected, False, reflection.rounded), create
    return "equal"


def test_the_fuzzers_reflections_equal_local_ones(spark, tmp_path):
    """MIRRORLAKE_SPARK_LAKES=200 goes deeper."""
    outcomes = Counter()
    for number in range(int(os.environ.get("MIRRORLAKE_SPARK_LAKES", "5"))):
        scenario = Scenario(f"spark/{number}", set(FEATURES) - {"external", "approximate", "exact", "variance"})
        (tmp_path / str(number)).mkdir()
        with chdir(tmp_path / str(number)), Lake(tmp_path / str(number) / "lake") as lake:
            opening = [step for step in scenario.opening(0) if step.startswith(("COPY", "CREATE TABLE"))]
            lake.run(opening[0], *map(without_layout, opening[1:]))
            use(lake, spark)
            outcomes.update(compare_builds(lake, reflection) for reflection in scenario.reflections)
    print(outcomes)
    assert outcomes["equal"] > outcomes.total() / 3
