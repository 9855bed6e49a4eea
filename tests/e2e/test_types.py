"""Every DuckDB type keeps its values and its name, or is refused by name."""

import duckdb
import pytest
from client import Lake

# The extremes of the 128-bit integers have 39 digits, one more than an Iceberg decimal holds.
REFUSED = {"union": "UNION", "hugeint": "HUGEINT", "uhugeint": "HUGEINT", "variant": "VARIANT", "geometry": "GEOMETRY"}
ALL_TYPES = duckdb.sql("FROM test_all_types()").columns
KEPT = {name: f'SELECT "{name}" AS c FROM test_all_types()' for name in ALL_TYPES if name not in REFUSED}


def values(type_name, *texts):
    return f"SELECT unnest([{', '.join(repr(text) + '::' + type_name for text in texts)}, NULL]) AS c"


KEPT |= {
    "hugeint_38_digits": values("HUGEINT", "9" * 38, "-" + "9" * 38, "0"),
    "uhugeint_38_digits": values("UHUGEINT", "9" * 38, "0"),
    "json": values("JSON", '{"a": [1,  null]}', "null"),
    "special_doubles": values("DOUBLE", "nan", "inf", "-inf", "-0.0", "5e-324"),
    "special_floats": values("FLOAT", "nan", "inf", "-inf", "-0.0"),
    "infinite_dates": values("DATE", "infinity", "-infinity"),
    "infinite_timestamps": values("TIMESTAMP", "infinity", "-infinity"),
    "infinite_seconds": values("TIMESTAMP_S", "infinity", "-infinity"),
    "infinite_nanoseconds": values("TIMESTAMP_NS", "infinity", "-infinity"),
    "intervals": values("INTERVAL", "1 month", "30 days", "-1 microsecond", "1 year -2 days 100 hours"),
    "offsets": values("TIMETZ", "12:00:00+05:30", "06:30:00+00"),
    "long_text": "SELECT repeat('é', i * 5000) AS c FROM range(3) r(i)",
    "nested_encoded_types": "SELECT {'i': [INTERVAL 3 DAY, NULL], 'm': MAP {200::UTINYINT: 1::HUGEINT}} AS c",
    "nested_emptiness": "SELECT unnest([[], NULL, [NULL], [{'a': NULL}], [{'a': 1}]]) AS c",
}


@pytest.mark.parametrize("name", KEPT)
def test_values_and_type_survive_a_table_and_a_reflection(shared_pair, name):
    table = f"t_{name}"
    shared_pair.create(table, KEPT[name])
    shared_pair.lake.restart()
    shared_pair.check(f"FROM {table}", ordered=True)
    # The file's bounds must admit every value in it.
    shared_pair.check(f"FROM {table} WHERE c = (SELECT max(c) FROM {table}) OR c IS NULL")
    shared_pair.check(f"SELECT count(*) FROM {table} a JOIN {table} b USING (c)")
    shared_pair.lake.run(f"ALTER TABLE {table} CREATE RAW REFLECTION r USING DISPLAY (*)")
    shared_pair.check(f"FROM {table}", uses=["r"])


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        *((f'SELECT "{name}" FROM test_all_types()', REFUSED[name]) for name in ALL_TYPES if name in REFUSED),
        ("SELECT 1::VARIANT AS c", "VARIANT"),
        ("SELECT 'POINT (1 2)'::GEOMETRY AS c", "GEOMETRY"),
        ("SELECT [{'a': union_value(n := 1)}] AS c", "UNION"),
        (f"SELECT ['1{'0' * 38}'::HUGEINT] AS c", "HUGEINT"),
    ],
)
def test_what_cannot_be_stored_is_refused_by_name(shared_pair, query, cause):
    shared_pair.oracle.answer(query)  # The query itself is sound.
    shared_pair.lake.refuses(f"CREATE TABLE refused AS {query}", cause)
    with Lake(shared_pair.lake.folder) as other:
        other.refuses("FROM refused", "refused")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("tinyint", "(i % 100)::TINYINT"),
        ("ubigint", "18446744073709551615::UBIGINT - i::UBIGINT"),
        ("bigint", "9223372036854775807 - i * i"),
        ("hugeint", "i::HUGEINT << 100"),
        ("decimal", "(i * 7 / 9)::DECIMAL(38, 10)"),
        ("float", "(i / 4)::FLOAT"),
    ],
)
def test_measures_keep_duckdbs_result_types_and_digits(shared_pair, name, value):
    table = f"m_{name}"
    shared_pair.create(table, f"SELECT i % 3 AS a, i % 7 AS b, {value} AS c FROM range(5000) r(i)")
    measures = "MEASURES (c (SUM, COUNT, MIN, MAX))"
    shared_pair.lake.run(f"ALTER TABLE {table} CREATE AGGREGATE REFLECTION r USING DIMENSIONS (a, b) {measures}")
    shared_pair.check(f"SELECT a, sum(c), count(c), min(c), max(c) FROM {table} GROUP BY a", uses=["r"])
    shared_pair.check(f"SELECT a, avg(c) FROM {table} GROUP BY a")


@pytest.mark.parametrize("kind", ["FLOAT", "DOUBLE"])
def test_floats_compare_as_in_duckdb(pair, kind):
    specials = "['nan', '-nan', 'inf', '-inf', '0.0', '-0.0', '1.5', '-1.5', NULL]"
    pair.create("f", f"SELECT a::{kind} AS a, b::{kind} AS b FROM unnest({specials}) x(a), unnest({specials}) y(b)")
    for operator in ("=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"):
        pair.check(f"SELECT a, b, a {operator} b, a {operator} 1.5 FROM f")
        pair.check(f"FROM f WHERE a {operator} b")
        pair.check(f"SELECT count(*) FILTER (a {operator} b), count(DISTINCT a {operator} -b) FROM f")
