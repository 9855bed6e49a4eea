"""Schemas, tables, views, macros and types behave as in DuckDB, and outlive the process."""

import pytest
from client import literal

# The last statement of each is the query to compare.
SCRIPTS = {
    "empty table": ["CREATE TABLE t (a INTEGER, b VARCHAR)", "FROM t"],
    "empty ctas": ["CREATE TABLE t AS SELECT 1 AS a WHERE false", "SELECT count(*), max(a) FROM t"],
    "ctas": ["CREATE TABLE t AS SELECT i, i * 1.5 AS x, 'r' || i AS s FROM range(5000) r(i)", "FROM t"],
    "inserts": [
        "CREATE TABLE t (a INTEGER, b VARCHAR)",
        "INSERT INTO t VALUES (1, 'x'), (NULL, NULL)",
        "INSERT INTO t (b, a) VALUES ('y', '2')",
        "INSERT INTO t BY NAME SELECT 'z' AS b",
        "INSERT INTO t SELECT a + 10, b FROM t",
        "INSERT INTO t FROM t WHERE false",
        "FROM t",
    ],
    "defaults": [
        "CREATE TABLE t (a INTEGER, b VARCHAR DEFAULT 'it''s', c DATE NOT NULL DEFAULT DATE '2024-01-31' + 1)",
        "INSERT INTO t (a) VALUES (1)",
        "INSERT INTO t VALUES (2, NULL, DEFAULT)",
        "INSERT INTO t DEFAULT VALUES",
        "FROM t",
    ],
    "awkward names": [
        'CREATE SCHEMA "a.b"',
        'CREATE TABLE "a.b"."../Ünï ""t""" ("select" INTEGER, "a b.c" VARCHAR, "MiXed" INTEGER)',
        'INSERT INTO "A.B"."../Ünï ""T""" VALUES (1, \'x\', 2)',
        'SELECT *, mixed + 1 FROM "a.b"."../Ünï ""t"""',
    ],
    "schemas": [
        "CREATE SCHEMA s",
        "CREATE SCHEMA IF NOT EXISTS s",
        "CREATE TABLE s.t AS SELECT 1 AS a",
        "CREATE TABLE t AS SELECT 2 AS b",
        "FROM lake.s.t x, lake.main.t y",
    ],
    "replace table": [
        "CREATE TABLE t AS SELECT 1 AS a",
        "CREATE OR REPLACE TABLE t AS SELECT a || '!' b FROM t",
        "FROM t",
    ],
    "if not exists": ["CREATE TABLE t AS SELECT 1 AS a", "CREATE TABLE IF NOT EXISTS t AS SELECT 2 AS b", "FROM t"],
    "drop and create": [
        "CREATE TABLE t AS SELECT 1 AS a",
        "DROP TABLE t",
        "DROP TABLE IF EXISTS t",
        "CREATE TABLE t (a INTEGER)",
        "FROM t",
    ],
    "views": [
        "CREATE TABLE t AS FROM range(10) r(i)",
        "CREATE VIEW v (n) AS SELECT i FROM t WHERE i > 2",
        "CREATE VIEW w AS SELECT n * 2 FROM v",
        "CREATE OR REPLACE VIEW v (n) AS SELECT i FROM t WHERE i > 6",
        "INSERT INTO t VALUES (99)",
        "FROM w",
    ],
    "view in a schema": [
        "CREATE SCHEMA s",
        "CREATE TABLE s.t AS SELECT 1 AS a",
        "CREATE VIEW s.v AS FROM s.t",
        "FROM s.v",
    ],
    "macros": [
        "CREATE MACRO scaled(x, factor := 2) AS x",
        "CREATE OR REPLACE MACRO scaled(x, factor := 2) AS x * factor",
        "CREATE MACRO upto(n) AS TABLE FROM range(n) r(i)",
        "SELECT scaled(i), scaled(i, factor := 5) FROM upto(3)",
    ],
    "enum type": [
        "CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy')",
        "CREATE TABLE t (m mood)",
        "INSERT INTO t VALUES ('happy'), ('sad'), (NULL)",
        "SELECT m, m < 'ok'::mood, max(m) OVER () FROM t",
    ],
}


@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
def test_script_gives_duckdbs_answer_before_and_after_a_restart(pair, script):
    *statements, query = script
    pair.run(*statements)
    pair.check(query)
    pair.lake.restart()
    pair.check(query)


@pytest.mark.parametrize(
    ("kind", "definition", "use"),
    [
        ("TABLE", "(a INTEGER)", "FROM doomed"),
        ("VIEW", "AS SELECT 1", "FROM doomed"),
        ("MACRO", "(x) AS x", "SELECT doomed(1)"),
        ("TYPE", "AS ENUM ('a')", "SELECT 'a'::doomed"),
        ("SCHEMA", "", "CREATE TABLE doomed.t (a INTEGER)"),
    ],
)
def test_dropped_object_is_gone(lake, kind, definition, use):
    lake.run(f"CREATE {kind} doomed {definition}", f"DROP {kind} doomed")
    lake.refuses(use, "doomed")
    lake.restart()
    lake.refuses(use, "doomed")


def test_schema_with_tables_is_dropped_only_by_cascade(lake):
    lake.run("CREATE SCHEMA stock", "CREATE TABLE stock.items AS SELECT 1")
    lake.refuses("DROP SCHEMA stock", "stock")
    lake.run("FROM stock.items", "DROP SCHEMA stock CASCADE", "CREATE SCHEMA stock")
    lake.refuses("FROM stock.items", "items")


def test_defaults_and_not_null_outlive_the_process(lake):
    lake.run("CREATE TABLE t (needed INTEGER NOT NULL, b INTEGER DEFAULT 6 * 7)")
    lake.restart()
    lake.refuses("INSERT INTO t VALUES (1, 1), (NULL, 1)", "needed")
    assert lake.run("INSERT INTO t (needed) VALUES (1), (2)").value == "2"
    assert lake.run("FROM t").rows == [("1", "42"), ("2", "42")]


def test_rows_keep_the_order_of_their_insertion(pair):
    pair.create("t", "SELECT hash(i) AS h FROM range(200000) r(i)")
    pair.run("INSERT INTO t VALUES (3), (1)", "INSERT INTO t VALUES (2)")
    pair.check("FROM t LIMIT 3 OFFSET 140000", ordered=True)
    pair.check("FROM t OFFSET 199998", ordered=True)


@pytest.mark.parametrize("extension", ["csv", "parquet", "json"])
def test_copy_out_and_in(pair, tmp_path, extension):
    file = literal(tmp_path / f"rows.{extension}")
    pair.create(
        "t", "SELECT i, nullif('a,\"' || i % 3, 'a,\"0') AS s, DATE '2024-01-01' + i::INT d FROM range(99) r(i)"
    )
    pair.lake.run(f"COPY t TO {file}")
    pair.run("CREATE TABLE back AS FROM t LIMIT 0", f"COPY back FROM {file}")
    assert pair.check("FROM back").rows == pair.oracle.answer("FROM t").rows


@pytest.fixture(scope="module")
def described(shared_pair):
    shared_pair.run(
        "CREATE SCHEMA s",
        "CREATE TABLE s.other (x DOUBLE)",
        "CREATE TABLE t (a TINYINT NOT NULL, b VARCHAR DEFAULT 'x', c DECIMAL(7, 3), d STRUCT(e INTEGER[]))",
        "CREATE VIEW v AS SELECT a, c * 2 AS twice FROM t",
    )
    # Its storage must not show among the tables.
    shared_pair.lake.run("ALTER TABLE t CREATE RAW REFLECTION r USING DISPLAY (a)")
    shared_pair.lake.restart()
    return shared_pair


OURS = "table_catalog = 'lake' AND table_schema <> 'sys'"


@pytest.mark.parametrize(
    "query",
    [
        "DESCRIBE t",
        "DESCRIBE v",
        "DESCRIBE s.other",
        "SHOW TABLES",
        "SHOW TABLES FROM s",
        "SELECT current_database(), current_schema()",
        f"SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE {OURS}",
        "SELECT table_name, column_name, ordinal_position, data_type, is_nullable, column_default"
        f" FROM information_schema.columns WHERE {OURS}",
        "SELECT schema_name FROM information_schema.schemata WHERE catalog_name = 'lake' AND schema_name <> 'sys'",
    ],
)
def test_catalog_is_described_as_in_duckdb(described, query):
    described.check(query)
