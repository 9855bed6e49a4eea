"""A SQLite database as a source: its values, DuckDB's comparisons, and reflections of a stated age."""

import sqlite3
import time
from contextlib import closing

import pytest
from client import Lake, literal
from oracle import Pair
from refreshing import about, job_of, maintain

ORDERS = """
    CREATE TABLE orders (id INTEGER PRIMARY KEY, kind TEXT, amount INTEGER);
    WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 5000)
    INSERT INTO orders SELECT i, 'k' || (i % 3), 1 FROM r;
"""
NEW_ORDER = "INSERT INTO orders (kind, amount) VALUES ('k0', 1)"
SUMS = "ALTER TABLE shop.orders CREATE AGGREGATE REFLECTION sums USING DIMENSIONS (kind) MEASURES (amount)"
STALE = "ALTER SOURCE shop SET MAX STALENESS '1 hour'"
TOTAL = "SELECT sum(amount) FROM shop.orders"
SAMPLES = """VALUES (1, 'a', 'a', 1.5, '2024-01-31'), (2, 'A', 'a ', -0.5, '2024-02-01'), (-3, 'b', 'B', 0.1, NULL),
    (9223372036854775807, 'it''s', '10', 1e300, '1999-12-31'), (NULL, NULL, NULL, NULL, NULL), (0, '', 'é', 0, NULL)"""


def execute(file, script):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(script)


def source(file):
    return f"CREATE SOURCE shop TYPE sqlite (path = {literal(file)})"


def total(lake):
    answer = lake.run(TOTAL)
    return int(answer.value), answer.reflections


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sqlite")
    with Pair(folder / "lake") as pair:
        pair.file = folder / "100% odd?#.db"
        execute(
            pair.file,
            "CREATE TABLE samples (n INTEGER, word TEXT COLLATE NOCASE, padded TEXT COLLATE RTRIM, x REAL, day DATE);"
            f"INSERT INTO samples {SAMPLES}; {ORDERS}",
        )
        pair.oracle.run(
            "CREATE SCHEMA shop; CREATE TABLE shop.samples (n BIGINT, word TEXT, padded TEXT, x DOUBLE, day DATE);"
            f"INSERT INTO shop.samples {SAMPLES}"
        )
        pair.lake.run(source(pair.file))
        yield pair


@pytest.fixture
def column(shared, request):
    """Makes a table of one column whose first 3,000 rows are NULL, and gives a query on it."""

    def column(declared, *values):
        table = '"' + request.node.name.encode().hex() + '"'
        inserted = ", ".join(f"({value})" for value in values)
        execute(
            shared.file,
            f"CREATE TABLE {table} (v {declared}); INSERT INTO {table} SELECT NULL FROM orders LIMIT 3000;"
            f"INSERT INTO {table} VALUES {inserted}",
        )
        return f"FROM shop.{table}"

    return column


@pytest.fixture
def file(tmp_path):
    execute(tmp_path / "shop.db", f"PRAGMA journal_mode = WAL; {ORDERS}")
    return tmp_path / "shop.db"


@pytest.fixture
def shop(lake, file):
    lake.run(source(file))
    return lake


@pytest.mark.parametrize(
    ("declared", "values", "kind", "expected"),
    [
        ("INTEGER", ["-9223372036854775808", "'7'"], "BIGINT", ["-9223372036854775808", "7"]),
        ("REAL", ["2", "0.1", "9e999"], "DOUBLE", ["2.0", "0.1", "inf"]),
        ("DECIMAL(9, 2)", ["2", "1.25"], "DOUBLE", ["2.0", "1.25"]),
        ("VARCHAR(3)", ["'longer é'", "''", "7"], "VARCHAR", ["longer é", "", "7"]),
        ("BLOB", ["x'00ff'", "x''"], "BLOB", [r"\x00\xFF", ""]),
        ("BOOLEAN", ["1", "0"], "BOOLEAN", ["true", "false"]),
        ("DATE", ["'2024-01-31'"], "DATE", ["2024-01-31"]),
        ("DATETIME", ["'2024-01-31T08:30:00.5'"], "TIMESTAMP", ["2024-01-31 08:30:00.5"]),
        ("DATETIME", ["'2024-01-31 08:30:00+02:00'"], "TIMESTAMP", ["2024-01-31 06:30:00"]),
        ("DATETIME", ["'2024-01-31 08:30:00.123456+0200'"], "TIMESTAMP", ["2024-01-31 06:30:00.123456"]),
        ("DATETIME", ["'2024-01-31 08:30:00-05'"], "TIMESTAMP", ["2024-01-31 13:30:00"]),
        ("", ["1", "1.5", "'x'"], "VARCHAR", ["1", "1.5", "x"]),
    ],
)
def test_type_is_the_declared_one_whatever_the_first_rows(shared, column, declared, values, kind, expected):
    answer = shared.lake.run(column(declared, *values))
    assert answer.columns == [("v", kind)]
    assert answer.rows == [(None,)] * 3000 + [(value,) for value in expected]


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("INTEGER", "'many'"),
        ("INTEGER", "1.5"),
        ("REAL", "'much'"),
        ("TEXT", "x'ff'"),
        ("TEXT", "CAST(x'e9' AS TEXT)"),
        ("BOOLEAN", "'perhaps'"),
        ("DATE", "'soon'"),
        ("DATE", "'2024-01-31 08:30:00'"),
        ("DATE", "'2024-01-31 8:30'"),
        ("DATETIME", "1706689800"),
    ],
)
def test_value_of_another_kind_is_an_error(shared, column, declared, value):
    shared.lake.refuses(f"SELECT count(v) {column(declared, value)}", "shop")


@pytest.mark.parametrize(
    "condition",
    [
        "n = 2",
        "n > 0",
        "n <= 0 OR n IS NULL",
        "n >= 9223372036854775807",
        "n <> 1",
        "n IN (1, -3, 5)",
        "n BETWEEN 0.5 AND 2.5",
        "word = 'a'",
        "word <> 'a'",
        "word > 'B'",
        "word IN ('A', 'it''s', '')",
        "word LIKE 'a%'",
        "word IS NULL",
        "padded <> 'a'",
        "padded COLLATE NOCASE = 'b'",
        "x = 0.1",
        "day < '2024-02-01' AND n > 0",
        "n IN (SELECT i FROM range(2) r(i))",
    ],
)
def test_filter_means_what_it_does_in_duckdb(shared, condition):
    shared.check(f"FROM shop.samples WHERE {condition}")
    shared.check(f"SELECT count(*) FROM shop.samples WHERE {condition}")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT word, count(*) FROM shop.samples GROUP BY ALL",
        "SELECT word FROM shop.samples ORDER BY word LIMIT 3",
        "FROM shop.samples a JOIN SHOP.SAMPLES b ON a.word = b.padded",
    ],
)
def test_query_ignores_the_databases_collation(shared, query):
    shared.check(query)


def test_filter_and_columns_are_passed_on(shared):
    # SQLite fails on `trap` in the row of -3, so it shows what it was asked for.
    view = "SELECT n, word, CASE n WHEN -3 THEN abs(-9223372036854775807 - 1) END AS trap FROM samples"
    execute(shared.file, f"CREATE VIEW trapped AS {view}")
    shared.lake.refuses("FROM shop.trapped", "overflow")
    assert shared.lake.run("SELECT count(word) FROM shop.trapped").value == "5"
    for condition in ("n BETWEEN 1 AND 1", "word = 'a'"):
        assert shared.lake.run(f"FROM shop.trapped WHERE {condition}").rows == [("1", "a", None)]


def test_odd_names_are_quoted(shared):
    execute(
        shared.file, '''CREATE TABLE "It's ""É""" ("select" INT, "a.b" TEXT); INSERT INTO "It's ""É""" VALUES (1, 2)'''
    )
    assert shared.lake.run("SHOW TABLES IN shop LIKE 'it%'").rows == [("main", 'It\'s "É"')]
    assert shared.lake.run('''FROM shop."it's ""É""" WHERE "select" = 1''').records == [{"select": "1", "a.b": "2"}]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("CREATE SOURCE s TYPE sqlite (path = '@/absent.db')", "absent.db"),
        (f"CREATE SOURCE s TYPE sqlite (path = {literal(__file__)})", "not a database"),
        ("CREATE SOURCE s TYPE sqlite (path = '@/absent.db', host = 'h')", "host"),
        ("FROM shop.absent", "absent"),
        ("DELETE FROM shop.orders", "write"),
        (SUMS, "SET MAX STALENESS"),
    ],
)
def test_bad_statement_names_its_cause(shared, tmp_path, statement, cause):
    shared.lake.refuses(statement.replace("'@", f"'{tmp_path}"), cause)
    assert list(tmp_path.iterdir()) == []
    assert total(shared.lake) == (5000, [])


def test_reflection_answers_without_the_database_until_it_is_refreshed(shop, file):
    shop.run(STALE, SUMS)
    execute(file, NEW_ORDER)
    away = file.rename(file.with_name("away.db"))
    shop.restart()
    assert total(shop) == (5000, ["sums"])
    assert int(job_of(shop, shop.run(TOTAL))["staleness_ms"]) > 0
    shop.refuses("SELECT max(id) FROM shop.orders", "shop")
    away.rename(file)
    shop.run("ALTER SOURCE shop REFRESH REFLECTIONS")
    assert total(shop) == (5001, ["sums"])


def test_reflection_that_is_too_old_is_due_and_not_used(shop, file):
    shop.run(STALE, SUMS)
    execute(file, NEW_ORDER)
    assert maintain(shop) == {}
    assert about(shop, "sums", "epoch(next_refresh - last_refresh_from_table)", "@shop") == "1800.0"
    shop.run("ALTER TABLE shop.orders SET MAX STALENESS '50 milliseconds'")
    time.sleep(0.06)
    assert total(shop) == (5001, [])
    assert maintain(shop) == {"sums": "full"}
    shop.run("ALTER TABLE shop.orders RESET MAX STALENESS")
    assert total(shop) == (5001, ["sums"])
    shop.run("ALTER SOURCE shop RESET MAX STALENESS")
    assert total(shop) == (5001, [])


def test_write_and_hint_get_exact_rows(shop, file):
    shop.run(STALE, SUMS)
    execute(file, NEW_ORDER)
    assert shop.run(TOTAL.replace("SELECT", "SELECT /*+ current_iceberg_data_only */")).value == "5001"
    assert shop.run("CREATE TABLE t AS SELECT count(*) AS n FROM shop.orders", "FROM t").value == "5001"


def test_staleness_of_the_database_does_not_cover_a_table_of_the_lake(shop):
    shop.run(
        STALE,
        "CREATE TABLE rates AS SELECT 'k' || i AS kind, 2 AS rate FROM range(3) r(i)",
        "CREATE VIEW rated AS FROM shop.orders JOIN rates USING (kind)",
        "ALTER VIEW rated CREATE AGGREGATE REFLECTION sums USING DIMENSIONS (kind) MEASURES (rate)",
    )
    answer = shop.run("SELECT sum(rate) FROM rated")
    assert (answer.value, answer.reflections) == ("10000", ["sums"])
    assert shop.run("UPDATE rates SET rate = 3", "SELECT sum(rate) FROM rated").value == "15000"


def test_next_query_sees_a_change_of_schema(shop, file):
    first = "FROM shop.orders WHERE id = 1"
    assert shop.run(first).records == [{"id": "1", "kind": "k1", "amount": "1"}]
    execute(file, "ALTER TABLE orders DROP COLUMN kind")
    assert shop.run(first).records == [{"id": "1", "amount": "1"}]
    execute(file, "ALTER TABLE orders ADD COLUMN note TEXT DEFAULT 'new'")
    assert shop.run(f"SELECT note {first}").value == "new"
    execute(file, "DROP TABLE orders")
    shop.refuses(first, "orders")


def test_refresh_follows_a_change_of_schema(shop, file):
    shop.run(STALE, "ALTER TABLE shop.orders CREATE RAW REFLECTION fast USING DISPLAY (id, amount)")
    execute(file, "DROP TABLE orders; CREATE TABLE orders (amount REAL, id INT); INSERT INTO orders VALUES (0.5, 1)")
    answer = shop.run("ALTER TABLE shop.orders REFRESH REFLECTIONS", TOTAL)
    assert (answer.value, answer.reflections) == ("0.5", ["fast"])


def test_transaction_sees_one_snapshot(shop, file):
    shop.run("BEGIN", TOTAL)
    execute(file, NEW_ORDER)
    assert total(shop) == (5000, [])
    shop.run("COMMIT")
    assert total(shop) == (5001, [])


def test_idle_shell_holds_no_lock(shared):
    shared.lake.run("FROM shop.orders LIMIT 1")
    with closing(sqlite3.connect(shared.file, timeout=0)) as connection:
        connection.execute("BEGIN EXCLUSIVE")


def test_external_reflection_must_be_trusted_and_is_believed(shop, file):
    execute(file, "CREATE TABLE summary (kind TEXT, n INTEGER); INSERT INTO summary VALUES ('k0', 42)")
    create = "ALTER VIEW totals CREATE EXTERNAL REFLECTION kept USING shop.summary"
    shop.run(STALE, "CREATE VIEW totals AS SELECT kind, count(*) AS n FROM shop.orders GROUP BY ALL")
    shop.refuses(create, "TRUSTED")
    answer = shop.run(f"{create} TRUSTED", "SELECT kind, count(*) FROM shop.orders GROUP BY ALL")
    assert (answer.rows, answer.reflections) == ([("k0", "42")], ["kept"])
    shop.run("ALTER SOURCE shop SET MAX STALENESS '1 millisecond'")
    time.sleep(0.01)
    assert shop.run("SELECT sum(n) FROM totals").value == "5000"


def test_relative_path_outlives_the_working_folder(tmp_path, file):
    with Lake(tmp_path / "lake", cwd=tmp_path) as lake:
        lake.run(source(file.name))
    with Lake(tmp_path / "lake") as lake:
        assert total(lake) == (5000, [])
