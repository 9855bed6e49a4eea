"""Iceberg tables that Java and PyIceberg wrote, read through a real REST catalog or by their paths."""

import os
import random
import shutil
from pathlib import Path

import pyarrow.parquet
import pytest
from checks import CUBE, RAW, SALES, assert_hidden, expect, failure, ids, is_compensated, refresh, sales, totals, within
from client import Lake
from jvm import arrow
from proxy import Proxy
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record
from refreshing import VACUUM

T = "ice.db.t"
VERSIONS = pytest.mark.parametrize("version", ["1", "2"])


@pytest.fixture
def rest(jvm, tmp_path):
    return jvm.rest(f"file://{tmp_path}/warehouse")


@pytest.fixture
def lake(pair, rest):
    pair.lake.run(f"CREATE SOURCE ice TYPE iceberg (url = '{rest.url}')")
    return pair.lake


@pytest.fixture
def python(rest):
    catalog = RestCatalog("python", uri=rest.url)
    catalog.create_namespace_if_not_exists("db")
    return catalog


@pytest.fixture
def table(rest):
    """With the ids 0 to 19, in two files."""
    table = rest.create("db.t", SALES)
    table.append(sales(0, 10))
    table.append(sales(10, 20))
    return table


@pytest.fixture
def proxy(rest):
    with Proxy(rest.url) as proxy:
        yield proxy


@pytest.fixture
def agrees(pair, lake):
    """Asserts that we read the rows that the table's writer reads, in all and under each filter."""

    def check(table, *filters):
        if hasattr(table, "scan"):
            pair.oracle.connection.register("scanned", table.scan().to_arrow())
        expect(pair, T, "FROM scanned" if hasattr(table, "scan") else table.exported())
        pair.check(f"SELECT count(*) FROM {T}")
        for predicate in ("true", *filters):
            assert pair.check(f"FROM {T} WHERE {predicate}").rows, predicate

    return check


def folder_of(rest):
    return Path(rest.warehouse.removeprefix("file://"), "db/t")


def all_but(stop, *deleted):
    return [each for each in range(stop) if each not in deleted]


# Types and versions

TYPES = {
    "flag": ("boolean", "i % 2 = 0"),
    "id": ("int", "i::INTEGER"),
    "big": ("long", "i * 1_000_000_000_000"),
    "f": ("float", "(i / 4)::FLOAT"),
    "d": ("double", "i / 8"),
    "small": ("decimal(9, 2)", "(i * 1.25)::DECIMAL(9, 2)"),
    "wide": ("decimal(38, 10)", "(i * 12345678901234567890.5)::DECIMAL(38, 10)"),
    "day": ("date", "DATE '1970-01-01' + i::INTEGER"),
    "clock": ("time", "TIME '12:00:00.000001' + to_minutes(i)"),
    "ts": ("timestamp", "TIMESTAMP '1970-01-01 00:00:00.000001' + to_hours(i)"),
    "tz": ("timestamptz", "TIMESTAMPTZ '2024-03-31 00:00:00+02' + to_hours(i)"),
    "s": ("string", "'a text of more than sixteen letters, é ' || i"),
    "bytes": ("binary", "encode('é' || i)"),
    "list": (["long"], "[i, NULL]"),
    "map": (("string", "long"), "MAP {'k': i}"),
    "nested": ({"a": "long", "b": ["string"]}, "{'a': i, 'b': ['x' || i]}"),
}
FILTERS = ["flag", "id < 0", "big >= 3e12", "f = -0.5", "d > 0", "small <= -2.50", "wide < 0", "day < '1970-01-01'"]
FILTERS += ["clock > '12:00:01'", "ts < '1970-01-01'", "tz >= '2024-03-30 23:00:00+00'", "s LIKE 'a text of more%3'"]
FILTERS += ["s = 'a text of more than sixteen letters, é 2'", "bytes = encode('é2')", "nested.a = 2", "id IS NULL"]


def typed(start, stop):
    """A row for each number, of NULLs for zero."""
    columns = ", ".join(f'if(i <> 0, {value}, NULL) AS "{name}"' for name, (_, value) in TYPES.items())
    return f"SELECT {columns} FROM range({start}, {stop}) r(i)"


@VERSIONS
def test_every_type_that_java_writes_is_read(pair, rest, agrees, version):
    table = rest.create("db.t", {name: shape for name, (shape, _) in TYPES.items()}, {"format-version": version})
    table.append(typed(-4, 1))
    table.append(typed(1, 5))
    agrees(table, *FILTERS)
    expect(pair, T, typed(-4, 5))
    pair.check(f"FROM {T}")


@VERSIONS
def test_every_type_that_pyiceberg_writes_is_read(python, agrees, version):
    table = python.create_table("db.t", arrow(typed(0, 0)).schema, properties={"format-version": version})
    table.append(arrow(typed(-4, 1)))
    table.append(arrow(typed(1, 5)))
    table.delete("id = 4")
    agrees(table, *FILTERS)


def test_uuid_and_fixed_are_read_and_filtered(lake, rest):
    table = rest.create("db.t", {"id": "int", "u": "uuid", "x": "fixed[2]"})
    low, high = "00000000-0000-4000-8000-000000000001", "f0000000-0000-4000-8000-000000000002"
    table.append(f"FROM (VALUES (1, '{low}', 'ab'::BLOB), (2, '{high}', 'yz'::BLOB)) v(id, u, x)")
    assert lake.run(f"FROM {T} ORDER BY u").rows == [("1", low, "ab"), ("2", high, "yz")]
    assert ids(lake, f"{T} WHERE u = '{low}'") == ids(lake, f"{T} WHERE x < 'b'::BLOB") == [1]
    assert ids(lake, f"{T} WHERE u > '{low}'") == [2]


@pytest.mark.parametrize("codec", ["uncompressed", "snappy", "gzip"])
def test_parquet_of_any_codec_and_many_row_groups_is_read(rest, agrees, codec):
    properties = {"write.parquet.compression-codec": codec, "write.parquet.row-group-size-bytes": "2000"}
    table = rest.create("db.t", SALES, properties)
    table.append(sales(0, 5000))
    table.delete_positions(range(0, 5000, 7))
    agrees(table, "id BETWEEN 2040 AND 2060", "id > 4990")


def test_table_without_a_snapshot_is_empty_until_the_next_append(lake, rest):
    table = rest.create("db.t", SALES)
    answer = lake.run(f"FROM {T}")
    assert (answer.columns, answer.rows) == ([("id", "INTEGER"), ("region", "VARCHAR"), ("amount", "BIGINT")], [])
    table.append(sales(0, 3))
    assert ids(lake, T) == [0, 1, 2]


def test_table_that_is_upgraded_from_version_1_takes_deletes(lake, rest, python):
    table = rest.create("db.t", SALES, {"format-version": "1"})
    table.append(sales(0, 6))
    python.load_table("db.t").transaction().upgrade_table_version(2).commit_transaction()
    table.delete_equal(["id"], "SELECT 1 AS id")
    table.delete_positions([4])
    assert ids(lake, T) == all_but(6, 1, 4)


@pytest.mark.parametrize("metrics", ["none", "counts", "full"])
def test_nan_is_found_although_bounds_leave_it_out(lake, rest, metrics):
    table = rest.create("db.t", {"id": "int", "x": "double"}, {"write.metadata.metrics.default": metrics})
    for rows in ("(1, 1.0), (2, 'nan'::DOUBLE)", "(3, 'nan'::DOUBLE)", "(4, '-0.0'::DOUBLE), (5, NULL)"):
        table.append(f"FROM (VALUES {rows}) v(id, x)")
    assert ids(lake, f"{T} WHERE x > 100") == ids(lake, f"{T} WHERE x = 'nan'") == [2, 3]
    assert ids(lake, f"{T} WHERE x <> 1") == [2, 3, 4]
    assert ids(lake, f"{T} WHERE x = 0") == [4]
    assert lake.run(f"SELECT max(x), count(x) FROM {T}").rows == [("nan", "4")]


def test_extremes_are_values_and_not_truncated_bounds(pair, rest, agrees):
    table = rest.create("db.t", {"id": "int", "s": "string", "bytes": "binary"})
    table.append("SELECT i::INTEGER AS id, repeat('é', 20) || i AS s, encode(s) AS bytes FROM range(3) r(i)")
    agrees(table, "s > repeat('é', 20) || '1'", "s >= repeat('é', 17)", "length(s) = 21")
    pair.check(f"SELECT min(s), max(s), min(bytes), max(bytes), max(length(s)) FROM {T}")
    pair.check(f"SELECT s, count(*) FROM {T} GROUP BY s ORDER BY s DESC LIMIT 1")


def test_nan_is_found_in_files_of_pyiceberg_which_counts_none(lake, python):
    rows = arrow("FROM (VALUES (1, 1.0), (2, 'nan'::DOUBLE), (3, 2.0)) v(id, x)")
    python.create_table("db.t", rows.schema).append(rows)
    assert ids(lake, f"{T} WHERE x > 100") == ids(lake, f"{T} WHERE x = 'nan'") == [2]
    assert lake.run(f"SELECT max(x) FROM {T}").value == "nan"


# Evolution


def test_columns_follow_their_ids_through_renames_and_drops(lake, table, agrees):
    table.alter("rename", "amount", "price")
    table.alter("drop", "region")
    table.alter("add", "region", "string")
    table.alter("add", "amount", "long")
    table.alter("move_first", "price")
    table.append("SELECT 20 AS id, 'new' AS region, 5 AS price, 6 AS amount")
    agrees(table, "region IS NULL", "amount = 6", "price = 19")
    assert lake.run(f"FROM {T} WHERE id >= 19 ORDER BY id").rows == [("19", "19", None, None), ("5", "20", "new", "6")]


def test_promoted_types_are_read_and_pruned_by_their_old_bounds(rest, agrees):
    table = rest.create("db.t", {"n": "int", "x": "float", "m": "decimal(5, 2)"})
    table.append("SELECT -7 AS n, 0.1::FLOAT AS x, -1.50 AS m")
    for column, wider in [("n", "long"), ("x", "double"), ("m", "decimal(20, 2)")]:
        table.alter("promote", column, wider)
    table.append("SELECT 5000000000 AS n, 0.1::DOUBLE AS x, 123456789012345678.25 AS m")
    agrees(table, "n = -7", "n > 3000000000", "x = 0.1", "x > 0.1", "m = -1.50", "m > 1000")


PERSON = {"name": "string", "age": "int", "city": "string"}
NESTINGS = {
    "struct": (PERSON, "p", "{}"),
    "struct in struct": ({"of": PERSON}, "p.of", "{{'of': {}}}"),
    "list": ([PERSON], "p", "[{}, NULL]"),
    "map": (("string", PERSON), "p", "MAP {{'k': {}}}"),
}


@pytest.mark.parametrize("nesting", NESTINGS)
def test_nested_fields_are_renamed_dropped_added_and_promoted(pair, rest, agrees, nesting):
    shape, path, wrapped = NESTINGS[nesting]
    table = rest.create("db.t", {"id": "int", "p": shape})
    table.append(f"SELECT 1 AS id, {wrapped.format("{'name': 'ann', 'age': 30, 'city': 'oslo'}")} AS p")
    table.append("SELECT 2 AS id")
    table.alter("rename", f"{path}.name", "first")
    table.alter("drop", f"{path}.city")
    table.alter("add", f"{path}.city", "string")
    table.alter("add", f"{path}.name", "string")
    table.alter("promote", f"{path}.age", "long")
    table.alter("move_first", f"{path}.age")
    table.append(f"SELECT 3 AS id, {wrapped.format("{'first': 'bo', 'age': 5000000000, 'name': 'lee'}")} AS p")
    agrees(table, "p IS NULL", "p::VARCHAR LIKE '%''first'': ann, ''city'': NULL%'")
    if "struct" in nesting:
        pair.check(f"SELECT id, {path}.name, {path}.city FROM {T} WHERE {path}.first = 'ann' OR {path}.name = 'lee'")
        pair.check(f"SELECT {path}.age FROM {T} WHERE {path}.name IS NULL")


def test_struct_whose_fields_were_all_replaced_stays_apart_from_null(lake, rest):
    table = rest.create("db.t", {"id": "int", "p": {"old": "int"}})
    table.append("FROM (VALUES (1, {'old': 7}), (2, NULL)) v(id, p)")
    table.alter("add", "p.new", "int")
    table.alter("drop", "p.old")
    assert lake.run(f"SELECT p FROM {T} ORDER BY id").rows == [("{'new': NULL}",), (None,)]


@VERSIONS
def test_each_file_is_pruned_by_the_partitioning_that_it_was_written_with(lake, rest, agrees, version):
    table = rest.create("db.t", SALES | {"ts": "timestamp"}, {"format-version": version})
    specs = [[], ["identity region"], ["bucket[2] id", "day ts"], ["truncate[10] amount", "month ts"], []]
    for n, terms in enumerate(specs):
        table.repartition(*terms)
        table.append(f"SELECT *, TIMESTAMP '1969-12-31' + to_days(id % 2) AS ts FROM ({sales(n * 12, n * 12 + 12)})")
    agrees(table, "region = 'r1'", "id = 29", "ts < '1970-01-01'", "amount BETWEEN 38 AND 41")
    assert lake.run(f"FROM {T} WHERE region = 'r1'").job["rows_scanned"] < 60


@pytest.mark.parametrize("transform", ["identity", "bucket[3]"])
def test_partitions_by_each_type_hide_no_row(lake, rest, transform):
    unfit = {"list", "map", "nested"} | ({"flag", "f", "d"} if transform != "identity" else set())
    columns = {name: shape for name, (shape, _) in TYPES.items() if name not in unfit}
    table = rest.create("db.t", columns)
    table.repartition(*(f"{transform} {name}" for name in columns))
    table.append(typed(-2, 3))
    for record in lake.run(typed(-2, -1)).records:
        for name in columns:
            assert ids(lake, f"{T} WHERE {name} = '{record[name]}' AND id < 0") == [-2], name
    assert lake.run(f"SELECT count(*) FROM {T} WHERE s IS NULL").value == "1"


def test_partitions_of_a_promoted_column_still_prune_and_scope_deletes(lake, rest):
    table = rest.create("db.t", SALES)
    table.repartition("identity id")
    table.append(sales(0, 3))
    table.alter("promote", "id", "long")
    table.delete_equal(["id"], "SELECT 1 AS id")
    assert (ids(lake, T), ids(lake, f"{T} WHERE id = 2")) == ([0, 2], [2])


def test_table_is_read_after_its_partition_column_is_dropped(lake, rest):
    table = rest.create("db.t", SALES)
    table.repartition("identity region")
    table.append(sales(0, 6))
    table.repartition()
    table.alter("drop", "region")
    assert lake.run(f"FROM {T} WHERE id > 3 ORDER BY id").rows == [("4", "4"), ("5", "5")]


def test_files_without_ids_are_read_by_the_name_mapping(lake, python, agrees, tmp_path):
    rows = arrow("SELECT 1 AS id, 'a' AS s, {'x': 2, 'y': 3} AS p, [{'z': 4}] AS l, MAP {'k': {'v': 5}} AS m")
    table = python.create_table("db.t", rows.schema)
    pyarrow.parquet.write_table(rows, tmp_path / "all.parquet")
    pyarrow.parquet.write_table(arrow("SELECT 'b' AS s, 2 AS id"), tmp_path / "some.parquet")
    table.add_files([f"file://{tmp_path}/all.parquet", f"file://{tmp_path}/some.parquet"])
    table.update_schema().rename_column("s", "text").rename_column("p.x", "w").commit()
    agrees(table, "text = 'b'", "p.w = 2")
    assert lake.run(f"SELECT text, p.w, l[1].z, m['k'].v FROM {T} WHERE id = 1").rows == [("a", "2", "4", "5")]


def test_identity_partition_gives_the_column_that_its_files_lack(lake, python, tmp_path):
    table = python.create_table("db.t", arrow("SELECT 1 AS id, 'a' AS region, current_date AS day").schema)
    table.update_spec().add_identity("region").add_identity("day").commit()
    with table.transaction() as transaction:
        transaction.set_properties({"schema.name-mapping.default": table.schema().name_mapping.model_dump_json()})
        with transaction.update_snapshot().fast_append() as append:
            for n, partition in enumerate([("north", 1), (None, -1)]):
                path = tmp_path / f"{n}.parquet"
                pyarrow.parquet.write_table(arrow(f"SELECT {n} AS id"), path)
                file = {"content": DataFileContent.DATA, "file_path": str(path), "file_format": FileFormat.PARQUET}
                file |= {"partition": Record(*partition), "record_count": 1, "file_size_in_bytes": path.stat().st_size}
                append.append_data_file(DataFile.from_args(**file))
    assert lake.run(f"FROM {T} ORDER BY id").rows == [("0", "north", "1970-01-02"), ("1", None, "1969-12-31")]
    assert ids(lake, f"{T} WHERE region = 'north'") == ids(lake, f"{T} WHERE day > '1970-01-01'") == [0]
    assert ids(lake, f"{T} WHERE region IS NULL") == [1]


# Deletes


@pytest.mark.parametrize("per_file", [False, True])
def test_position_deletes_apply_to_their_own_files(lake, table, agrees, per_file):
    table.delete_positions([0, 9, 13], per_file)
    table.delete_positions([9, 19], per_file)
    assert ids(lake, T) == all_but(20, 0, 9, 13, 19)
    assert lake.run(f"SELECT min(id), max(id), count(*), count(id) FROM {T}").rows == [("1", "18", "16", "16")]
    agrees(table, "id >= 9", "region = 'r1'")


def test_equality_deletes_spare_the_rows_of_their_own_and_later_commits(lake, table, agrees):
    table.delete_equal(["id"], "FROM (VALUES (3), (15), (21)) v(id)")
    table.delete_equal(["id"], "SELECT 4 AS id, 'new' AS region, 400 AS amount", upsert=True)
    table.append(sales(20, 22))
    table.append(sales(3, 4))
    assert ids(lake, T) == all_but(22, 15)
    assert lake.run(f"SELECT sum(amount) FROM {T} WHERE amount IN (4, 400)").value == "400"
    agrees(table, "amount > 10")


def test_equality_deletes_match_all_their_columns_and_null_equals_null(lake, rest, agrees):
    table = rest.create("db.t", SALES)
    table.append("FROM (VALUES (0, 'a', 1), (1, 'a', 2), (2, NULL, 1), (3, NULL, 2), (4, '', 1)) v(id, region, amount)")
    table.delete_equal(["region", "amount"], "FROM (VALUES ('a', 2), (NULL, 1), ('A', 1)) v(region, amount)")
    assert ids(lake, T) == [0, 3, 4]
    agrees(table)


def test_equality_deletes_match_values_of_each_type(lake, rest):
    primitives = {name: shape for name, (shape, _) in TYPES.items() if isinstance(shape, str) and name != "flag"}
    table = rest.create("db.t", primitives)
    table.append(typed(1, len(primitives) + 2))
    for n, name in enumerate(primitives, 2):
        table.delete_equal([name], typed(n, n + 1))
    assert ids(lake, T) == [1]


def test_deletes_keep_to_their_partition_unless_they_have_none(lake, rest, agrees):
    table = rest.create("db.t", SALES)
    table.repartition("identity region")
    table.append(f"SELECT * REPLACE (id // 3 AS amount) FROM ({sales(0, 12)})")
    table.delete_equal(["amount"], "SELECT 'r1' AS region, 0 AS amount")
    table.delete_equal(["amount"], "SELECT 2 AS amount", everywhere=True)
    table.delete_positions([3, 11])
    assert ids(lake, T) == [0, 2, 4, 5, 9, 10]
    agrees(table, "region = 'r1'")


def test_equality_deletes_outlive_changes_to_their_column(lake, table):
    table.delete_equal(["id"], "SELECT 1 AS id")
    table.delete_equal(["region"], "SELECT 'r0' AS region")
    left = [each for each in range(20) if each % 3 and each != 1]
    table.alter("promote", "id", "long")
    table.alter("rename", "region", "area")
    assert ids(lake, T) == left
    table.alter("drop", "area")
    assert ids(lake, T) == left


def test_equality_delete_of_null_takes_rows_from_before_its_column(lake, table):
    table.alter("add", "note", "string")
    table.append("SELECT 20 AS id, 'kept' AS note")
    table.delete_equal(["note"], "SELECT NULL::VARCHAR AS note")
    assert ids(lake, T) == [20]


# Snapshots and paths


def test_snapshot_has_the_rows_and_columns_of_its_time(lake, rest):
    table = rest.create("db.t", SALES)
    first = table.append(sales(0, 3))
    table.alter("rename", "amount", "price")
    second = table.delete_positions([1])
    table.append(sales(3, 4))
    assert lake.run(f"SELECT sum(amount) FROM {T} AT SNAPSHOT '{first}'").value == "3"
    assert ids(lake, f"{T} AT SNAPSHOT '{second}'") == [0, 2]
    assert ids(lake, f"(SELECT id FROM {T} EXCEPT SELECT id FROM {T} AT (VERSION => {first}))") == [3]
    lake.refuses(f"FROM {T} AT SNAPSHOT '12345'", "12345")


def test_snapshot_of_another_iceberg_branch_is_not_current(lake, table, python):
    written = python.load_table("db.t")
    written.manage_snapshots().create_branch(written.current_snapshot().snapshot_id, "audit").commit()
    written.append(arrow(sales(20, 21)), branch="audit")
    assert ids(lake, T) == all_but(20)


def test_transaction_sees_a_table_as_at_its_first_look(lake, table):
    lake.run("BEGIN", f"FROM {T}")
    table.append(sales(20, 21))
    assert ids(lake, T) == all_but(20)
    lake.run("COMMIT")
    assert ids(lake, T) == all_but(21)


@pytest.mark.parametrize("codec", ["none", "gzip"])
def test_folder_follows_the_table_and_a_metadata_file_stays(lake, rest, python, codec):
    table = rest.create("db.t", SALES, {"write.metadata.compression-codec": codec})
    table.append(sales(0, 2))
    lake.run(f"CREATE SOURCE pinned TYPE iceberg (path = '{python.load_table('db.t').metadata_location}')")
    lake.run(f"CREATE SOURCE latest TYPE iceberg (path = '{folder_of(rest)}')")
    table.append(sales(2, 3))
    assert (ids(lake, "pinned.pinned"), ids(lake, "latest.latest")) == ([0, 1], [0, 1, 2])


def test_file_that_a_failed_commit_left_is_not_the_newest(lake, rest, table):
    first = min(folder_of(rest).glob("metadata/0*.json"))
    shutil.copy(first, first.with_name("7f3a9c1e-0000-4000-8000-000000000000.metadata.json"))
    lake.run(f"CREATE SOURCE p TYPE iceberg (path = '{folder_of(rest)}')")
    assert ids(lake, "p.p") == list(range(20))


def test_folder_with_two_newest_metadata_files_is_refused(lake, rest, table):
    newest = max(folder_of(rest).glob("metadata/0*.json"))
    shutil.copy(newest, newest.with_name(f"{newest.name[:5]}-lost-the-race.metadata.json"))
    lake.refuses(f"CREATE SOURCE p TYPE iceberg (path = '{folder_of(rest)}')", "which metadata file")


# Refusals


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        ({"format-version": "3"}, "version 3"),
        ({"write.format.default": "avro"}, "avro"),
        ({"write.format.default": "orc"}, "orc"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(lake, rest, table, properties, cause):
    rest.create("db.other", SALES, properties).append(sales(0, 3))
    lake.refuses("FROM ice.db.other", cause)
    assert ids(lake, T) == all_but(20)


def test_manifests_of_another_codec_are_refused_by_name(lake, python):
    rows = arrow(sales(0, 3))
    python.create_table("db.t", rows.schema, properties={"write.avro.compression-codec": "zstd"}).append(rows)
    lake.refuses(f"FROM {T}", "zstandard")


def test_equality_delete_within_a_struct_is_refused(lake, rest):
    table = rest.create("db.t", {"id": "int", "p": {"x": "int"}})
    table.append("SELECT 1 AS id, {'x': 2} AS p")
    table.delete_equal(["p.x"], "SELECT {'x': 2} AS p")
    lake.refuses(f"SELECT id FROM {T}", "equality deletes")


def test_nothing_changes_the_tables_files(lake, rest, table):
    before = set(folder_of(rest).rglob("*"))
    writes = [f"INSERT INTO {T} {sales(0, 1)}", f"DELETE FROM {T}", f"UPDATE {T} SET id = 0", f"DROP TABLE {T}"]
    writes += [f"ALTER TABLE {T} ADD COLUMN c INT", f"OPTIMIZE TABLE {T}", "CREATE TABLE ice.db.u (a INT)"]
    for sql in writes:
        lake.refuses(sql, "source")
    lake.run(f"ALTER TABLE {T} {RAW}", VACUUM, "DROP SOURCE ice", VACUUM)
    assert set(folder_of(rest).rglob("*")) == before


def test_missing_data_file_is_an_error_that_names_it(lake, rest, table):
    file = min(folder_of(rest).glob("data/0*.parquet"))
    file.unlink()
    lake.refuses(f"FROM {T}", file.name)


# Reflections

CHANGES = {
    "append": lambda table: table.append(sales(3000, 3010)),
    "position deletes across files": lambda table: table.delete_positions([5, 1005, 2999]),
    "position deletes by file": lambda table: table.delete_positions([5, 6, 1006], per_file=True),
    "equality deletes": lambda table: table.delete_equal(["amount"], "SELECT 6 AS amount"),
    "upsert": lambda table: table.delete_equal(["id"], "SELECT 7 AS id, 'new' AS region, 70 AS amount", upsert=True),
}


@pytest.fixture
def reflected(lake, rest):
    table = rest.create("db.t", SALES)
    for start in (0, 1000, 2000):
        table.append(sales(start, start + 1000))
    lake.run(f"ALTER TABLE {T} {CUBE}", f"ALTER TABLE {T} {RAW}")
    return table


def check_reflections(pair, table, compensated):
    expect(pair, T, table.exported())
    for name, sql in [("cube", totals(T)), ("raw", f"SELECT /*+ choose_reflections(raw) */ id, amount FROM {T}")]:
        assert is_compensated(pair.lake, pair.check(sql, uses=[name])) == compensated


def test_reflections_are_compensated_and_refreshed_after_each_kind_of_change(pair, reflected):
    check_reflections(pair, reflected, compensated=False)
    for name, change in CHANGES.items():
        change(reflected)
        check_reflections(pair, reflected, compensated=True)
        assert refresh(pair.lake, T, "cube", "@ice") == "incremental", name
        check_reflections(pair, reflected, compensated=False)
    assert refresh(pair.lake, T, "cube", "@ice") == "no-op"


def test_reflections_catch_up_with_many_changes_after_a_restart(pair, reflected):
    for change in CHANGES.values():
        change(reflected)
    pair.lake.restart()
    check_reflections(pair, reflected, compensated=True)
    assert refresh(pair.lake, T, "raw", "@ice") == "incremental"
    check_reflections(pair, reflected, compensated=False)


def test_reflections_stay_exact_through_a_random_history(pair, reflected, python):
    seed = int(os.environ.get("MIRRORLAKE_SEED", "1"))
    print(f"MIRRORLAKE_SEED={seed}")
    draw = random.Random(seed)

    def some_rows():
        start = draw.randrange(2900, 3050)
        return sales(start, start + draw.randrange(1, 30))

    def roll_back():
        written = python.load_table("db.t")
        written.manage_snapshots().set_current_snapshot(draw.choice(written.snapshots()[2:]).snapshot_id).commit()

    changes = [
        lambda: reflected.append(some_rows()),
        lambda: reflected.delete_positions(draw.sample(range(2900, 3080), 20), per_file=draw.random() < 0.5),
        lambda: reflected.delete_equal(["id"], some_rows(), upsert=draw.random() < 0.5),
        lambda: reflected.delete_equal(["amount"], f"SELECT {draw.randrange(100)} AS amount", everywhere=True),
        lambda: reflected.repartition(*draw.choice([[], ["identity region"], ["bucket[2] id"]])),
        roll_back,
    ]
    for _ in range(25):
        draw.choice(changes)()
        expect(pair, T, reflected.exported())
        pair.check(totals(T), uses=["cube"])
        pair.check(f"SELECT /*+ choose_reflections(raw) */ id, amount FROM {T}", uses=["raw"])
        if draw.random() < 0.3:
            refresh(pair.lake, T, "cube", "@ice")


def test_reflections_follow_a_rewrite_of_one_file_by_pyiceberg(pair, reflected, python):
    python.load_table("db.t").delete("id = 1500")
    check_reflections(pair, reflected, compensated=True)


def test_rollback_brings_deleted_rows_back_into_a_reflection(pair, reflected, python):
    before = reflected.append(sales(3000, 3010))
    CHANGES["equality deletes"](reflected)
    CHANGES["position deletes across files"](reflected)
    refresh(pair.lake, T, "cube", "@ice")
    python.load_table("db.t").manage_snapshots().rollback_to_snapshot(before).commit()
    check_reflections(pair, reflected, compensated=True)


@pytest.mark.parametrize("expires", [False, True])
def test_answers_stay_right_when_the_files_are_rewritten(pair, reflected, expires):
    CHANGES["upsert"](reflected)
    reflected.compact()
    if expires:
        reflected.expire()
        pair.lake.restart()
    expect(pair, T, reflected.exported())
    pair.check(totals(T))
    refresh(pair.lake, T, "cube", "@ice")
    check_reflections(pair, reflected, compensated=False)


def test_reflection_is_not_used_for_a_new_column_of_the_same_name(pair, reflected):
    reflected.alter("drop", "amount")
    reflected.alter("add", "amount", "long")
    expect(pair, T, reflected.exported())
    pair.check(totals(T), uses=[])


def test_reflection_gives_no_rows_of_a_table_that_was_replaced(pair, rest, reflected):
    reflected.drop()
    pair.lake.refuses(totals(T), "does not exist")
    rest.create("db.t", SALES).append(sales(0, 5))
    expect(pair, T, sales(0, 5))
    pair.check(totals(T), uses=[])


def test_view_that_joins_the_lake_is_refreshed_from_changes_to_both(pair, lake, rest):
    table = rest.create("db.t", SALES)
    table.append(sales(0, 3000))
    expect(pair, T, table.exported())
    pair.run("CREATE TABLE names AS SELECT 'r' || i AS code, 'name' || i AS region FROM range(2) r(i)")
    pair.run(f"CREATE VIEW v AS SELECT n.region, amount FROM {T} t JOIN names n ON t.region = code")
    lake.run(f"ALTER VIEW v {CUBE}")
    CHANGES["equality deletes"](table)
    pair.run("INSERT INTO names VALUES ('r2', 'name2')")
    expect(pair, T, table.exported())
    pair.check(totals("v"))
    assert refresh(lake, "v", "cube", "main") == "incremental"
    pair.check(totals("v"), uses=["cube"])


# The catalog


def test_nested_namespaces_and_odd_names_are_found_in_any_case(lake, rest):
    for n, name in enumerate(["a.b.Deep", "a.with space", "a.x+y%"]):
        rest.create(name, SALES).append(sales(n, n + 1))
    assert lake.run("SHOW TABLES IN ice").rows == [("a", "with space"), ("a", "x+y%"), ("a.b", "Deep")]
    assert [ids(lake, f"ice.{name}") for name in ('"A.b".deep', 'a."with space"', 'a."x+y%"')] == [[0], [1], [2]]
    lake.refuses("FROM ice.a.nothing", "nothing")


def test_listing_follows_pages(lake, rest, proxy):
    names = [(f"n{space}", f"t{table}") for space in range(3) for table in range(3)]
    for name in names:
        rest.create(".".join(name), SALES)
    proxy.rewrite = lambda path: f"{path}&pageSize=2" if "pageToken" in path else path
    lake.run(f"CREATE SOURCE paged TYPE iceberg (url = '{proxy.url}')")
    assert lake.run("SHOW TABLES IN paged").rows == names
    assert any(path.endswith("pageToken=2") for _, path in proxy.requests)


def test_hanging_catalog_fails_by_name_in_time_and_harms_nothing(lake, jvm, rest, table):
    lake.run(f"CREATE SOURCE slow TYPE iceberg (url = '{rest.url}', timeout = 1)", f"ALTER TABLE slow.db.t {CUBE}")
    with jvm.hanging():
        with within(3):
            lake.refuses(totals("slow.db.t"), "source slow")
        with within(1):
            lake.run("CREATE TABLE own AS SELECT 1 AS id", "FROM information_schema.tables")
            assert ids(lake, "own") == [1]
    assert ids(lake, "slow.db.t") == all_but(20)


def test_token_is_read_anew_from_its_file_and_never_shown(proxy, table, tmp_path):
    file, proxy.token = tmp_path / "token", "first-token-5d2b"
    file.touch(0o600)
    file.write_text(f"{proxy.token}\n")
    with Lake(tmp_path / "lake") as lake:
        lake.run(f"CREATE SOURCE ice TYPE iceberg (url = '{proxy.url}', token = file('{file}'))")
        proxy.token = "second-token-80af"
        message = failure(lake, f"FROM {T}")
        assert "401" in message and "first-token" not in message
        file.write_text(proxy.token)
        assert ids(lake, T) == all_but(20)
        assert_hidden(lake, "first-token", "second-token")
