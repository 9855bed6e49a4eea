"""Stock Spark as a client of the Iceberg REST catalog."""

import pytest
from refreshing import VACUUM
from serving import Server, until
from spark_server import SparkError


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served") / "lake") as server:
        yield server


@pytest.fixture(scope="module")
def lake(spark, server):
    return spark.catalog(server)


def agreed(spark, server, lake, query):
    """The rows that both give. `{}` is before each table's name."""
    rows = spark.sql(query.format(f"{lake}.main."))
    assert rows == server.admin.rows(query.format(""))
    return rows


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_rows_change_on_both_sides(spark, server, lake, mode):
    name = mode[:4]
    table, modes = f"{lake}.main.{name}", ", ".join(f"'write.{each}.mode'='{mode}'" for each in ("delete", "update"))
    spark.sql(
        f"CREATE TABLE {table} USING iceberg PARTITIONED BY (region, bucket(2, id)) TBLPROPERTIES ({modes})"
        " AS SELECT id, concat('r ', id % 2) AS region, CAST(id AS DECIMAL(20, 2)) AS amount FROM range(40)"
    )
    server.sql(f"ALTER TABLE {name} CREATE AGGREGATE REFLECTION {name} USING DIMENSIONS (region) MEASURES (amount)")
    server.sql(f"DELETE FROM {name} WHERE id = 1", f"INSERT INTO {name} VALUES (50, 'r 0', 0.5)")
    spark.sql(f"DELETE FROM {table} WHERE id IN (3, 5)", f"UPDATE {table} SET amount = 100 WHERE id = 7")
    totals = (
        f"SELECT /*+ choose_reflections({name}) */ region, sum(amount), count(*) FROM {{}}{name} GROUP BY 1 ORDER BY 1"
    )
    assert agreed(spark, server, lake, totals) == [("r 0", "380.50", "21"), ("r 1", "484.00", "17")]
    state = f"SELECT last_refresh_decision FROM sys.reflections WHERE reflection_name = '{name}' AND is_fresh"
    assert until(lambda: server.admin.rows(state))[0][0].startswith("incremental")
    history = spark.sql(f"SELECT snapshot_id, operation FROM {table}.snapshots ORDER BY committed_at")
    assert len(history) == 5
    assert spark.sql(f"SELECT count(*) FROM {table} VERSION AS OF {history[0][0]}") == [("40",)]
    spark.sql(f"CALL {lake}.system.rewrite_data_files(table => 'main.{name}', options => map('rewrite-all', 'true'))")
    server.sql(VACUUM)
    assert agreed(spark, server, lake, totals) == [("r 0", "380.50", "21"), ("r 1", "484.00", "17")]


def test_evolves_overwrites_and_drops_on_a_branch(spark, server, lake):
    server.sql("CREATE TABLE t AS SELECT range::INTEGER AS id, 'x' AS old FROM range(3)", "CREATE BRANCH dev")
    dev = spark.catalog(server, "dev")
    spark.sql(
        f"CREATE NAMESPACE {dev}.`raw data`",
        *(f"ALTER TABLE {dev}.main.t {change}" for change in ("ADD COLUMN s STRUCT<a: INT>", "DROP COLUMN old")),
        f"ALTER TABLE {dev}.main.t ALTER COLUMN id TYPE BIGINT",
        f"INSERT INTO {dev}.main.t VALUES (5000000000, struct(1))",
    )
    assert server.admin.rows("SELECT id, s.a FROM t AT BRANCH dev WHERE id > 1") == [("2", None), ("5000000000", "1")]
    spark.sql(f"INSERT OVERWRITE {dev}.main.t VALUES (9, NULL)", f"ALTER TABLE {dev}.main.t RENAME TO `raw data`.u")
    assert server.admin.rows('FROM "raw data".u AT BRANCH dev') == [("9", None)]
    assert spark.sql(f"SHOW TABLES IN {dev}.`raw data`") == [("`raw data`", "u", "False")]
    spark.sql(f"CREATE OR REPLACE TABLE {dev}.`raw data`.u USING iceberg AS SELECT 'new' AS other")
    assert server.admin.rows('FROM "raw data".u AT BRANCH dev') == [("new",)]
    with pytest.raises(SparkError, match="GC is disabled"):
        spark.sql(f"DROP TABLE {dev}.`raw data`.u PURGE")
    spark.sql(f"DROP TABLE {dev}.`raw data`.u", f"DROP NAMESPACE {dev}.`raw data`")
    assert agreed(spark, server, lake, "SELECT count(*), max(old) FROM {}t") == [("3", "x")]


def test_filter_finds_the_default_of_old_rows(spark, server, lake):
    server.sql("CREATE TABLE late AS SELECT 1 AS id", "ALTER TABLE late ADD COLUMN n INTEGER DEFAULT 7")
    assert agreed(spark, server, lake, "SELECT id, n FROM {}late WHERE n = 7") == [("1", "7")]


def test_lake_that_was_moved_to_s3(spark, sharing, tmp_path):
    with Server(tmp_path / "lake") as first:
        first.sql("CREATE TABLE t AS SELECT range AS id FROM range(5)", "DELETE FROM t WHERE id = 1")
    sharing.share(first.folder, *sharing.new_place())
    (first.folder / "tables").rename(tmp_path / "gone")
    with Server(first.folder, password=first.password) as server:
        lake = spark.catalog(server)
        spark.sql(f"INSERT INTO {lake}.main.t VALUES (9)", f"DELETE FROM {lake}.main.t WHERE id = 3")
        assert agreed(spark, server, lake, "SELECT id FROM {}t ORDER BY id") == [("0",), ("2",), ("4",), ("9",)]
