"""Columns are added, dropped, renamed and widened without touching the files written before."""

import pytest
from client import stored_files
from test_row_changes import check_pyiceberg

ROWS = "SELECT i::INTEGER AS id, (i % 3)::SMALLINT AS k, 's' || nullif(i % 7, 0) AS s, [i] AS l FROM range(5000) r(i)"


def check_all(pair, *conditions):
    """In this process, whose caches hold the table as it was, and in a new one."""
    for _ in range(2):
        pair.check("DESCRIBE t")
        pair.check("SELECT count(*), count(COLUMNS(*)), min(COLUMNS(*)), max(COLUMNS(*)), sum(hash(t)) FROM t")
        for condition in conditions:
            pair.check(f"SELECT count(*), sum(hash(t)) FROM t WHERE {condition}")
        pair.lake.restart()


DEFAULTS = [
    ("INTEGER", "NULL", "1"),
    ("INTEGER", "-2 * 3", "1"),
    ("UTINYINT", "255", "0"),
    ("UBIGINT", "18446744073709551615", "0"),
    ("BOOLEAN", "true", "false"),
    ("FLOAT", "0.1", "2"),
    ("DOUBLE", "'nan'", "2"),
    ("DECIMAL(9, 2)", "-0.5", "2"),
    ("VARCHAR", "''", "'x'"),
    ("VARCHAR", "'it''s \"größe\"'", "'x'"),
    ("BLOB", "'\\x00\\xFF'", "'x'"),
    ("DATE", "'1969-12-31'", "'2024-01-01'"),
    ("DATE", "'infinity'", "'2024-01-01'"),
    ("TIME", "'01:02:03.5'", "'00:00:00'"),
    ("TIMESTAMP", "'2024-02-29 01:02:03.000004'", "'1960-01-01'"),
    ("TIMESTAMPTZ", "'2024-02-29 03:00:00+02'", "'1960-01-01'"),
    ("UUID", "'f79c3e09-677c-4bbd-a479-3f349cb785e7'", "'00000000-0000-0000-0000-000000000000'"),
    ("ENUM('b', 'a')", "'a'", "'b'"),
    ("INTEGER[]", "[1, NULL]", "[]"),
    ("STRUCT(a INTEGER, b VARCHAR[])", "NULL", "{'a': 1, 'b': ['x']}"),
    ("MAP(VARCHAR, INTEGER)", "MAP {'k': 1}", "MAP {}"),
]


@pytest.mark.parametrize(("type_name", "default", "other"), DEFAULTS)
def test_added_column_has_its_default_in_old_rows(pair, type_name, default, other):
    pair.run(
        "CREATE TABLE t AS SELECT i AS id FROM range(5) r(i)", f"ALTER TABLE t ADD c {type_name} DEFAULT {default}"
    )
    conditions = [f"c = ({default})::{type_name}", f"c <> ({other})::{type_name}", "c IS NULL"]
    for condition in conditions:
        pair.check(f"FROM t WHERE {condition}")
    pair.run("INSERT INTO t (id) VALUES (5)", "INSERT INTO t VALUES (6, NULL)", "UPDATE t SET id = -1 WHERE id = 0")
    pair.run(f"ALTER TABLE t ALTER c SET DEFAULT {other}", "INSERT INTO t (id) VALUES (7)")
    pair.run("ALTER TABLE t ALTER c DROP DEFAULT", "INSERT INTO t (id) VALUES (8)")
    check_all(pair, *conditions)
    if type_name != "UUID":  # PyIceberg cannot make a column of a UUID's default.
        check_pyiceberg(pair)


def test_default_is_computed_once_unless_it_is_volatile(lake):
    lake.run("CREATE TABLE t AS FROM range(100)", "ALTER TABLE t ADD seen TIMESTAMPTZ DEFAULT now()")
    before = lake.run("ALTER TABLE t ADD key UUID DEFAULT uuid()", "FROM t").rows
    assert [len(set(column)) for column in zip(*before, strict=True)] == [100, 1, 100]
    lake.restart()
    assert lake.run("FROM t").rows == before


@pytest.mark.parametrize("layout", ["", "PARTITION BY (c)", "PARTITION BY (bucket(3, c))", "LOCALSORT BY (c)"])
@pytest.mark.parametrize(
    ("narrow", "wide", "large"),
    [
        ("TINYINT", "SMALLINT", "30000"),
        ("INTEGER", "BIGINT", "-5000000000"),
        ("USMALLINT", "int8", "-1"),
        ("DECIMAL(4, 1)", "DECIMAL(30, 1)", "123456789012345678901.5"),
        ("FLOAT", "DOUBLE", "1e300"),
    ],
)
def test_widened_column_reads_old_and_new_files(pair, narrow, wide, large, layout):
    if narrow == "FLOAT" and "PARTITION" in layout:
        layout = "PARTITION BY (id)"
    pair.create("t", f"SELECT i AS id, (nullif(i, 3) * 1.1)::{narrow} AS c FROM range(6) r(i)", layout)
    pair.run(f"ALTER TABLE t ADD d {narrow} DEFAULT 1.1")
    pair.check("FROM t")
    pair.run(*(f"ALTER TABLE t ALTER {column} TYPE {wide}" for column in "cd"))
    pair.run(f"INSERT INTO t VALUES (6, {large}, {large}), (7, 0, 0)", "DELETE FROM t WHERE id = 1")
    check_all(pair, f"c = {large}", "c = 0", "c > 2.2", "d > 1.1")
    check_pyiceberg(pair)
    pair.lake.run("OPTIMIZE TABLE t (MIN_INPUT_FILES = 2)")
    pair.check("FROM t")


SEQUENCES = {
    "swap names": ["RENAME id TO x", "RENAME k TO id", "RENAME x TO k"],
    "drop and add again": ["DROP s", "ADD s VARCHAR", "DROP l", "ADD l INTEGER DEFAULT 4"],
    "drop the first": ["DROP COLUMN id", "ADD COLUMN id DATE"],
    "change case": ["RENAME s TO S", 'RENAME l TO "a.b ""c"""'],
    "no change": ["ADD COLUMN IF NOT EXISTS s INTEGER", "DROP COLUMN IF EXISTS nope", "ALTER id TYPE INTEGER"],
    "named rowid": ["RENAME s TO rowid"],
    "named as in delete files": ["RENAME s TO file_path", "ADD pos BIGINT DEFAULT 1"],
}


@pytest.mark.parametrize("layout", ["", "PARTITION BY (k)", "LOCALSORT BY (k)"])
@pytest.mark.parametrize("actions", SEQUENCES.values(), ids=SEQUENCES)
def test_columns_keep_their_identity(pair, actions, layout):
    pair.create("t", ROWS, layout)
    pair.check("SELECT sum(hash(t)) FROM t")
    data = pair.lake.run("SELECT file_path FROM table_files('t')").rows
    pair.run(*(f"ALTER TABLE t {action}" for action in actions))
    assert pair.lake.run("SELECT file_path FROM table_files('t')").rows == data
    pair.run(
        "INSERT INTO t FROM t WHERE k = 1", "DELETE FROM t WHERE k = 2", "UPDATE t SET k = 5 WHERE hash(t) % 9 = 0"
    )
    check_all(pair, "k = 1", "id IS NULL")


def test_no_old_column_is_left(pair):
    pair.run("CREATE TABLE t AS SELECT i AS a FROM range(9) r(i)", "DELETE FROM t WHERE a = 1")
    pair.run("ALTER TABLE t ADD b INTEGER DEFAULT 2", "ALTER TABLE t DROP a")
    check_all(pair, "b = 2")
    check_pyiceberg(pair)


@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK"])
def test_transaction_alters_and_writes(pair, end):
    pair.run(f"CREATE TABLE t AS {ROWS}", "BEGIN", "ALTER TABLE t ADD c INTEGER DEFAULT 1", "ALTER TABLE t DROP l")
    pair.run("ALTER TABLE t RENAME TO u", "ALTER TABLE u RENAME s TO z", "INSERT INTO u VALUES (-1, 0, 'new', 2)")
    pair.run("CREATE TABLE t AS FROM u WHERE c = 2 OR id < 3", end)
    pair.check("SHOW TABLES")
    check_all(pair)


def test_views_and_prepared_statements_follow_the_table(pair):
    pair.run(f"CREATE TABLE t AS {ROWS} LIMIT 3", "CREATE VIEW v AS SELECT id, s FROM t", "CREATE VIEW star AS FROM t")
    pair.lake.run("PREPARE p AS FROM t", "EXECUTE p")
    pair.run("ALTER TABLE t DROP k", "ALTER TABLE t ADD c INTEGER DEFAULT 1", "ALTER TABLE t ALTER id TYPE BIGINT")
    pair.run("ALTER VIEW v RENAME TO w")
    pair.check("FROM w")
    assert pair.lake.run("EXECUTE p").rows == pair.check("FROM star").rows
    pair.run("ALTER TABLE t DROP s")
    pair.lake.refuses("FROM w", '"s"')


def test_nulls_can_be_allowed(pair):
    pair.run("CREATE TABLE t (id INTEGER NOT NULL, b INTEGER NOT NULL)", "INSERT INTO t VALUES (1, 1)")
    pair.run("ALTER TABLE t ALTER id DROP NOT NULL", "ALTER TABLE t RENAME b TO c", "INSERT INTO t VALUES (NULL, 2)")
    pair.lake.refuses("INSERT INTO t VALUES (3, NULL)", "t.c")
    check_all(pair, "id IS NULL")
    check_pyiceberg(pair)


@pytest.fixture(scope="module")
def fixed(shared_pair):
    lake = shared_pair.lake
    lake.run(f"CREATE TABLE t PARTITION BY (k) LOCALSORT BY (s) AS SELECT *, 1.5 AS x, {{'a': 1}} AS st FROM ({ROWS})")
    lake.run("CREATE TABLE one (a INTEGER)", "CREATE VIEW v AS FROM t")
    return lake


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("t ADD ID INTEGER", "already exists"),
        ("t ADD c nosuchtype", "nosuchtype"),
        ("t ADD c INTEGER DEFAULT 'x'", "convert"),
        ("t ADD c INTEGER DEFAULT id", "column names"),
        ("t ADD c INTEGER DEFAULT (random() * 1e30 + 1e20)", "out of range"),
        ("t ADD c INTEGER NOT NULL", "constraints"),
        ("t DROP nope", "nope"),
        ("t DROP k", "partitioned"),
        ("t DROP s", "sorted"),
        ("one DROP a", "only column"),
        ("t RENAME id TO S", "already exists"),
        ("t RENAME nope TO c", "nope"),
        ("t RENAME TO V", "already exists"),
        ("nope RENAME TO u", "nope"),
        ("t ALTER id TYPE SMALLINT", "can only widen"),
        ("t ALTER id TYPE UBIGINT", "can only widen"),
        ("t ALTER id TYPE VARCHAR", "can only widen"),
        ("t ALTER x TYPE DECIMAL(9, 2)", "can only widen"),
        ("t ALTER id TYPE BIGINT USING id + 1", "USING"),
        ("t ALTER id TYPE BIGINT USING id::TINYINT", "USING"),
        ("t ALTER id SET NOT NULL", "SET NOT NULL"),
        ("t ADD PRIMARY KEY (id)", "primary key"),
        ("t ADD COLUMN st.b INTEGER", "not supported"),
        ("t DROP COLUMN st.a", "not supported"),
        ("v ADD c INTEGER", "view"),
        ("sys.reflections ADD c INTEGER", "sys.reflections"),
    ],
)
def test_refused_change_names_its_cause_and_leaves_nothing(fixed, action, cause):
    before = stored_files(fixed.folder), fixed.run("SHOW LOG").rows
    fixed.refuses(f"ALTER TABLE {action}", cause)
    assert (stored_files(fixed.folder), fixed.run("SHOW LOG").rows) == before


@pytest.mark.parametrize("kind", ["FLOAT[768]", "VARCHAR[50]", "STRUCT(a INTEGER[40], b VARCHAR)", "INTEGER[3][]"])
def test_added_array_is_null_in_files_of_many_rows(pair, kind):
    pair.create("t", "FROM range(5000) r(id)")
    pair.run(f"ALTER TABLE t ADD c {kind}")
    pair.check("SELECT id, c FROM t WHERE id % 1000 = 999")


def test_explain_analyze_of_an_added_column_fills_it_too(lake):
    lake.run("CREATE TABLE t AS SELECT 1 AS a", "EXPLAIN ANALYZE ALTER TABLE t ADD z DATE DEFAULT 'infinity'")
    assert lake.run("FROM t").rows == [("1", "infinity")]
