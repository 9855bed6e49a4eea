"""Another engine, PyIceberg, reads what we write: rows, types, partitions and bounds."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow.parquet
import pytest
from pyiceberg.table import StaticTable

EVENTS = """
SELECT i::INTEGER AS id, nullif(i - 60, 7) AS n, ['ant', 'anvil', 'bée', 'a/b=c', '', NULL][i % 6 + 1] AS s,
       DATE '1968-11-20' + (i % 12 * 70)::INTEGER AS d, TIMESTAMP '1969-12-31 20:30:00' + to_hours(i % 8) AS ts,
       ts::TIMESTAMPTZ AS tz, ((i % 9 - 4) * 1.25)::DECIMAL(9, 2) AS x, i % 2 = 0 AS flag, encode(s) AS bytes
FROM range(120) r(i)
"""


def open_table(lake, name):
    where = f"schema_name = 'main' AND table_name = '{name}'"
    return StaticTable.from_metadata(lake.run(f"SELECT metadata_file FROM sys.tables WHERE {where}").value)


def ids(scan):
    return sorted(scan.to_arrow()["id"].to_pylist())


def oracle_ids(pair, table, predicate="true"):
    return sorted(int(value) for (value,) in pair.oracle.answer(f"SELECT id FROM {table} WHERE {predicate}").rows)


PARTITIONINGS = [
    ("s", "identity", "s = 'a/b=c'"),
    ("identity(flag)", "identity", "flag = true"),
    ("x", "identity", "x = -2.50"),
    ("d", "identity", "d = '1969-01-29'"),
    ("year(d)", "year", "d >= '1970-01-01'"),
    ("month(d)", "month", "d < '1969-03-01'"),
    ("day(d)", "day", "d = '1969-01-29'"),
    ("year(ts)", "year", "ts < '1970-01-01T00:00:00'"),
    ("month(tz)", "month", "tz >= '1970-01-01T00:00:00+00:00'"),
    ("day(ts)", "day", "ts >= '1970-01-01T00:00:00'"),
    ("hour(ts)", "hour", "ts < '1969-12-31T22:00:00'"),
    ("bucket(4, id)", "bucket[4]", "id = 17"),
    ("bucket(4, n)", "bucket[4]", "n = -5"),
    ("bucket(5, s)", "bucket[5]", "s = 'bée'"),
    ("bucket(5, d)", "bucket[5]", "d = '1969-01-29'"),
    ("bucket(5, ts)", "bucket[5]", "ts = '1969-12-31T21:30:00'"),
    ("bucket(5, x)", "bucket[5]", "x = -2.50"),
    ("truncate(25, n)", "truncate[25]", "n < -26"),
    ("truncate(2, s)", "truncate[2]", "s = 'anvil'"),
    ("truncate(200, x)", "truncate[200]", "x <= -2.50"),
    ("truncate(1, bytes)", "truncate[1]", "bytes IS NULL"),
]


@pytest.mark.parametrize(("term", "transform", "predicate"), PARTITIONINGS, ids=[case[0] for case in PARTITIONINGS])
def test_partitions_are_what_pyiceberg_computes_and_both_engines_prune(pair, term, transform, predicate):
    pair.create("t", EVENTS, f"PARTITION BY ({term})")
    table = open_table(pair.lake, "t")
    (field,) = table.spec().fields
    assert str(field.transform) == transform
    assert ids(table.scan()) == oracle_ids(pair, "t")

    source = table.schema().find_field(field.source_id)
    partition_of = field.transform.transform(source.field_type)
    files = [task.file for task in table.scan().plan_files()]
    for file in files:
        with table.io.new_input(file.file_path).open() as stream:
            column = pyarrow.parquet.read_table(stream)[source.name]
        if pyarrow.types.is_temporal(column.type):  # Partition values are counts from the epoch.
            column = column.cast(f"int{column.type.bit_width}")
        assert {partition_of(value) for value in column.to_pylist()} == {file.partition[0]}

    scan = table.scan(row_filter=predicate)
    assert ids(scan) == oracle_ids(pair, "t", predicate)
    assert 0 < len(list(scan.plan_files())) < len(files)
    job = pair.check(f"FROM t WHERE {predicate}").job
    assert 0 < job["rows_scanned"] < job["rows_total"]


def test_each_insert_is_a_snapshot_whose_bounds_prune(pair):
    pair.run("CREATE TABLE t (id INTEGER NOT NULL, s VARCHAR, x DOUBLE)")
    assert ids(open_table(pair.lake, "t").scan()) == []
    for n, x in enumerate(["NULL", "'nan'", "2.5"]):
        pair.run(f"INSERT INTO t SELECT i, repeat(chr({97 + n}), 40), {x} FROM range({n * 10}, {n * 10 + 10}) r(i)")
    table = open_table(pair.lake, "t")
    assert table.format_version == 2
    assert [field.required for field in table.schema().fields] == [True, False, False]
    history = [entry.snapshot_id for entry in table.history()][-3:]
    assert [len(ids(table.scan(snapshot_id=snapshot))) for snapshot in history] == [10, 20, 30]
    for predicate in ("id >= 25", f"s = '{'b' * 40}'", "x IS NULL", "x = 2.5"):
        scan = table.scan(row_filter=predicate)
        assert ids(scan) == oracle_ids(pair, "t", predicate)
        assert len(list(scan.plan_files())) == 1, predicate


def test_localsort_is_a_sort_order_that_the_files_follow(pair):
    pair.create("t", EVENTS, "PARTITION BY (flag) LOCALSORT BY (x, id)")
    table = open_table(pair.lake, "t")
    assert [table.schema().find_column_name(field.source_id) for field in table.sort_order().fields] == ["x", "id"]
    rows = [(row["x"], row["id"]) for row in table.scan(row_filter="flag = true").to_arrow().to_pylist()]
    assert rows and rows == sorted(rows)


KEY = UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7")
TYPES = [
    ("true", "boolean", True),
    ("-7", "int", -7),
    ("-7::TINYINT", "int", -7),
    ("1::BIGINT << 40", "long", 2**40),
    ("4294967295::UINTEGER", "long", 2**32 - 1),
    ("1.5::FLOAT", "float", 1.5),
    ("0.1::DOUBLE", "double", 0.1),
    ("-1.5::DECIMAL(4, 1)", "decimal(4, 1)", Decimal("-1.5")),
    ("-1.5::DECIMAL(18, 6)", "decimal(18, 6)", Decimal("-1.5")),
    ("-1.5::DECIMAL(38, 10)", "decimal(38, 10)", Decimal("-1.5")),
    ("DATE '1969-12-31'", "date", date(1969, 12, 31)),
    ("TIME '01:02:03.000004'", "time", time(1, 2, 3, 4)),
    ("TIMESTAMP '2024-02-29 01:02:03.000004'", "timestamp", datetime(2024, 2, 29, 1, 2, 3, 4)),
    ("TIMESTAMPTZ '2024-02-29 03:00:00+02'", "timestamptz", datetime(2024, 2, 29, 1, tzinfo=UTC)),
    ("'größe'", "string", "größe"),
    (f"'{KEY}'::UUID", "uuid", KEY),
    ("'\\x00\\xFF'::BLOB", "binary", b"\x00\xff"),
    ("[1, NULL]", "list<int>", [1, None]),
    ("MAP {'k': [2]}", "map<string, list<int>>", [("k", [2])]),
    ("{'a': 1, 'b': [{'c': 'x'}]}", "struct<", {"a": 1, "b": [{"c": "x"}]}),
]


@pytest.mark.parametrize(("expression", "type_name", "value"), TYPES, ids=[case[0] for case in TYPES])
def test_types_arrive_as_icebergs_own(shared_pair, expression, type_name, value):
    shared_pair.lake.run(f"CREATE OR REPLACE TABLE typed AS SELECT unnest([{expression}, NULL]) AS c")
    table = open_table(shared_pair.lake, "typed")
    assert str(table.schema().find_type("c")).startswith(type_name)
    assert table.scan().to_arrow()["c"].to_pylist() == [value, None]


def test_files_suit_readers_that_know_no_annotated_ints_and_no_initial_defaults(lake):
    """Spark is one."""
    lake.run("CREATE TABLE t AS SELECT 1 AS a", "ALTER TABLE t ADD b INTEGER DEFAULT 7", "OPTIMIZE TABLE t")
    file = lake.run("SELECT file_path FROM table_files('t')").value
    assert lake.run(f"FROM '{file}'").rows == [("1", "7")]
    assert lake.run(f"SELECT count(converted_type) FROM parquet_schema('{file}')").value == "0"


def test_truncated_decimal_that_outgrows_its_bytes_is_refused(lake):
    lake.run("CREATE TABLE t (d DECIMAL(2, 0)) PARTITION BY (truncate(1000, d))")
    lake.refuses("INSERT INTO t VALUES (-5)", "cannot name a partition")
