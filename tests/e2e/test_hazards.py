"""Places where DuckDB's own shortcuts, or a careless rewrite, would change an answer or fail a query."""

from itertools import product

import pytest
from client import SqlError
from refreshing import choosing

MIXED = """SELECT i % 2 AS k, i % 500 AS g, if(i % 2 = 0, '{"a":' || i % 50 || '}', 'oops' || i % 50) AS s
    FROM range(30000) r(i)"""


@pytest.mark.parametrize(
    "query",
    [
        "SELECT max(s->>'a') FROM t WHERE k = 0",
        "SELECT count(*) FROM t WHERE json_valid(s) AND (s->>'a') = '2'",
        "SELECT max(CASE WHEN json_valid(s) THEN json_type(s) END) FROM t",
        "SELECT count(*) FROM t WHERE k = 0 AND s::JSON IS NOT NULL",
        "SELECT max(hamming(s, 'oops1')) FROM t WHERE length(s) = 5",
    ],
)
def test_guarded_function_never_sees_the_rest_of_a_dictionary(pair, query):
    pair.create("t", MIXED)
    pair.check(query)


def test_negative_zero_survives_among_few_values(pair):
    pair.create("t", "SELECT x, [x] AS xs FROM (SELECT ['0.0', '-0.0'][i % 2 + 1]::DOUBLE AS x FROM range(5000) r(i))")
    pair.check("SELECT x::VARCHAR, xs::VARCHAR, count(*) FROM t GROUP BY ALL")


def test_outer_filters_stay_above_an_inner_limit(lake):
    lake.run("CREATE TABLE t AS SELECT i AS id, i % 4 AS b FROM range(200000) r(i)")
    assert lake.run("SELECT id FROM (FROM t ORDER BY b, id LIMIT 5) JOIN (VALUES (3)) o(x) ON id = x").rows == []
    assert lake.run("SELECT id FROM (FROM t LIMIT 5) ORDER BY id DESC LIMIT 1").value == "4"


def test_cast_that_fails_without_a_reflection_fails_with_one(lake):
    lake.run("CREATE TABLE t AS SELECT i % 2 AS k, i::INTEGER AS id FROM range(3000) r(i)")
    lake.run("ALTER TABLE t CREATE AGGREGATE REFLECTION r USING DIMENSIONS (k) MEASURES (id)")
    with pytest.raises(SqlError, match="Conversion"):
        lake.run("SELECT sum(id::DECIMAL(10, 9)) FROM t")


def test_try_does_not_catch_the_errors_of_its_subquery(lake):
    lake.run("CREATE TABLE t AS SELECT 'x' || i AS s FROM range(100) r(i)")
    lake.run("ALTER TABLE t CREATE RAW REFLECTION r USING DISPLAY (s)")
    with pytest.raises(SqlError, match="Conversion"):
        lake.run("SELECT try(x) FROM (SELECT s::INTEGER AS x FROM t)")


def test_huge_dimension_is_not_multiplied_by_its_count(pair):
    pair.create("t", "SELECT (1 - 2 * (i % 2)) * 9000000000000000000000000000000000000 AS v FROM range(3000) r(i)")
    pair.lake.run("ALTER TABLE t CREATE AGGREGATE REFLECTION r USING DIMENSIONS (v)")
    pair.check("SELECT sum(v) FROM t", uses=[])


def test_long_values_make_short_blocks(lake):
    lake.run("SET memory_limit = '300MB'")
    lake.run("CREATE TABLE t AS SELECT i, repeat(md5(i::VARCHAR), 300) AS s FROM range(40000) r(i)")
    answer = lake.run("SELECT length(s) FROM t WHERE i = 5")
    assert answer.value == "9600"
    assert answer.job["rows_scanned"] < 5000


def test_memory_limit_can_be_lowered_under_a_warm_cache(lake):
    lake.run("CREATE TABLE t AS SELECT repeat(md5(i::VARCHAR), 3) AS s FROM range(600000) r(i)")
    longest = lake.run("SELECT max(s) FROM t").value
    lake.run("SET memory_limit = '50MB'")
    assert lake.run("SELECT max(s) FROM t").value == longest


def test_no_break_spaces_separate_words_but_stay_in_names(lake):
    lake.run('CREATE TABLE t AS SELECT 1 AS "a\u00a0b"')
    lake.run('ALTER TABLE t CREATE RAW REFLECTION r\u00a0USING\u00a0DISPLAY ("a\u00a0b")')
    assert lake.run("FROM t").reflections == ["r"]


def test_table_refresh_does_not_vouch_for_a_trusted_reflection(lake):
    lake.run("CREATE TABLE t AS FROM range(100) r(i)", "CREATE VIEW v AS SELECT count(*) AS n FROM t")
    lake.run("CREATE TABLE kept AS FROM v", "ALTER VIEW v CREATE EXTERNAL REFLECTION x USING kept TRUSTED")
    lake.run("INSERT INTO t VALUES (1)", "ALTER TABLE t REFRESH REFLECTIONS")
    assert lake.run("FROM v").value == "101"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(s.a), count(s.deep.x) FROM t",
        "SELECT s.b, count(*), max(s.deep.y[1]) FROM t WHERE s.a % 3 = 0 GROUP BY 1",
        "SELECT count(s), count(s.deep), max(s.small) FROM t WHERE s.b = 'b1' OR s IS NULL",
        "SELECT s.deep, s.small FROM t WHERE s.a BETWEEN 65530 AND 65550",
    ],
)
def test_some_fields_of_a_struct_and_then_all(pair, query):
    deep = "if(i % 5 = 0, NULL, {x: i / 2, y: [i, NULL]})"
    value = f"if(i % 7 = 0, NULL, {{a: i, b: 'b' || i % 4, deep: {deep}, small: (i % 9)::TINYINT}})"
    pair.create("t", f"SELECT i, {value} AS s FROM range(70000) r(i)")
    for sql in (query, "SELECT sum(hash(s::VARCHAR)) FROM t", query):
        pair.check(sql)


@pytest.mark.parametrize("zone", ["UTC", "America/Sao_Paulo", "Australia/Lord_Howe"])
def test_truncated_times_compare_as_they_do_unoptimized(pair, zone):
    """Clocks changed at midnight in the first zone on these days, and by half an hour in the second."""
    days = ["2018-02-17", "2018-11-03", "2018-10-06", "2018-03-31"]
    times = f"SELECT day::TIMESTAMP + to_minutes(30 * n) AS ts FROM unnest({days}) d(day), range(150) r(n)"
    pair.run(f"SET TimeZone = '{zone}'")
    pair.create("t", f"SELECT ts, ts::DATE AS d, timezone('UTC', ts) AS z FROM ({times} UNION ALL SELECT NULL)")
    pair.oracle.run("PRAGMA disable_optimizer")
    constants = [
        "2018-11-04",
        "2018-11-04 01:00",
        "2018-02-17",
        "2018-02-17 23:00",
        "2018-10-07 01:00",
        "2018-04-01 01:00",
    ]
    for column, part, constant in product(["ts", "d", "z"], ["hour", "day", "week", "month"], constants):
        tests = [
            f"date_trunc('{part}', {column}) {operator} '{constant}'" for operator in ("=", "<>", "<", "<=", ">", ">=")
        ]
        pair.check(f"SELECT ts, {', '.join(f'{test} AS c{n}' for n, test in enumerate(tests))} FROM t")


@pytest.mark.parametrize(
    ("predicate", "count"),
    [
        ("{} >= 0", 1),
        ("0 <= {}", 1),
        ("{} <> 0", 1),
        ("{} IN (0, -1)", 2),
        ("{} NOT IN (0, 5)", 1),
        ("{} BETWEEN -1 AND 9", 2),
    ],
)
def test_narrowing_try_cast_keeps_its_nulls(lake, predicate, count):
    lake.run("CREATE TABLE t AS SELECT unnest([0, 1099511627776, -1]) AS x")
    assert lake.run(f"SELECT count(*) FROM t WHERE {predicate.format('TRY_CAST(x AS INTEGER)')}").value == str(count)


@pytest.mark.parametrize(
    ("predicate", "count"),
    [
        ("date_trunc('month', d) = TIMESTAMP 'infinity'", 1),
        ("date_trunc('month', d) <> TIMESTAMP 'infinity'", 2),
        ("date_trunc('month', d) <= TIMESTAMP '-infinity'", 1),
        ("x + 1 = 9223372036854775808::UBIGINT", 1),
    ],
)
def test_comparison_with_an_extreme_constant(lake, predicate, count):
    rows = "(DATE 'infinity', 1::UBIGINT), (DATE '2024-02-29', 5), (DATE '-infinity', 9223372036854775807::UBIGINT)"
    lake.run(f"CREATE TABLE t AS FROM (VALUES {rows}) v(d, x)")
    assert lake.run(f"SELECT count(*) FROM t WHERE {predicate}").value == str(count)


def test_grand_total_of_no_rows_is_no_row(pair):
    pair.run("CREATE TABLE t AS SELECT range AS x FROM range(100)", "CREATE VIEW v AS FROM t WHERE x % 1000 = 999")
    pair.lake.run("ALTER VIEW v CREATE AGGREGATE REFLECTION r USING DIMENSIONS () MEASURES (x (SUM))")
    for aggregate in ("sum(1)", "avg(2)", "max('a')", "bool_or(true)", "count(DISTINCT 1)", "sum(x + 1)"):
        pair.check(choosing("r", f"SELECT {aggregate} FROM v"))
    pair.check(choosing("r", "SELECT sum(x), count(*), count(1) FROM v"), uses=["r"])


def test_updates_of_different_fields_differ(pair):
    pair.create("t", "SELECT {'a': i, 'b': i + 10} AS s, 100 + i AS x FROM range(2) r(i)")
    pair.lake.run("CREATE VIEW v AS SELECT struct_update(s, a := x) AS u FROM t")
    pair.lake.run("ALTER VIEW v CREATE RAW REFLECTION r USING DISPLAY (u)")
    pair.check(choosing("r", "SELECT struct_update(s, a := x) FROM t"), uses=["r"])
    pair.check(choosing("r", "SELECT struct_update(s, b := x) FROM t"), uses=[])


@pytest.mark.parametrize("calendar", ["japanese", "buddhist"])
def test_days_of_another_calendar_are_not_rolled_up(pair, calendar):
    pair.run(f"SET Calendar = '{calendar}'")
    pair.create("t", "SELECT to_timestamp(1500000000 + i * 3600) AS ts, i AS x FROM range(100) r(i)")
    pair.lake.run("ALTER TABLE t CREATE AGGREGATE REFLECTION r USING DIMENSIONS (ts BY DAY) MEASURES (x (SUM))")
    pair.check(choosing("r", "SELECT year(ts), dayofweek(ts), count(*) FROM t GROUP BY ALL"))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id, lag(id) OVER (ORDER BY 1) FROM t WHERE id > 3 QUALIFY id = 50",
        "SELECT first(id ORDER BY NULL::INTEGER) FROM t WHERE id > 3",
        "SELECT i, (SELECT id FROM t WHERE t.k = o.i AND x > 3) FROM range(2) o(i)",
    ],
)
def test_sorted_copy_does_not_change_which_row_is_picked(pair, query):
    pair.run("SET scalar_subquery_error_on_multiple_rows = false")
    pair.create("t", "SELECT i * 7919 % 101 AS x, i AS id, i % 2 AS k FROM range(100) r(i)")
    pair.lake.run("ALTER TABLE t CREATE RAW REFLECTION r USING DISPLAY (x, id, k) LOCALSORT BY (x)")
    pair.check(choosing("r", query), uses=[])


def test_view_cannot_keep_integer_division(lake):
    lake.run("SET integer_division = true", "CREATE VIEW plain AS SELECT 7 AS x")
    lake.refuses("CREATE VIEW halves AS SELECT 7 / 2 AS x", "integer_division")


def test_faulty_optimizers_stay_off(lake):
    for change in ("SET disabled_optimizers = 'join_order'", "RESET disabled_optimizers"):
        assert "common_subplan" in lake.run(change, "SELECT current_setting('disabled_optimizers')").value
