"""Branches and tags, and every way to name a version of a table."""

import pytest
from client import Lake, SqlError, shell, stored_files


def total(lake, table="t"):
    return lake.run(f"SELECT sum(a) FROM {table}").value


def heads(lake, kinds="BRANCHES"):
    return {name: commit for _, name, commit in lake.run(f"SHOW {kinds}").rows}


def fill(lake):
    """`t` adds up to 1 at the tag v1, to 11 on main and to 101 on dev. Returns what else names that first version."""
    lake.run("CREATE TABLE t AS SELECT 1 AS a", "CREATE VIEW v AS FROM t", "CREATE VIEW outer_view AS FROM lake.main.v")
    lake.run("CREATE MACRO scaled(x) AS x", "CREATE MACRO all_of_t() AS TABLE FROM t")
    lake.run("CREATE MACRO sum_of_t() AS (SELECT sum(a) FROM t)", "CREATE VIEW of_sum AS SELECT sum_of_t() AS a")
    lake.run("CREATE VIEW of_macros AS SELECT scaled(a) AS a FROM all_of_t()", "CREATE TAG v1", "CREATE BRANCH dev")
    commit, _, time, _ = lake.run("SHOW LOG").rows[0]
    snapshot = lake.run("SELECT snapshot_id FROM table_history('t')").value
    lake.run("INSERT INTO t VALUES (10)", "CREATE VIEW pinned AS FROM t AT TAG v1 UNION ALL FROM v AT BRANCH dev")
    lake.run("USE BRANCH dev", "INSERT INTO t VALUES (100)", "CREATE OR REPLACE MACRO scaled(x) AS -x")
    lake.run("CREATE SCHEMA s", "CREATE TABLE s.t AS SELECT 7 AS a", "CREATE VIEW s.w AS FROM t")
    lake.run("CREATE TYPE mood AS ENUM ('ok')", "CREATE MACRO only_here(x) AS 2 * x")
    lake.run("CREATE VIEW typed AS SELECT only_here(a) AS a, 'ok'::mood AS m FROM t", "USE BRANCH main")
    return {"commit": commit, "time": time, "snapshot": snapshot}


@pytest.fixture
def first(lake):
    return fill(lake)


@pytest.fixture(scope="module")
def fixed(shared_pair):
    """For tests that change nothing."""
    return shared_pair.lake, fill(shared_pair.lake)


REFERENCES = [
    ("BRANCH dev", "101"),
    ('branch "dev"', "101"),
    ("REF dev", "101"),
    ("REFERENCE v1", "1"),
    ("TAG v1", "1"),
    ('COMMIT "{commit}"', "1"),
    ("COMMIT {commit:.8}", "1"),
    ("REF {commit}", "1"),
    ("BRANCH dev AS OF '{time}'", "1"),
    ("BRANCH dev AS OF TIMESTAMP '9999-01-01'", "101"),
]
VERSIONS = [*REFERENCES, ("TIMESTAMP '{time}'", "1"), ("TIMESTAMP '9999-01-01'", "11")]


@pytest.mark.parametrize(("version", "expected"), VERSIONS)
def test_version_holds_for_a_table_and_through_views(fixed, version, expected):
    lake, first = fixed
    for name in ("t", "lake.main.t", "v", "outer_view", "of_sum"):
        assert total(lake, f"{name} AT {version.format(**first)}") == expected, name
        assert total(lake, name) == "11"


@pytest.mark.parametrize(("reference", "expected"), REFERENCES)
def test_use_create_and_assign_take_any_reference(lake, first, reference, expected):
    reference = reference.format(**first)
    lake.run(f"CREATE BRANCH b AT {reference} IN lake", f"CREATE TAG g FROM {reference}")
    lake.run("CREATE BRANCH b2", f"ALTER BRANCH b2 ASSIGN {reference}")
    lake.run("CREATE TAG g2", f"ALTER TAG g2 ASSIGN {reference} IN lake")
    assert [total(lake, f"t AT REF {name}") for name in ("b", "g", "b2", "g2")] == [expected] * 4
    lake.run(f"USE {reference} IN lake")
    assert total(lake, "outer_view") == expected
    assert lake.run("SHOW LOG").rows[0][0] == heads(lake)["b"] == heads(lake, "TAGS")["g2"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT a FROM t AT SNAPSHOT '{snapshot}'", "1"),
        ("SELECT a FROM t AT (VERSION => {snapshot})", "1"),
        ("SELECT a FROM t AT (TIMESTAMP => TIMESTAMPTZ '{time}')", "1"),
        ("SELECT max(t.a) FROM t AT BRANCH dev", "100"),
        ("SELECT max(x.b) FROM t AT BRANCH dev AS x(b)", "100"),
        ("SELECT max(x.a) FROM t x AT BRANCH dev WHERE true", "100"),
        ('SELECT max("Where".a) FROM t /* c */ AT -- c\n BRANCH dev "Where"', "100"),
        ("SELECT sum(x.a * y.a * t.a) FROM t AT BRANCH dev x, v AT TAG v1 y, t", "1111"),
        ("SELECT max(a) FROM t AT BRANCH dev ANTI JOIN t AT BRANCH main m USING (a)", "100"),
        ("FROM v AT BRANCH dev EXCEPT FROM v", "100"),
        ("SELECT a FROM t o WHERE NOT EXISTS (FROM t AT BRANCH dev WHERE a = o.a)", "10"),
        ("WITH c AS (FROM t AT BRANCH dev) SELECT max(x.a + y.a) FROM c x, t y", "110"),
        ("WITH RECURSIVE c(n) AS (FROM t AT TAG v1 UNION SELECT a FROM c, v AT REF dev) SELECT sum(n) FROM c", "101"),
        ("SELECT sum(a) FROM pinned", "102"),
        ("SELECT scaled(sum(a)) FROM of_macros AT TAG v1", "1"),
        ("SELECT sum_of_t() + a FROM of_sum AT BRANCH dev", "112"),
        ("SELECT sum(a) || min(m) FROM typed AT BRANCH dev", "202ok"),
        ("FROM s.t AT BRANCH dev", "7"),
        ("FROM lake.s.w AT BRANCH dev", "7"),
        ("SELECT column_name FROM (DESCRIBE typed AT BRANCH dev) OFFSET 1", "m"),
        ("SELECT max FROM (SUMMARIZE t AT BRANCH dev)", "100"),
        ("SELECT count(*) FROM TABLE(table_files('s.t')) AT BRANCH dev f", "1"),
        ("SELECT count(*) FROM TABLE(table_history('t')) AT TAG v1", "1"),
        ("SELECT 't AT BRANCH dev'", "t AT BRANCH dev"),
        ("SELECT branch AT TIME ZONE 'UTC' FROM (SELECT DATE '2024-01-01' AS branch)", "2024-01-01 00:00:00+00"),
    ],
)
def test_version_clause_fits_anywhere_in_a_query(fixed, query, expected):
    lake, first = fixed
    assert lake.run(query.format(**first)).value == expected


def test_explain_and_prepared_statements_resolve_versions_anew(lake, first):
    assert "s.t" in lake.run("EXPLAIN FROM s.w AT BRANCH dev").rows[0][1]
    assert "s.t" in lake.run("EXPLAIN ANALYZE FROM s.w AT BRANCH dev").rows[0][1]
    lake.run("PREPARE here AS SELECT sum(a) FROM v", "PREPARE there AS SELECT sum(a) FROM v AT BRANCH dev WHERE a > $1")
    lake.run("PREPARE put AS INSERT INTO t AT BRANCH dev VALUES ($1)", "PREPARE clear AS DELETE FROM t")
    for statement, expected in [
        ("SELECT 1", ["11", "101"]),
        ("EXECUTE put(1000)", ["11", "1101"]),
        ("USE TAG v1", ["1", "1101"]),
        ("USE BRANCH dev", ["1101", "1101"]),
        ("EXECUTE clear", [None, None]),
        ("ALTER BRANCH dev ASSIGN BRANCH main", ["11", "11"]),
    ]:
        lake.run(statement)
        assert [lake.run(f"EXECUTE {call}").value for call in ("here", "there(0)")] == expected, statement
    assert lake.run("USE BRANCH main", "PREPARE empty AS TRUNCATE t AT BRANCH dev", "EXECUTE empty").value == "2"
    assert (total(lake), total(lake, "t AT BRANCH dev")) == ("11", None)
    lake.run("DROP BRANCH dev")
    lake.refuses("EXECUTE there(0)", "no branch named dev")


# Each with a dataset, and what it adds up to afterwards on dev.
WRITES = [
    ("INSERT INTO t {at} VALUES (5)", "t", "106"),
    ("INSERT INTO lake.main.t {at} (a) SELECT a FROM t AT BRANCH main", "t", "112"),
    ("UPDATE t {at} SET a = t.a * 2 WHERE a > 1", "t", "201"),
    ("UPDATE t {at} x SET a = x.a + m.a FROM t AT BRANCH main m WHERE m.a = 10", "t", "121"),
    ("DELETE FROM t {at} USING t AT BRANCH main m WHERE t.a = m.a", "t", "100"),
    ("MERGE INTO t {at} USING t AT BRANCH main m ON t.a = m.a WHEN NOT MATCHED THEN INSERT", "t", "111"),
    ("TRUNCATE TABLE t {at}", "t", None),
    ("CREATE TABLE u {at} (a INTEGER)", "u", None),
    ("CREATE OR REPLACE TABLE t {at} PARTITION BY (a) AS FROM t AT BRANCH main", "t", "11"),
    ("CREATE VIEW w {at} AS FROM t", "w", "101"),
    ("ALTER TABLE t {at} RENAME TO u", "u", "101"),
    ("ALTER TABLE t {at} ADD b DOUBLE DEFAULT random()", "t", "101"),
    ("ALTER VIEW v {at} RENAME TO w", "w", "101"),
    ("DROP VIEW IF EXISTS v {at}", "t", "101"),
    ("CREATE SCHEMA other {at}", "t", "101"),
    ("OPTIMIZE TABLE t {at} (MIN_INPUT_FILES = 2)", "t", "101"),
    ("ROLLBACK TABLE t {at} TO SNAPSHOT '{snapshot}'", "t", "1"),
]


@pytest.mark.parametrize(("sql", "dataset", "expected"), WRITES)
def test_write_reaches_only_the_branch_that_it_names(lake, first, sql, dataset, expected):
    before = heads(lake)
    lake.run(sql.format(at="AT BRANCH dev", **first))
    assert total(lake, f"{dataset} AT BRANCH dev") == expected
    assert [name for name, commit in heads(lake).items() if commit != before[name]] == ["dev"]
    assert total(lake) == "11"


@pytest.mark.parametrize("sql", [sql for sql, *_ in WRITES])
@pytest.mark.parametrize("reference", ["TAG v1", "COMMIT {commit}"])
def test_tags_and_commits_refuse_writes(fixed, sql, reference):
    lake, first = fixed
    reference = reference.format(**first)
    before = heads(lake), heads(lake, "TAGS"), stored_files(lake.folder)
    lake.refuses(sql.format(at=f"AT {reference}", **first), f"Cannot write to {reference}")
    with Lake(lake.folder) as other:
        other.run(f"USE {reference}")
        other.refuses(sql.format(at="", **first), f"Cannot write to {reference}")
    assert (heads(lake), heads(lake, "TAGS"), stored_files(lake.folder)) == before


def test_writes_reach_a_schema_that_only_the_other_branch_has(lake, first, tmp_path):
    lake.run("CREATE TABLE s.u AT BRANCH dev AS FROM t", "INSERT INTO lake.s.u AT BRANCH dev FROM s.t AT BRANCH dev")
    lake.run("UPDATE s.u AT BRANCH dev SET a = 20 WHERE u.a = 10", "DELETE FROM s.u AT BRANCH dev WHERE a = 1")
    lake.run(f"COPY s.u AT BRANCH dev TO '{tmp_path}/u.csv'", f"COPY s.u AT BRANCH dev FROM '{tmp_path}/u.csv'")
    assert total(lake, "s.u AT BRANCH dev") == "54"
    lake.run("DROP SCHEMA s AT BRANCH dev CASCADE")
    lake.refuses("FROM s.u AT BRANCH dev", "does not exist")


def test_temporary_table_does_not_stand_in_for_a_branchs(lake, first):
    lake.run("CREATE TEMP TABLE t AS SELECT 9 AS a", "INSERT INTO t AT BRANCH dev VALUES (1000)")
    assert total(lake, "t AT BRANCH dev") == total(lake, "v AT BRANCH dev") == "1101"
    lake.refuses("DROP TABLE t AT BRANCH dev", "is in temp")
    assert lake.run("DROP TABLE lake.t AT BRANCH dev", "FROM t").rows == [("9",)]
    lake.refuses("FROM t AT BRANCH dev", "does not exist")


def test_default_never_takes_another_branchs_macro(lake, first):
    lake.run("USE BRANCH dev", "CREATE TABLE u (k INTEGER, a INTEGER DEFAULT scaled(5))", "USE BRANCH main")
    try:
        lake.run("INSERT INTO u AT BRANCH dev (k) VALUES (1)")
    except SqlError as refusal:
        assert "scaled" in str(refusal)
    else:
        assert total(lake, "u AT BRANCH dev") == "-5"


def test_transaction_keeps_a_snapshot_of_each_branch_and_writes_to_one(lake, first):
    lake.run("BEGIN", "INSERT INTO t AT BRANCH dev VALUES (1000)")
    assert (total(lake, "v AT BRANCH dev"), total(lake)) == ("1101", "11")
    with Lake(lake.folder) as other:
        other.run("TRUNCATE t", "DELETE FROM t AT BRANCH dev WHERE a = 1")
    assert (total(lake, "v AT BRANCH dev"), total(lake)) == ("1101", "11")
    lake.run("COMMIT", "BEGIN", "INSERT INTO t VALUES (5)")
    lake.refuses("TRUNCATE t AT BRANCH dev", "writes to one branch")
    lake.run("ROLLBACK")
    assert (total(lake, "v AT BRANCH dev"), total(lake)) == ("1100", None)


@pytest.mark.parametrize(
    "sql", ["CREATE TAG x", "DROP BRANCH dev", "ALTER TAG v1 ASSIGN BRANCH dev", "MERGE BRANCH dev", "VACUUM CATALOG"]
)
def test_references_do_not_move_inside_a_transaction(fixed, sql):
    with Lake(fixed[0].folder) as lake:
        lake.run("BEGIN")
        lake.refuses(sql, "inside a transaction")


def test_past_versions_have_the_columns_and_names_of_their_time(lake, first):
    lake.run("ALTER TABLE t ADD b INTEGER DEFAULT 2", "ALTER TABLE t DROP a", "ALTER TABLE t RENAME TO u")
    for table in ("t AT TAG v1", "t AT TIMESTAMP '{time}'", "u AT SNAPSHOT '{snapshot}'"):
        assert lake.run(f"FROM {table.format(**first)}").records == [{"a": "1"}]


@pytest.mark.parametrize(
    "name", ["2023-02-22", "etl/daily", "v1.2.3", "1e5", "007", "tag-x", "select", "größe", "Main", '"a b;\'c"', "cafe"]
)
def test_names_need_no_quotes_and_keep_their_spelling(lake, name):
    lake.run("CREATE TABLE t AS SELECT 1 AS a", f"CREATE BRANCH {name}", f"INSERT INTO t AT BRANCH {name} VALUES (2)")
    assert heads(lake).keys() == {"main", name.strip('"')}
    assert lake.run(f"SELECT (SELECT sum(a) FROM t AT BRANCH {name})").value == "3"
    assert len(lake.run(f"SHOW DIFF main {name}").rows) == 1
    lake.run(f"USE BRANCH {name}", f"MERGE BRANCH {name} INTO main", "USE BRANCH main", f"DROP BRANCH {name}")
    assert (total(lake), list(heads(lake))) == ("3", ["main"])


def test_create_and_drop_with_their_conditions(lake, first):
    before = heads(lake)
    lake.run("CREATE BRANCH IF NOT EXISTS dev", "CREATE TAG IF NOT EXISTS v1", "DROP BRANCH IF EXISTS nope")
    assert lake.run("SHOW TAGS IN lake").records == [{"type": "Tag", "refName": "v1", "commitHash": first["commit"]}]
    assert heads(lake) == before
    lake.run(f"DROP BRANCH dev AT COMMIT {before['dev']} IN lake", "DROP TAG IF EXISTS v1 FORCE")
    assert (list(heads(lake)), heads(lake, "TAGS")) == (["main"], {})
    lake.run(f"CREATE BRANCH back AT COMMIT {before['dev']}")
    assert total(lake, "t AT BRANCH back") == "101"


def test_branch_in_use_can_be_dropped_only_by_another_process(lake, first):
    lake.run("USE BRANCH dev")
    lake.refuses("DROP BRANCH dev", "in use")
    assert shell(lake.folder, "-c", "DROP BRANCH dev").returncode == 0
    lake.refuses("INSERT INTO t VALUES (1)", "dev")
    assert list(heads(lake)) == ["main"]
    assert lake.run("USE BRANCH main", "SELECT sum(a) FROM t").value == "11"


def test_switching_to_a_branch_that_lacks_the_schema_in_use(lake, first):
    assert lake.run("USE BRANCH dev", "USE s", "FROM t").value == "7"
    lake.run("USE BRANCH main")
    lake.refuses("FROM w", "does not exist")
    assert lake.run("USE lake.main", "SELECT sum(a) FROM t").value == "11"


def test_ref_option_chooses_the_reference(fixed):
    lake, first = fixed
    for name, expected in [("dev", "101"), ("v1", "1"), (first["commit"], "1")]:
        done = shell(lake.folder, "--ref", name, "--format", "csv", "-c", "SELECT sum(a) AS n FROM v")
        assert done.stdout.split() == ["n", expected]
    for name, cause in [("nope", "nope"), ("v1", "read-only")]:
        done = shell(lake.folder, "--ref", name, "-c", "TRUNCATE t")
        assert done.returncode != 0 and cause in done.stderr


def test_log_lists_both_sides_of_a_merge_newest_first(lake, first):
    on_dev, on_main = (lake.run(f"SHOW LOGS AT BRANCH {name} IN lake").rows for name in ("dev", "main"))
    log = lake.run("MERGE BRANCH dev", "SHOW LOG")
    assert [name for name, _ in log.columns] == ["commitHash", "authorName", "authorTimeStamp", "message"]
    assert (log.rows[0][0], log.rows[0][3]) == (heads(lake)["main"], "Merge dev into main")
    assert log.rows[1:] == sorted({*on_dev, *on_main}, key=lambda row: row[2], reverse=True)
    # What dev held at that time had not reached main.
    assert total(lake, f"t AT TIMESTAMP '{on_dev[0][2]}'") == "11"


@pytest.mark.parametrize(
    ("sql", "names"),
    [
        ("SHOW TABLES AT BRANCH dev IN s", ["s.t", "s.w"]),
        ("SHOW TABLES AT BRANCH dev FROM lake LIKE 't%'", ["main.t", "main.typed", "s.t"]),
        ("SHOW TABLES LIKE 'p%'", ["main.pinned"]),
        ("SHOW TABLES AT TAG v1 LIKE 'p%'", []),
        ("SHOW VIEWS AT REF dev IN lake.s", ["s.w"]),
        ("SHOW VIEWS LIKE '_'", ["main.v"]),
    ],
)
def test_datasets_are_listed_by_reference(fixed, sql, names):
    assert [".".join(row) for row in fixed[0].run(sql).rows] == names


def test_shown_definitions_make_the_same_datasets(lake):
    columns = "\"a b\" INTEGER NOT NULL, d DATE DEFAULT '2024-01-01', s STRUCT(x INTEGER[]), c VARCHAR COLLATE nocase"
    lake.run(
        "CREATE BRANCH dev",
        "USE BRANCH dev",
        f'CREATE TABLE t ({columns}) PARTITION BY (month(d)) LOCALSORT BY ("a b")',
    )
    lake.run("CREATE VIEW v (n) AS SELECT d FROM t AT BRANCH dev", "USE BRANCH main")
    for dataset in ("TABLE t", "VIEW v"):
        shown = lake.run(f"SHOW CREATE {dataset} AT BRANCH dev").rows
        assert lake.run(shown[0][1], f"SHOW CREATE {dataset}").rows == shown
        name = dataset.split()[1]
        assert lake.run(f"DESCRIBE {name}").rows == lake.run(f"DESCRIBE {name} AT BRANCH dev").rows


def test_diff_lists_tables_schemas_and_row_counts(lake):
    lake.run(*(f"CREATE TABLE {name} AS SELECT 1 AS a, 2 AS b, 3 AS c" for name in ("gone", "old", "same", "t")))
    lake.run("CREATE TAG v1", "DROP TABLE gone", "ALTER TABLE old RENAME TO renamed", "CREATE SCHEMA s")
    lake.run("CREATE VIEW s.v AS FROM t", "INSERT INTO t FROM t", "ALTER TABLE t ALTER a TYPE BIGINT")
    lake.run("ALTER TABLE t RENAME b TO x", "ALTER TABLE t DROP c", "ALTER TABLE t ADD c DATE")
    columns = "changed a from INTEGER to BIGINT; renamed b to x; dropped c; added c DATE"
    assert lake.run("SHOW DIFF v1 main").rows == [
        ("main.gone", "table", "DROPPED", "1", None, None),
        ("main.renamed", "table", "RENAMED", "1", "1", "was named main.old"),
        ("main.t", "table", "CHANGED", "1", "2", columns),
        ("s", "schema", "ADDED", None, None, None),
        ("s.v", "view", "ADDED", None, None, None),
    ]
    assert lake.run("SHOW DIFF BRANCH main TAG v1").rows[0] == ("main.gone", "table", "ADDED", None, "1", None)
    assert lake.run(f"SHOW DIFF main COMMIT {heads(lake)['main']}").rows == []


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("CREATE BRANCH dev", "already is a branch named dev"),
        ("CREATE BRANCH IF NOT EXISTS v1", "already is a tag named v1"),
        ("CREATE BRANCH", "name of a branch"),
        ("CREATE BRANCH a b", '"b"'),
        (f"CREATE BRANCH {'x' * 5000}", "bytes"),
        ("CREATE TAG {commit}", "hash"),
        ("CREATE TAG x AT BRANCH nope", "no branch named nope"),
        ("CREATE BRANCH x IN elsewhere", "no source named elsewhere"),
        ("DROP BRANCH main", "main"),
        ("DROP BRANCH nope", "nope"),
        ("DROP BRANCH v1", "v1 is a tag"),
        ("DROP BRANCH dev AT COMMIT {commit}", "it is at commit"),
        ("ALTER TAG dev ASSIGN BRANCH main", "dev is a branch"),
        ("ALTER BRANCH dev ASSIGN TAG nope", "no tag named nope"),
        ("ALTER BRANCH dev RENAME TO x", "ASSIGN"),
        ("USE TAG dev", "dev is a branch"),
        ("USE COMMIT 0123456789", "no commit 0123456789"),
        ("USE BRANCH dev AS OF '2001-01-01'", "no commit as old as"),
        ("MERGE BRANCH nope", "nope"),
        ("MERGE BRANCH dev INTO v1", "read-only"),
        ("MERGE BRANCH dev DRY RUN", "DRY RUN comes before"),
        ("MERGE BRANCH dev ON CONFLICT IGNORE", "OVERWRITE, DISCARD or CANCEL"),
        ("MERGE BRANCH dev ON CONFLICT DISCARD EXCEPT DISCARD t", "twice"),
        ("MERGE BRANCH dev ON CONFLICT CANCEL EXCEPT DISCARD t EXCEPT OVERWRITE main.t", "twice"),
        ("SHOW DIFF main", "name of a branch"),
        ("SHOW DIFF main nope", "nope"),
        ("SHOW LOG AT BRANCH nope", "nope"),
        ("SHOW CREATE VIEW t", "is a table"),
        ("FROM t AT BRANCH DEV", "no branch named DEV"),
        ("FROM t AT COMMIT ab", "too short"),
        ("FROM t AT SNAPSHOT '1'", "no snapshot 1"),
        ("FROM t AT TIMESTAMP '2001-01-01'", "no commit as old as"),
        ("FROM t AT TIMESTAMP '2999-13-45'", "timestamp"),
        ("FROM t AT (VERSION => NULL)", "NULL"),
        ("FROM v AT SNAPSHOT '{snapshot}'", "only tables have snapshots"),
        ("FROM pinned AT BRANCH dev", "pinned"),
        ("FROM s.t", "does not exist"),
        ("SELECT only_here(a) FROM t AT BRANCH dev", "only_here"),
        ("FROM of_macros AT BRANCH dev", "main.scaled, which is defined in another way on main"),
        ("WITH recent AS (FROM t) FROM recent AT BRANCH dev", "recent"),
        ("INSERT INTO t AT TIMESTAMP '9999-01-01' VALUES (1)", "read-only"),
        ("DELETE FROM t AT SNAPSHOT '{snapshot}'", "read-only"),
        ("CREATE TEMP TABLE x AT BRANCH dev (a INTEGER)", "temporary"),
    ],
    ids=lambda text: text[:50],
)
def test_bad_statement_names_its_cause_and_moves_nothing(fixed, sql, cause):
    lake, first = fixed
    before = heads(lake), heads(lake, "TAGS")
    lake.refuses(sql.format(**first), cause)
    assert (heads(lake), heads(lake, "TAGS"), total(lake)) == (*before, "11")


def test_table_as_a_query_only_reads_its_version(lake):
    lake.run("CREATE TABLE t AS SELECT 1 AS a", "CREATE BRANCH dev", "INSERT INTO t AT BRANCH dev VALUES (2)")
    assert lake.run("TABLE t AT BRANCH dev EXCEPT TABLE t").rows == [("2",)]
    assert lake.run("CREATE TABLE u AS TABLE t AT BRANCH dev", "SELECT count(*) FROM u").value == "2"
    assert lake.run("DELETE FROM t WHERE a IN (TABLE t AT BRANCH dev)").value == "1"
    assert lake.run("SELECT count(*) FROM t AT BRANCH dev").value == "2"


def test_definitions_at_a_branch_go_by_the_schema_in_use(lake):
    lake.run("CREATE SCHEMA log", "CREATE TABLE log.t (a INTEGER)", "CREATE TABLE t (b INTEGER)", "CREATE BRANCH dev")
    lake.run("USE log", "DROP TABLE t AT BRANCH dev", "CREATE TABLE u AT BRANCH dev (c INTEGER)")
    assert lake.run("SHOW TABLES AT BRANCH dev").rows == [("log", "u"), ("main", "t")]
    assert lake.run("SHOW log.t").rows[0][0] == "a"
    lake.run("ATTACH ':memory:' AS elsewhere", "USE elsewhere")
    lake.refuses("CREATE TABLE k AT BRANCH dev AS SELECT 1", "has no branches")


def test_views_own_time_is_never_read_on_the_wrong_branch(lake):
    lake.run("CREATE TABLE t AS SELECT 1 AS a", "CREATE BRANCH dev", "USE BRANCH dev", "INSERT INTO t VALUES (2)")
    assert lake.run("CREATE VIEW v AS SELECT count(*) FROM t AT now() + INTERVAL 1 QUARTER", "FROM v").value == "2"
    lake.run("USE BRANCH main")
    lake.refuses("FROM v AT BRANCH dev", "USE that reference")


def test_prepared_statement_that_reads_no_table_follows_views_and_macros(lake):
    lake.run("CREATE MACRO m() AS 1", "CREATE VIEW v AS SELECT 10 AS a", "PREPARE p AS SELECT a + m() FROM v")
    lake.run("CREATE BRANCH dev", "USE BRANCH dev", "CREATE OR REPLACE MACRO m() AS 2")
    assert lake.run("CREATE OR REPLACE VIEW v AS SELECT 20 AS a", "EXECUTE p").value == "22"
    assert lake.run("USE BRANCH main", "EXECUTE p").value == "11"


@pytest.mark.parametrize("name", ["view", "schema", "copy"])
def test_version_of_a_table_named_like_a_keyword_is_its_alone(lake, name):
    lake.run(f'CREATE TABLE "{name}" AS SELECT 1 AS a', "CREATE TABLE w AS SELECT 'old' AS s", "CREATE BRANCH before")
    assert lake.run("UPDATE w SET s = 'new'", f"SELECT s FROM {name} x AT BRANCH before, w").value == "new"
