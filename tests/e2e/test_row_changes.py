"""UPDATE, DELETE, MERGE INTO and TRUNCATE do what they do in DuckDB, and PyIceberg sees the outcome."""

import pytest
from client import stored_files
from comparison import difference
from test_iceberg import open_table

ROWS = """
SELECT i::INTEGER AS id, nullif(i % 5, 4)::INTEGER AS k, nullif(i * 7 % 100, 0) AS n, 's' || nullif(i % 37, 0) AS s,
       DATE '2024-01-01' + (i % 90)::INTEGER AS d, {{'x': i % 3, 'y': [i % 2, NULL]}} AS nested
FROM range({}, {}) r(i)
"""
LAYOUTS = {"plain": "", "partitioned": "PARTITION BY (k, month(d))", "sorted": "LOCALSORT BY (n)"}
MERGE = "MERGE INTO t USING changes c ON t.id = c.id"
CHANGES = [
    "DELETE FROM t WHERE id IN (0, 2047, 2048, 8191, 8192, 19999, 20000, 20999)",
    "DELETE FROM t WHERE id BETWEEN 100 AND 18000",
    "DELETE FROM t WHERE id >= 20000 OR k IS NULL",
    "DELETE FROM t WHERE nested.x = 1 AND s LIKE '%3'",
    "DELETE FROM t WHERE false",
    "DELETE FROM t",
    "DELETE FROM t USING changes c WHERE t.id = c.id AND c.k > 0",
    "DELETE FROM t USING changes c WHERE t.n = c.id",
    "DELETE FROM t WHERE id NOT IN (SELECT max(id) FROM t GROUP BY s, d)",
    "DELETE FROM t WHERE EXISTS (FROM changes c WHERE c.id = t.id + 1)",
    "WITH last AS (FROM t ORDER BY id DESC LIMIT 3) DELETE FROM t WHERE id IN (SELECT id FROM last)",
    "TRUNCATE t",
    "UPDATE t SET n = n + 1000",
    "UPDATE t SET k = 9, d = d + 400 WHERE id % 1000 = 1",
    "UPDATE t SET k = NULL, s = NULL, nested = NULL WHERE n = 7",
    "UPDATE t SET id = k, k = id % 2 WHERE id < 50",
    "UPDATE t SET (n, s) = (-1, 'both'), nested = {'x': nested.x + 1, 'y': []} WHERE s IS NULL",
    "UPDATE t SET n = DEFAULT, s = id WHERE id > 20990",
    "UPDATE t SET n = (SELECT count(*) FROM t o WHERE o.s = t.s) WHERE id < 40",
    "UPDATE t SET n = 0 WHERE id < 0",
    "UPDATE t AS x SET s = c.s, k = c.k FROM changes c WHERE x.id = c.id",
    "UPDATE t SET n = o.n FROM t o WHERE o.id = t.id + 1 AND t.k = 2",
    f"{MERGE} WHEN MATCHED THEN UPDATE SET s = c.s WHEN NOT MATCHED THEN INSERT (id, s) VALUES (c.id, c.s)",
    f"{MERGE} WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT",
    f"{MERGE} WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
    f"{MERGE} WHEN MATCHED THEN UPDATE BY NAME WHEN NOT MATCHED BY TARGET THEN INSERT BY NAME",
    f"{MERGE} WHEN MATCHED AND c.k = 0 THEN DELETE WHEN MATCHED AND c.k = 1 THEN DO NOTHING"
    " WHEN MATCHED AND t.n > 50 THEN UPDATE SET n = -t.n WHEN MATCHED THEN UPDATE SET k = c.k, s = DEFAULT",
    f"{MERGE} WHEN NOT MATCHED AND c.k = 0 THEN INSERT DEFAULT VALUES WHEN NOT MATCHED THEN INSERT (id) VALUES (-c.id)",
    f"{MERGE} WHEN NOT MATCHED BY SOURCE AND t.k = 1 THEN DELETE WHEN NOT MATCHED BY SOURCE THEN UPDATE SET n = 0",
    f"{MERGE} WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT"
    " WHEN NOT MATCHED BY SOURCE AND t.id < 9 THEN DELETE",
    f"{MERGE} WHEN MATCHED AND c.id < 0 THEN ERROR WHEN NOT MATCHED THEN DO NOTHING",
    "MERGE INTO t USING (SELECT id + 20990 AS id FROM t WHERE id < 20) USING (id) WHEN MATCHED THEN DELETE"
    " WHEN NOT MATCHED THEN INSERT BY NAME",
]
# The second and third trust statistics and bounds, and the last a single row's place.
CHECKS = [
    "SELECT k, count(*), sum(hash(id, n, s, d, nested)) FROM t GROUP BY k",
    "SELECT count(*), count(k), count(s), min(id), max(id), min(n), max(n), max(d) FROM t",
    "SELECT count(*) FROM t WHERE k = 9 OR n > 100 OR n < 0",
    "FROM t WHERE id BETWEEN 2046 AND 2049",
]


def change(pair, sql):
    """Runs it on both, which must count the same rows."""
    ((count,),) = pair.oracle.connection.execute(sql).fetchall()
    assert pair.lake.run(sql).value == str(count), sql


def check_pyiceberg(pair):
    """Asserts that it reads from `t` what the lake does."""
    pair.oracle.connection.register("scanned", open_table(pair.lake, "t").scan().to_arrow())
    ours = pair.lake.run("FROM t")
    casts = ", ".join(f'"{name}"::{type_name} AS "{name}"' for name, type_name in ours.columns)
    assert not difference(pair.oracle.answer(f"SELECT {casts} FROM scanned"), ours)


@pytest.fixture(scope="module", params=LAYOUTS)
def loaded(shared_pair, request):
    """Three inserts, the first of several blocks, and some rows deleted already."""
    shared_pair.run("DROP TABLE IF EXISTS t", "DROP TABLE IF EXISTS changes")
    shared_pair.create("t", ROWS.format(0, 20000), LAYOUTS[request.param])
    shared_pair.run(*(f"INSERT INTO t {ROWS.format(start, start + 500)}" for start in (20000, 20500)))
    shared_pair.run("DELETE FROM t WHERE id % 1009 = 5", "ALTER TABLE t ALTER n SET DEFAULT 42")
    shared_pair.create("changes", f"SELECT * REPLACE (id * 70 AS id, 'new' AS s) FROM ({ROWS.format(0, 320)})")
    shared_pair.lake.run(f"CREATE TAG {request.param}")
    return shared_pair, request.param


@pytest.fixture
def table(loaded):
    pair, tag = loaded
    pair.oracle.run("BEGIN")
    yield pair
    pair.oracle.run("ROLLBACK")
    pair.lake.run(f"ALTER BRANCH main ASSIGN TAG {tag}")


@pytest.mark.parametrize("sql", CHANGES)
def test_change_matches_duckdb(table, sql):
    change(table, sql)
    for query in CHECKS:
        table.check(query)


@pytest.mark.parametrize("in_transaction", [False, True])
def test_changes_build_on_each_other(table, in_transaction):
    table.lake.run("BEGIN" if in_transaction else "SELECT 1")
    for sql in [CHANGES[n] for n in (0, 13, 22, 3, 14, 26, 6, 20, 10, 1)]:
        change(table, sql)
        table.check(CHECKS[0])
    table.lake.run("COMMIT" if in_transaction else "SELECT 1")
    table.lake.restart()
    for query in CHECKS:
        table.check(query)
    check_pyiceberg(table)


@pytest.mark.parametrize(
    ("values", "new"),
    [
        ("[-128, 127]::TINYINT[]", "0"),
        ("[0, 18446744073709551615]::UBIGINT[]", "7"),
        ("[-1, 1 << 30]::HUGEINT[]", "-5"),
        ("['nan', '-inf', '-0.0']::DOUBLE[]", "'inf'"),
        ("[1.5, -99.25]::DECIMAL(38, 10)[]", "3"),
        ("['', 'größe', repeat('x', 5000)]", "'a' || chr(0)"),
        ("['\\x00\\xFF'::BLOB, '']", "'\\x01'"),
        ("['infinity', '0044-03-15 (BC)']::DATE[]", "'2024-02-29'"),
        ("['2024-01-01 01:02:03.456789+02']::TIMESTAMPTZ[]", "'-infinity'"),
        ("['2024-01-01 01:02:03']::TIMESTAMP_S[]", "'1960-01-01'"),
        ("['f79c3e09-677c-4bbd-a479-3f349cb785e7'::UUID]", "'00000000-0000-0000-0000-000000000000'"),
        ("['b', 'a']::ENUM('b', 'a')[]", "'a'"),
        ("[[1, NULL], []]", "list_append(c, 3)"),
        ("[MAP {'k': [1]}, MAP {}]", "MAP {'z': NULL}"),
        ("[{'a': NULL, 'b': [{'c': 'x'}]}, {'a': 1, 'b': NULL}]", "{'a': 2, 'b': [NULL]}"),
    ],
)
def test_every_type_is_updated_carried_along_and_compared(shared_pair, values, new):
    pair = shared_pair
    pair.run(f"CREATE OR REPLACE TABLE typed AS SELECT i AS id, ({values})[i % 4 + 1] AS c FROM range(12) r(i)")
    for sql in [
        "UPDATE typed SET id = id + 100 WHERE id < 4",
        f"UPDATE typed SET c = {new} WHERE id BETWEEN 4 AND 7",
        "MERGE INTO typed t USING typed s ON t.id = s.id + 1 WHEN MATCHED THEN UPDATE SET c = s.c",
        "DELETE FROM typed WHERE c = (SELECT c FROM typed WHERE id = 101)",
    ]:
        change(pair, sql)
        pair.check("FROM typed")


def test_transaction_changes_its_own_rows_in_several_tables(pair):
    pair.run("CREATE TABLE t AS SELECT i AS id FROM range(5) r(i)")
    for end in ("ROLLBACK", "COMMIT"):
        pair.run("BEGIN", "CREATE TABLE u AS FROM t", "INSERT INTO t VALUES (10), (11)")
        for sql in [
            "UPDATE t SET id = id * 2",
            "DELETE FROM t WHERE id IN (2, 20)",
            "TRUNCATE u",
            "INSERT INTO u FROM t",
        ]:
            change(pair, sql)
            pair.check("SELECT 't', * FROM t UNION ALL SELECT 'u', * FROM u")
        pair.run(end)
        pair.check("FROM t")
    pair.check("FROM u")


def test_prepared_changes_see_each_others_work(lake):
    """No oracle here: DuckDB keeps the plan that it made of `del` when no row could match."""
    lake.run("CREATE TABLE t AS SELECT i AS id, 0 AS n FROM range(5) r(i)")
    lake.run("PREPARE up AS UPDATE t SET n = n + $2 WHERE id >= $1", "PREPARE del AS DELETE FROM t WHERE n > 2")
    counts = [lake.run(f"EXECUTE {call}").value for call in ("del", "up(3, 2)", "up(4, 1)", "del", "up(0, 1)", "del")]
    assert counts == ["0", "2", "1", "1", "4", "1"]
    assert lake.run("FROM t ORDER BY id").rows == [("0", "1"), ("1", "1"), ("2", "1")]


def test_updated_row_moves_to_the_end_and_a_row_matched_twice_changes_once(lake):
    lake.run(
        "CREATE TABLE t AS SELECT i AS id, 0 AS n FROM range(3) r(i)", "CREATE TABLE twice AS FROM (VALUES (0), (0))"
    )
    assert lake.run("UPDATE t SET n = n + 1 FROM twice WHERE id = col0").value == "1"
    assert lake.run("MERGE INTO t USING twice ON id = col0 WHEN MATCHED THEN UPDATE SET n = n + 1").value == "1"
    assert lake.run("FROM t").rows == [("1", "0"), ("2", "0"), ("0", "2")]
    assert lake.run("MERGE INTO t USING twice ON id = col0 WHEN MATCHED THEN DELETE").value == "1"
    assert lake.run("SELECT count(*) FROM t").value == "2"


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("UPDATE t SET id = nullif(id, 4999)", "NOT NULL"),
        ("UPDATE t SET id = CASE WHEN id = 4999 THEN error('late') ELSE 0 END", "late"),
        ("UPDATE t SET id = id * 1000000", "overflow"),
        ("UPDATE t SET nope = 1", "nope"),
        ("UPDATE v SET id = 1", "base table"),
        ("DELETE FROM v", "base table"),
        ("DELETE FROM sys.reflections", "sys"),
        ("UPDATE t SET id = 1 RETURNING id", "RETURNING"),
        ("DELETE FROM t RETURNING *", "RETURNING"),
        ("INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING", "ON CONFLICT"),
        ("MERGE INTO t USING v USING (id) WHEN MATCHED THEN DELETE RETURNING *", "RETURNING"),
        ("MERGE INTO t USING v USING (id) WHEN MATCHED THEN UPDATE SET id = NULL", "NOT NULL"),
        ("MERGE INTO t USING (SELECT -1 AS id) USING (id) WHEN NOT MATCHED THEN INSERT VALUES (NULL)", "NOT NULL"),
        ("MERGE INTO t USING v USING (id) WHEN MATCHED AND t.id < 4999 THEN DELETE WHEN MATCHED THEN ERROR 'no'", "no"),
    ],
)
def test_failed_change_leaves_nothing(lake, sql, cause):
    lake.run("CREATE TABLE t (id INTEGER NOT NULL)", "INSERT INTO t FROM range(5000)", "CREATE VIEW v AS FROM t")
    before = stored_files(lake.folder), lake.run("SHOW LOG").rows
    lake.refuses(sql, cause)
    assert (stored_files(lake.folder), lake.run("SHOW LOG").rows) == before


def test_cost_follows_the_rows_changed(lake):
    lake.run("CREATE TABLE t AS SELECT i AS id, hash(i) AS h FROM range(1000000) r(i)")
    whole = sum(stored_files(lake.folder).values())
    for sql, scanned in [
        ("DELETE FROM t WHERE id = 500000", 0.1),
        ("UPDATE t SET h = 0 WHERE id BETWEEN 1000 AND 1100", 0.1),
        ("MERGE INTO t USING (SELECT 70000 AS id) USING (id) WHEN MATCHED THEN UPDATE SET h = 1", 0.1),
        ("DELETE FROM t WHERE id % 2 = 0", None),
        ("DELETE FROM t WHERE id = 500001", 0.1),
        ("TRUNCATE t", 0),
    ]:
        before = sum(stored_files(lake.folder).values())
        job = lake.run(sql).job
        if scanned is not None:
            assert sum(stored_files(lake.folder).values()) - before < whole / 200, sql
            assert job["rows_scanned"] <= scanned * 1000000, sql


def test_many_small_deletes_leave_few_files_to_read(pair):
    pair.run("CREATE TABLE t AS SELECT i AS id FROM range(1000) r(i)")
    pair.run(*(f"DELETE FROM t WHERE id = {n * 37 % 1000}" for n in range(60)))
    pair.check("FROM t", ordered=True)
    assert int(pair.lake.run("SELECT count(*) FROM table_files('t')").value) <= 8
    check_pyiceberg(pair)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_pyiceberg_follows_merges_rollbacks_and_compaction(pair, layout):
    lake = pair.lake
    lake.run(f"CREATE TABLE t {layout} AS {ROWS.format(0, 60)}", "CREATE BRANCH dev")
    first = lake.run("SELECT snapshot_id FROM table_history('t')").value
    # The branch runs ahead in sequence numbers, which decide the files that a delete applies to.
    lake.run("USE BRANCH dev", *(f"INSERT INTO t {ROWS.format(n, n + 4)}" for n in range(60, 80, 4)))
    lake.run("DELETE FROM t WHERE id IN (1, 77)", "ALTER TABLE t ADD x INTEGER DEFAULT 5", "USE BRANCH main")
    lake.run("UPDATE t SET s = 'main' WHERE id = 16", "ALTER TABLE t ADD y VARCHAR", "ALTER TABLE t RENAME s TO z")
    for sql in [
        "MERGE BRANCH dev",
        "UPDATE t SET x = 6, y = 'y' WHERE id IN (2, 78)",
        "OPTIMIZE TABLE t REWRITE MANIFESTS",
        "OPTIMIZE TABLE t",
        "DELETE FROM t WHERE id = 3",
        f"ROLLBACK TABLE t TO SNAPSHOT '{first}'",
        "DELETE FROM t WHERE id = 4",
        "VACUUM CATALOG OLDER_THAN '9999-01-01'",
        "TRUNCATE t",
    ]:
        lake.run(sql)
        check_pyiceberg(pair)
