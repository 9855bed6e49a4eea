"""The Iceberg REST catalog, through stock PyIceberg, and by hand where no client would send such a thing."""

import shutil
import uuid
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from client import shell
from pyiceberg import exceptions
from pyiceberg.catalog import load_catalog
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import IdentityTransform, MonthTransform
from pyiceberg.types import DateType, IntegerType, LongType, NestedField, StringType
from refreshing import VACUUM
from serving import HttpError, until

pytestmark = pytest.mark.embedded

SCHEMA = Schema(
    NestedField(1, "id", IntegerType(), doc="from 0"),
    NestedField(2, "region", StringType()),
    NestedField(3, "day", DateType()),
)
SPEC = PartitionSpec(
    PartitionField(2, 1000, IdentityTransform(), "region"), PartitionField(3, 1001, MonthTransform(), "m")
)


def rows(start, stop):
    ids = range(start, stop)
    regions = pa.array([["north", "a/b c", None][i % 3] for i in ids], pa.string())
    return pa.table(
        {"id": pa.array(ids, pa.int32()), "region": regions, "day": [date(2024, i % 2 + 1, 5) for i in ids]}
    )


def connect(server, reference="main", user=None, **options):
    options = options or {"token": (user or server.admin).token}
    return load_catalog("lake", type="rest", uri=f"{server.url}/iceberg/{reference}", **options)


def ids(table, **options):
    return sorted(table.scan(**options).to_arrow()["id"].to_pylist())


def our_ids(server, table):
    return [int(value) for (value,) in server.admin.rows(f"SELECT id FROM {table} ORDER BY id")]


def folder_of(table):
    return Path(table.location().removeprefix("file://"))


@pytest.fixture
def catalog(server):
    return connect(server)


@pytest.fixture
def table(catalog):
    table = catalog.create_table(f"main.t{uuid.uuid4().hex}", SCHEMA)
    table.append(rows(0, 6))
    return table


def commit(server, table, *updates, requirements=()):
    path = f"/iceberg/main/v1/namespaces/main/tables/{table.name()[1]}"
    return server.admin.post(path, {"requirements": requirements, "updates": updates})


def test_namespaces_and_names(server, catalog):
    catalog.create_namespace("Raw data+")
    catalog.create_table(("Raw data+", "a b/c"), SCHEMA)
    assert ("Raw data+",) in catalog.list_namespaces() and catalog.list_namespaces("main") == []
    assert catalog.list_tables(("Raw data+",)) == [("Raw data+", "a b/c")]
    with pytest.raises(exceptions.NamespaceAlreadyExistsError):
        catalog.create_namespace("raw DATA+")
    with pytest.raises(exceptions.TableAlreadyExistsError):
        catalog.create_table("main.SALES", SCHEMA)
    with pytest.raises(exceptions.NamespaceNotEmptyError):
        catalog.drop_namespace(("Raw data+",))
    catalog.rename_table(("Raw data+", "a b/c"), "main.renamed")
    catalog.drop_namespace(("Raw data+",))
    assert server.admin.value("SELECT count(*) FROM renamed") == "0"
    catalog.drop_table("main.renamed")
    assert not catalog.table_exists("main.renamed") and not catalog.namespace_exists(("Raw data+",))


def test_reads_our_tables_with_deletes_and_history(server, catalog):
    server.sql("CREATE TABLE ours AS SELECT range AS id FROM range(5)", "DELETE FROM ours WHERE id = 2")
    table = catalog.load_table("main.ours")
    assert [ids(table, snapshot_id=each.snapshot_id) for each in table.history()] == [[0, 1, 2, 3, 4], [0, 1, 3, 4]]


@pytest.mark.parametrize("spec", [PartitionSpec(), SPEC], ids=["flat", "partitioned"])
def test_both_sides_write_in_turn(server, catalog, spec):
    name = f"turns{len(spec.fields)}"
    table = catalog.create_table(f"main.{name}", SCHEMA, partition_spec=spec)
    table.append(rows(0, 9))
    first = table.current_snapshot().snapshot_id
    server.sql(f"DELETE FROM {name} WHERE id = 1", f"INSERT INTO {name} VALUES (20, 'north', '2024-01-09')")
    table.refresh()
    table.delete("id = 4")
    table.overwrite(rows(30, 31), overwrite_filter="region = 'north'")
    assert ids(table) == our_ids(server, name) == [2, 5, 7, 8, 30]
    assert our_ids(server, f"{name} WHERE region = 'a/b c' AND day > '2024-02-01'") == [7]
    assert ids(table, snapshot_id=first) == our_ids(server, f"{name} AT SNAPSHOT '{first}'") == list(range(9))
    server.sql(f"OPTIMIZE TABLE {name}")
    assert ids(table.refresh()) == [2, 5, 7, 8, 30]
    assert table.schema().find_field("id").doc == "from 0"


def test_nested_values_and_long_text(server, catalog):
    server.sql(
        "CREATE TABLE nested AS SELECT 1 AS id, 'a' AS t, {'x': 1, 'y': ['p']} AS s, MAP {'k': 1.5::DOUBLE} AS m"
    )
    table = catalog.load_table("main.nested")
    row = {"id": 2, "t": "é" * 40, "s": {"x": 7, "y": ["q", None]}, "m": [("l", float("nan"))]}
    table.append(pa.Table.from_pylist([row], table.schema().as_arrow()))
    assert server.admin.rows("SELECT t, s.y, m FROM nested GROUP BY ALL ORDER BY t") == [
        ("a", "[p]", "{k=1.5}"),
        ("é" * 40, "[q, NULL]", "{l=nan}"),
    ]


def test_evolves(server, table):
    with table.update_schema() as update:
        update.add_column("note", StringType()).rename_column("region", "area").delete_column("day")
        update.update_column("id", LongType()).move_first("note")
    table.append(pa.table({"note": ["new"], "id": [2**40], "area": ["x"]}))
    found = server.admin.rows(f"FROM {table.name()[1]} WHERE id IN (0, {2**40}) ORDER BY id")
    assert found == [(None, "0", "north"), ("new", str(2**40), "x")]


def test_reflections_follow_incrementally(server, table):
    name = table.name()[1]
    server.sql(f"ALTER TABLE {name} CREATE AGGREGATE REFLECTION r{name} USING DIMENSIONS (region) MEASURES (id)")
    totals = f"SELECT /*+ choose_reflections(r{name}) */ sum(id) FROM {name} WHERE region = 'north'"
    state = f"SELECT last_refresh_decision FROM sys.reflections WHERE reflection_name = 'r{name}' AND is_fresh"
    for change, total in [(lambda: table.append(rows(6, 12)), "18"), (lambda: table.delete("id = 9"), "9")]:
        change()
        assert server.admin.value(totals) == total
        assert until(lambda: server.admin.rows(state))[0][0].startswith("incremental")
        assert server.admin.value(totals) == total


def test_branches_and_tags(server, table):
    name = table.name()[1]
    server.sql("CREATE BRANCH etl/new", "CREATE TAG v1")
    theirs = connect(server, "etl%2Fnew").load_table(table.name())
    theirs.append(rows(10, 11))
    table.append(rows(20, 21))
    theirs.update_schema().add_column("x", LongType()).commit()
    table.refresh().update_schema().add_column("y", StringType()).commit()
    server.sql("MERGE BRANCH etl/new")
    assert our_ids(server, f"{name} WHERE x IS NULL AND y IS NULL") == [*range(6), 10, 20]
    tagged = connect(server, "v1").load_table(table.name())
    assert ids(tagged) == list(range(6))
    with pytest.raises(exceptions.BadRequestError, match="read-only"):
        tagged.append(rows(0, 1))
    with pytest.raises(exceptions.RESTError, match="no branch or tag named gone"):
        connect(server, "gone")


def test_stale_commit_is_refused_whole(server, catalog, table):
    stale = {"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": 5}
    other = catalog.create_table("main.first_of_two", SCHEMA)
    changes = [
        {
            "identifier": {"namespace": ["main"], "name": each.name()[1]},
            "requirements": requirements,
            "updates": [{"action": "set-properties", "updates": {"a": "b"}}],
        }
        for each, requirements in [(other, []), (table, [stale])]
    ]
    with pytest.raises(HttpError, match=r"409.*CommitFailedException"):
        server.admin.post("/iceberg/main/v1/transactions/commit", {"table-changes": changes})
    assert "a" not in other.refresh().properties
    server.admin.post("/iceberg/main/v1/transactions/commit", {"table-changes": changes[:1]})
    assert other.refresh().properties["a"] == "b"


def test_staged_creation(server, catalog):
    with catalog.create_table_transaction("main.staged", SCHEMA, partition_spec=SPEC) as transaction:
        transaction.append(rows(0, 3))
        assert not catalog.table_exists("main.staged")
    assert our_ids(server, "staged") == [0, 1, 2]


@pytest.mark.filterwarnings("ignore:.*OAuth2 server URI")
def test_logins_and_roles(server, table):
    reader = server.user("rita", "reader")
    theirs = connect(server, credential="rita:rita-secret")
    assert ids(theirs.load_table(table.name())) == list(range(6))
    for deed in [
        lambda: theirs.load_table(table.name()).append(rows(0, 1)),
        lambda: theirs.drop_table(table.name()),
        lambda: theirs.create_table_transaction("main.no", SCHEMA),
        lambda: theirs.create_namespace("no"),
    ]:
        with pytest.raises(exceptions.ForbiddenError):
            deed()
    with pytest.raises(exceptions.OAuthError):
        connect(server, credential="rita:wrong")
    reader.call("DELETE", "/apiv2/login")
    with pytest.raises(exceptions.UnauthorizedError):
        connect(server, user=reader)


def test_purge_and_vacuum_keep_what_a_branch_needs(start):
    server = start()
    table = connect(server).create_table("main.t", SCHEMA, partition_spec=SPEC)
    table.append(rows(0, 6))
    stranger = folder_of(table) / "data/never-committed.parquet"
    stranger.write_text("not ours")
    server.sql("CREATE BRANCH keeps")
    connect(server).purge_table("main.t")
    server.sql(VACUUM)
    assert our_ids(server, "t AT BRANCH keeps") == ids(connect(server, "keeps").load_table("main.t")) == list(range(6))
    server.sql("DROP BRANCH keeps FORCE", VACUUM)
    assert [file for file in folder_of(table).rglob("*") if file.is_file()] == [stranger]


def test_no_file_outside_the_table_is_taken(server, catalog, table, tmp_path):
    outside, data = tmp_path / "outside.parquet", folder_of(table) / "data"
    pq.write_table(rows(50, 51), outside)
    (data / "link.parquet").symlink_to(outside)
    neighbour = folder_of(catalog.load_table("main.sales")) / "data/guest.parquet"
    shutil.copy(outside, neighbour)
    for path in [outside, data / "link.parquet", neighbour, f"{data}/../../{neighbour.parts[-3]}/data/guest.parquet"]:
        with pytest.raises(exceptions.ForbiddenError, match="is outside"):
            table.refresh().add_files([f"file://{path}"])
    moves = {"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": 7}
    for path in [f"file://{outside}", f"{table.location()}/metadata/list.avro?s3_region=other"]:
        snapshot = {"snapshot-id": 7, "sequence-number": 9, "timestamp-ms": 1, "manifest-list": path}
        with pytest.raises(HttpError, match=r"403.*is outside"):
            commit(server, table, {"action": "add-snapshot", "snapshot": snapshot}, moves)
    with pytest.raises(exceptions.BadRequestError, match="give no location"):
        catalog.create_table("main.placed", SCHEMA, location=str(tmp_path))
    with pytest.raises(NotImplementedError, match="does not support"):
        catalog.register_table("main.registered", table.metadata_location)
    table.refresh().add_files([f"file://{shutil.copy(outside, data)}"])
    assert our_ids(server, table.name()[1]) == [*range(6), 50]


def test_name_of_a_file_is_used_once(server, catalog):
    server.sql("CREATE TABLE daily (id TINYINT)")
    table = catalog.load_table("main.daily")
    (file := folder_of(table) / "data/daily.parquet").parent.mkdir()

    def add(first):
        pq.write_table(rows(first, first + 1).select(["id"]), file)
        table.refresh().add_files([f"file://{file}"])

    with pytest.raises(exceptions.BadRequestError, match="300"):
        add(300)
    add(1)
    assert our_ids(server, "daily") == [1]
    table.delete()
    with pytest.raises(exceptions.BadRequestError, match="give this one a new name"):
        add(2)


def test_name_mapping_is_merged_and_kept(server, table):
    server.sql("CREATE BRANCH imports")
    pq.write_table(rows(50, 51), file := folder_of(table) / "data/no-ids.parquet")
    connect(server, "imports").load_table(table.name()).add_files([f"file://{file}"])
    table.append(rows(6, 7))
    server.sql("MERGE BRANCH imports")
    assert our_ids(server, table.name()[1]) == ids(table.refresh()) == [*range(7), 50]
    for mapping, cause in [("[]", "must keep"), ("{", "not as the protocol has it")]:
        with pytest.raises(HttpError, match=f"400.*{cause}"):
            commit(server, table, {"action": "set-properties", "updates": {"schema.name-mapping.default": mapping}})


def test_new_table_cannot_take_the_folder_of_another(server, table):
    updates = [
        {"action": "assign-uuid", "uuid": str(table.metadata.table_uuid)},
        {"action": "set-location", "location": table.location()},
        {"action": "add-schema", "schema": SCHEMA.model_dump()},
        {"action": "set-current-schema", "schema-id": -1},
    ]
    request = {"requirements": [{"type": "assert-create"}], "updates": updates}
    with pytest.raises(HttpError, match=r"403.*another table's"):
        server.admin.post("/iceberg/main/v1/namespaces/main/tables/alias", request)


@pytest.mark.parametrize(
    ("update", "cause"),
    [
        ({"action": "set-location", "location": "file:///elsewhere"}, "location cannot be changed"),
        ({"action": "upgrade-format-version", "format-version": 3}, "version 2, not 3"),
        ({"action": "set-properties", "updates": {"mirrorlake.layout.file": "x"}}, "the lake's own"),
        ({"action": "set-properties", "updates": {"gc.enabled": "true"}}, "the lake's own"),
        ({"action": "remove-snapshots", "snapshot-ids": [1]}, "only by VACUUM"),
        ({"action": "set-snapshot-ref", "ref-name": "audit", "snapshot-id": 1}, "no branches or tags of its own"),
        ({"action": "set-snapshot-ref", "ref-name": "main", "snapshot-id": 1}, "ROLLBACK TABLE"),
        ({"action": "set-current-schema", "schema-id": 9}, "nothing with the schema-id 9"),
        ({"action": "add-schema"}, "not as the protocol has it"),
        ({"action": "fly"}, "fly is not supported"),
    ],
)
def test_refused_updates(server, table, update, cause):
    with pytest.raises(HttpError, match=f"400.*{cause}"):
        commit(server, table, update)
    assert ids(table.refresh()) == list(range(6))


def test_refused_evolution_and_values(server, catalog, table):
    with pytest.raises(exceptions.BadRequestError, match="partitioning cannot be changed"):
        table.update_spec().add_identity("region").commit()
    with pytest.raises(exceptions.BadRequestError, match="differ in more than case"):
        table.update_schema().add_column("ID", LongType()).commit()
    server.sql("CREATE TABLE small (id TINYINT)")
    small = catalog.load_table("main.small")
    with pytest.raises(exceptions.BadRequestError, match="300"):
        small.append(rows(300, 301).select(["id"]))
    small.refresh().append(rows(100, 101).select(["id"]))
    assert our_ids(server, "small") == [100]


def test_merge_keeps_a_move_to_another_schema(server):
    server.sql("CREATE SCHEMA attic", "CREATE TABLE mover AS SELECT 1 AS id", "CREATE BRANCH moving")
    connect(server, "moving").rename_table("main.mover", "attic.mover")
    server.sql("INSERT INTO mover VALUES (2)", "MERGE BRANCH moving")
    assert our_ids(server, "attic.mover") == [1, 2]


def test_moved_lake_is_served_from_where_it_is(start, tmp_path):
    made = shell(
        tmp_path / "old",
        "-c",
        "CREATE TABLE t AS SELECT range::INTEGER AS id FROM range(5); DELETE FROM t WHERE id = 1",
    )
    assert made.returncode == 0
    (tmp_path / "old").rename(tmp_path / "lake")
    server = start()
    table = connect(server).load_table("main.t")
    assert ids(table) == [0, 2, 3, 4]
    table.append(rows(9, 10).select(["id"]))
    server.sql(VACUUM)
    assert ids(table.refresh()) == our_ids(server, "t") == [0, 2, 3, 4, 9]
