"""What MERGE BRANCH combines, and what it refuses, case by case."""

import pytest
from client import Lake, stored_files

SETUP = [
    "CREATE TABLE t (id INTEGER NOT NULL, a INTEGER, b VARCHAR)",
    "INSERT INTO t SELECT i, i * 10, 'b' || i FROM range(6) r(i)",
    "INSERT INTO t SELECT i, i * 10, 'b' || i FROM range(6, 12) r(i)",
    "CREATE VIEW v AS SELECT id FROM t",
    "CREATE MACRO m(x) AS x + 1",
    "CREATE SCHEMA s",
]
APPEND = "INSERT INTO t (id) VALUES (100)"
OPTIMIZE = "OPTIMIZE TABLE t (MIN_INPUT_FILES = 2)"
DIRECTIONS = pytest.mark.parametrize(("source", "target"), [("dev", "main"), ("main", "dev")])


def diverge(lake, on_main, on_dev):
    """Each side's statements are separated by semicolons. Ends on main."""
    lake.run("CREATE BRANCH dev", "USE BRANCH dev", *on_dev.split("; "), "USE BRANCH main", *on_main.split("; "))


def ids(lake, table="t"):
    return [int(value) for (value,) in lake.run(f"SELECT id FROM {table} ORDER BY id").rows]


COMMUTING = {
    "appends": (APPEND, "INSERT INTO t VALUES (101, 1, 'x')"),
    "equal appends": (APPEND, APPEND),
    "deletes in one file": ("DELETE FROM t WHERE id = 1", "DELETE FROM t WHERE id IN (2, 3)"),
    "deletes that empty a file together": ("DELETE FROM t WHERE id < 3", "DELETE FROM t WHERE id BETWEEN 3 AND 5"),
    "deletes of a file each": ("DELETE FROM t WHERE id < 6", "DELETE FROM t WHERE id >= 6"),
    "updates": (
        "UPDATE t SET a = -1 WHERE id = 1; UPDATE t SET a = -2 WHERE id = 1",
        "UPDATE t SET b = '' WHERE id = 2",
    ),
    "truncate and append": ("TRUNCATE t", APPEND),
    "added columns": ("ALTER TABLE t ADD x INTEGER DEFAULT 1", "ALTER TABLE t ADD y STRUCT(p INTEGER, q DATE[])"),
    "added columns with rows": (
        "ALTER TABLE t ADD x INTEGER; INSERT INTO t (id, x) VALUES (100, 1)",
        "ALTER TABLE t ADD y VARCHAR DEFAULT 'old'; INSERT INTO t (id, y) VALUES (101, 'new')",
    ),
    "renamed column and update": ("UPDATE t SET a = 7 WHERE id = 1", "ALTER TABLE t RENAME a TO z"),
    "equal renames": ("ALTER TABLE t RENAME a TO z", "ALTER TABLE t RENAME a TO z"),
    "dropped column and delete": ("DELETE FROM t WHERE a = 10", "ALTER TABLE t DROP a"),
    "column dropped and added again": (
        "DELETE FROM t WHERE a = 10",
        "ALTER TABLE t DROP a; ALTER TABLE t ADD a DATE",
    ),
    "widening and append": (APPEND, "ALTER TABLE t ALTER a TYPE BIGINT; INSERT INTO t VALUES (101, 1e12, '')"),
    "nulls allowed and append": (APPEND, "ALTER TABLE t ALTER id DROP NOT NULL; INSERT INTO t (a) VALUES (1)"),
    "renamed and widened column": ("ALTER TABLE t ALTER a TYPE BIGINT", "ALTER TABLE t RENAME a TO z"),
    "both optimize": (OPTIMIZE, OPTIMIZE),
    "optimize and append": (OPTIMIZE, APPEND),
    "optimize and added column": (OPTIMIZE, "ALTER TABLE t ADD x INTEGER DEFAULT 1"),
}


@DIRECTIONS
@pytest.mark.parametrize(("on_main", "on_dev"), COMMUTING.values(), ids=COMMUTING)
def test_changes_that_commute_merge_as_if_made_in_turn(pair, on_main, on_dev, source, target):
    pair.run(*SETUP)
    diverge(pair.lake, on_main, on_dev)
    for sql in dict.fromkeys([on_main, on_dev]) if "RENAME" in on_main else [on_main, on_dev]:
        pair.oracle.run("" if sql == OPTIMIZE else sql)
    columns = ", ".join(sorted(name for name, _ in pair.oracle.answer("FROM t").columns))
    merge = f"MERGE BRANCH {source} INTO {target}"
    assert pair.lake.run(merge).rows == [(f"Merged {source} into {target}", None, "SUCCESS")]
    assert "nothing to merge" in pair.lake.run(merge).rows[0][0]
    pair.lake.run(f"MERGE BRANCH {target} INTO {source}", merge)
    for branch in (target, source):
        assert len(pair.lake.run(f"USE BRANCH {branch}", "FROM t").columns) == len(columns.split())
        pair.check(f"SELECT {columns} FROM t")
        pair.check("SELECT count(*), min(id), max(id), count(id) FROM t")
        pair.lake.restart()


SAME_ROWS = "both sides deleted or updated the same rows"
SAME_FILES = "both sides deleted, updated or compacted the same rows"
DROPPED = "one side dropped it while the other changed it"
SAME_NAME = "both sides made something of this name"
CONFLICTS = [
    ("UPDATE t SET a = 1 WHERE id = 1", "UPDATE t SET b = '' WHERE id = 1", "main.t", SAME_ROWS),
    ("UPDATE t SET a = 1 WHERE id = 1", "DELETE FROM t WHERE id < 3", "main.t", SAME_ROWS),
    ("DELETE FROM t WHERE id IN (1, 2)", "DELETE FROM t WHERE id IN (2, 3)", "main.t", SAME_ROWS),
    ("TRUNCATE t", "UPDATE t SET a = 1 WHERE id = 1", "main.t", SAME_FILES),
    (OPTIMIZE, "DELETE FROM t WHERE id = 1", "main.t", SAME_FILES),
    (OPTIMIZE, f"{APPEND}; {OPTIMIZE}", "main.t", SAME_FILES),
    ("ALTER TABLE t ADD x INTEGER", "ALTER TABLE t ADD X INTEGER", "main.t", "both sides made a column named x"),
    ("ALTER TABLE t ADD x INTEGER", "ALTER TABLE t RENAME a TO x", "main.t", "both sides made a column named x"),
    ("ALTER TABLE t RENAME a TO x", "ALTER TABLE t RENAME a TO y", "main.t", "both sides changed the column"),
    ("ALTER TABLE t DROP a", "ALTER TABLE t ALTER a TYPE BIGINT", "main.t", "both sides changed the column a"),
    ("ALTER TABLE t ALTER a SET DEFAULT 1", "ALTER TABLE t ALTER a SET DEFAULT 2", "main.t", "changed the column a"),
    ("ALTER TABLE t DROP a; ALTER TABLE t DROP b", "ALTER TABLE t DROP id", "main.t", "dropped every column"),
    (
        "ALTER TABLE t ADD x DOUBLE DEFAULT random()",
        APPEND,
        "main.t",
        "x, which was added by writing its default",
    ),
    ("ALTER TABLE t DROP a", "UPDATE t SET a = 1", "main.t", "dropped the column a while the other wrote rows with it"),
    ("DROP TABLE t", APPEND, "main.t", DROPPED),
    ("DROP TABLE t; CREATE TABLE t (id INTEGER)", APPEND, "main.t", "one side"),
    ("CREATE OR REPLACE TABLE t AS FROM t", APPEND, "main.t", "one side replaced it while the other changed it"),
    ("ALTER TABLE t RENAME TO t1", "ALTER TABLE t RENAME TO t2", "main.t", "both sides renamed it"),
    ("CREATE TABLE u (a INTEGER)", "CREATE TABLE u (a INTEGER)", "main.u", SAME_NAME),
    ("CREATE VIEW u AS SELECT 1", "ALTER TABLE t RENAME TO u", "main.u", SAME_NAME),
    ("CREATE OR REPLACE VIEW v AS SELECT 1", "CREATE OR REPLACE VIEW v AS SELECT 2", "main.v", "redefined it"),
    ("CREATE OR REPLACE MACRO m(x) AS 1", "DROP MACRO m", "main.m", DROPPED),
    ("DROP SCHEMA s", "CREATE TABLE s.u (a INTEGER)", "s.u", "one side dropped its schema while the other wrote to it"),
]


@DIRECTIONS
@pytest.mark.parametrize(("on_main", "on_dev", "name", "cause"), CONFLICTS, ids=[" / ".join(c[:2]) for c in CONFLICTS])
def test_conflict_names_the_table_and_the_cause_and_changes_nothing(lake, on_main, on_dev, name, cause, source, target):
    lake.run(*SETUP, "CREATE TABLE calm AS SELECT 0 AS id")
    diverge(lake, f"{on_main}; INSERT INTO calm VALUES (1)", f"{on_dev}; INSERT INTO calm VALUES (2)")
    before = lake.run("SHOW BRANCHES").rows, stored_files(lake.folder)
    summary, (message, content, status) = lake.run(f"MERGE BRANCH DRY RUN {source} INTO {target}").rows
    assert summary == (f"Cannot merge {source} into {target}", None, "FAILURE")
    assert content.startswith(name) and cause in message.lower() and status == "CONFLICT"
    for ending in ("", "ON CONFLICT CANCEL"):
        lake.refuses(f"MERGE BRANCH {source} INTO {target} {ending}", f"{content}: {message}")
    assert (lake.run("SHOW BRANCHES").rows, stored_files(lake.folder)) == before

    lake.run(f"CREATE BRANCH trial AT BRANCH {target}", f"CREATE TAG kept AT BRANCH {target}")
    for into, resolution, winner in [("trial", "OVERWRITE", source), (target, "DISCARD", "kept")]:
        lake.run(f"MERGE BRANCH {source} INTO {into} ON CONFLICT {resolution}")
        assert [row[0] for row in lake.run(f"SHOW DIFF {winner} {into}").rows] == ["main.calm"], resolution
        assert ids(lake, f"calm AT BRANCH {into}") == [0, 1, 2]


@pytest.mark.parametrize(
    ("clause", "winners"),
    [
        ("OVERWRITE", "ddd"),
        ("DISCARD", "mmm"),
        ("OVERWRITE EXCEPT DISCARD lake.main.x, s.z", "mdm"),
        ("DISCARD EXCEPT OVERWRITE Y", "mdm"),
        ("CANCEL EXCEPT OVERWRITE x, lake.s.z EXCEPT DISCARD lake.y", "dmd"),
        ("OVERWRITE EXCEPT CANCEL y", None),
    ],
)
def test_each_table_is_resolved_as_told(lake, clause, winners):
    tables = ["main.x", "main.y", "s.z"]
    lake.run("CREATE SCHEMA s", *(f"CREATE TABLE {table} AS SELECT '' AS side" for table in tables))
    diverge(lake, *("; ".join(f"UPDATE {table} SET side = '{side}'" for table in tables) for side in "md"))
    merge = f"dev INTO main IN lake ON CONFLICT {clause}"
    planned = lake.run(f"MERGE BRANCH DRY RUN {merge}").rows[1:]
    if winners:
        assert lake.run(f"MERGE BRANCH {merge}").rows[1:] == planned
        statuses = ["OVERWRITTEN" if side == "d" else "DISCARDED" for side in winners]
        assert sorted(row[1:] for row in planned) == list(zip(tables, statuses, strict=True))
    else:
        lake.refuses(f"MERGE BRANCH {merge}", "Conflicts in main.y: ")
    assert "".join(lake.run(f"FROM {table}").value for table in tables) == (winners or "mmm")


def test_exception_for_a_table_that_neither_side_has_is_refused(lake):
    lake.run(*SETUP)
    diverge(lake, "UPDATE t SET a = 1", "UPDATE t SET a = 2")
    lake.refuses("MERGE BRANCH dev ON CONFLICT OVERWRITE EXCEPT DISCARD typo", "typo")


def test_dry_run_of_a_good_merge_changes_nothing(lake):
    lake.run(*SETUP)
    diverge(lake, "DELETE FROM t WHERE id = 1", "DELETE FROM t WHERE id = 2")
    before = lake.run("SHOW BRANCHES").rows, stored_files(lake.folder)
    assert lake.run("MERGE BRANCH DRY RUN dev").rows == [("Would merge dev into main", None, "SUCCESS")]
    assert (lake.run("SHOW BRANCHES").rows, stored_files(lake.folder)) == before


@DIRECTIONS
def test_rows_follow_tables_that_swap_names(lake, source, target):
    lake.run("CREATE TABLE x AS SELECT 1 AS id", "CREATE TABLE y AS SELECT 2 AS id")
    swap = "ALTER TABLE x RENAME TO z; ALTER TABLE y RENAME TO x; ALTER TABLE z RENAME TO y"
    diverge(lake, "INSERT INTO x VALUES (10); INSERT INTO y VALUES (20)", swap)
    lake.run(f"MERGE BRANCH {source} INTO {target}", f"USE BRANCH {target}")
    assert (ids(lake, "x"), ids(lake, "y")) == ([2, 20], [1, 10])


def test_every_kind_of_content_is_merged(lake):
    lake.run(*SETUP)
    both = "CREATE SCHEMA fresh; DROP VIEW v"
    on_dev = "CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE fresh.u AS SELECT 'ok'::mood AS c; DROP SCHEMA s"
    diverge(
        lake, f"{both}; CREATE OR REPLACE MACRO m(x) AS x + 2", f"{both}; {on_dev}; CREATE MACRO f() AS TABLE FROM t"
    )
    lake.run("MERGE BRANCH dev")
    assert lake.run("SELECT m(1), c, 'ok'::mood, (SELECT count(*) FROM f()) FROM fresh.u").rows == [
        ("3", "ok", "ok", "12")
    ]
    lake.refuses("FROM v", "v does not exist")
    lake.refuses("CREATE TABLE s.u (a INTEGER)", "s does not exist")


def test_rows_that_arrive_by_several_routes_arrive_once(lake):
    lake.run("CREATE TABLE t AS SELECT 0 AS id", "CREATE BRANCH a", "INSERT INTO t AT BRANCH a VALUES (1), (2)")
    lake.run("CREATE BRANCH b AT BRANCH a", "DELETE FROM t AT BRANCH b WHERE id = 1", "INSERT INTO t VALUES (3)")
    lake.run("MERGE BRANCH a", "INSERT INTO t AT BRANCH a VALUES (4)", "MERGE BRANCH b", "MERGE BRANCH a INTO b")
    lake.run("MERGE BRANCH b", "MERGE BRANCH a")
    assert ids(lake) == [0, 2, 3, 4]


@pytest.mark.parametrize("upkeep", ["SELECT 1", "VACUUM CATALOG OLDER_THAN '9999-01-01'"])
def test_branches_that_merge_each_other_crosswise_stay_mergeable(lake, upkeep):
    lake.run("CREATE TABLE t AS SELECT i AS id FROM range(10) r(i)", "CREATE BRANCH dev")
    for n in range(3):
        lake.run(f"DELETE FROM t WHERE id = {n}", f"UPDATE t AT BRANCH dev SET id = id + 10 WHERE id = {9 - n}")
        lake.run("CREATE TAG was", "MERGE BRANCH dev", "MERGE BRANCH was INTO dev", "DROP TAG was", upkeep)
    lake.run("MERGE BRANCH dev")
    assert ids(lake) == ids(lake, "t AT BRANCH dev") == [3, 4, 5, 6, 17, 18, 19]


def test_rollback_is_merged_like_any_change(lake):
    lake.run("CREATE TABLE t AS SELECT i AS id FROM range(3) r(i)")
    first = lake.run("SELECT snapshot_id FROM table_history('t')").value
    lake.run("DELETE FROM t WHERE id = 1", "INSERT INTO t VALUES (3)")
    diverge(lake, APPEND, f"ROLLBACK TABLE t TO SNAPSHOT '{first}'")
    lake.run("MERGE BRANCH dev")
    assert ids(lake) == [0, 1, 2, 100]


def test_open_transaction_commits_on_top_of_a_merge(lake):
    lake.run(*SETUP)
    diverge(lake, APPEND, "DELETE FROM t WHERE id < 10; ALTER TABLE t ADD x INTEGER DEFAULT 5")
    with Lake(lake.folder) as other:
        other.run("BEGIN", "UPDATE t SET id = 200 WHERE id = 11")
        lake.run("MERGE BRANCH dev")
        other.run("COMMIT")
    assert lake.run("SELECT id, x FROM t ORDER BY id").rows == [("10", "5"), ("100", "5"), ("200", "5")]


def test_three_bases_that_conflict_with_each_other(lake):
    lake.run("CREATE TABLE t AS SELECT 0 AS id")
    for n, name in enumerate("abc", 1):
        lake.run(f"CREATE BRANCH {name}", f"UPDATE t AT BRANCH {name} SET id = {n}")
    lake.run("CREATE BRANCH dev")
    for branch, sources in [("main", "abc"), ("dev", "cba")]:
        lake.run(*(f"MERGE BRANCH {source} INTO {branch} ON CONFLICT DISCARD" for source in sources))
    lake.refuses("MERGE BRANCH dev", "Conflicts in main.t")
    lake.run("MERGE BRANCH dev ON CONFLICT OVERWRITE")
    assert ids(lake) == [3]


@pytest.mark.parametrize("then", ["SELECT 1", OPTIMIZE])
def test_rows_that_both_sides_bring_back_are_not_doubled(lake, then):
    lake.run("CREATE TABLE t AS SELECT 1 AS id", "INSERT INTO t VALUES (2)")
    rollback = f"ROLLBACK TABLE t TO TIMESTAMP '{lake.run('SHOW LOG').rows[0][2]}'"
    lake.run("TRUNCATE t")
    diverge(lake, f"{rollback}; {then}", rollback)
    lake.run("MERGE BRANCH dev ON CONFLICT DISCARD")
    assert ids(lake) == [1, 2]


def first_snapshot(lake):
    return lake.run("SELECT snapshot_id FROM table_history('t') ORDER BY made_current_at LIMIT 1").value


@pytest.mark.parametrize(
    "rewrite", ["OPTIMIZE TABLE t AT BRANCH dev (MIN_INPUT_FILES = 2)", "UPDATE t AT BRANCH dev SET a = 0"]
)
def test_column_that_a_discard_kept_never_loses_its_values(lake, rewrite):
    lake.run("CREATE TABLE t AS SELECT 1 AS a, [10] AS c", "INSERT INTO t VALUES (2, [20])", "CREATE BRANCH dev")
    lake.run("ALTER TABLE t AT BRANCH dev DROP c", "INSERT INTO t VALUES (3, [30])")
    lake.run("MERGE BRANCH dev ON CONFLICT DISCARD", rewrite)
    lake.refuses("MERGE BRANCH dev", "kept the column c")


@pytest.mark.parametrize(
    "history",
    [
        "CREATE BRANCH dev; TRUNCATE t AT BRANCH dev; UPDATE t SET v = 1; MERGE BRANCH dev ON CONFLICT DISCARD",
        "TRUNCATE t; CREATE BRANCH dev; CREATE OR REPLACE TABLE t (z INT); ROLLBACK TABLE t TO {}; UPDATE t SET v = 1",
    ],
)
def test_rows_that_a_rollback_brings_back_never_count_twice(lake, history):
    lake.run("CREATE TABLE t AS SELECT 1 AS id, 0 AS v")
    snapshot = f"SNAPSHOT {first_snapshot(lake)}"
    lake.run(*history.format(snapshot).split("; "), f"ROLLBACK TABLE t AT BRANCH dev TO {snapshot}")
    lake.refuses("MERGE BRANCH dev", "rolled it back")


def test_mistake_that_was_rolled_back_since_the_fork_is_no_obstacle(lake):
    lake.run("CREATE TABLE t AS SELECT 1 AS a", "CREATE BRANCH dev", "INSERT INTO t AT BRANCH dev VALUES (2)")
    lake.run("TRUNCATE t", f"ROLLBACK TABLE t TO SNAPSHOT {first_snapshot(lake)}", "INSERT INTO t VALUES (3)")
    assert lake.run("MERGE BRANCH dev", "SELECT list(a ORDER BY a) FROM t").value == "[1, 2, 3]"


def test_compaction_merges_into_a_side_that_changed_only_columns(lake):
    lake.run("CREATE TABLE t AS FROM range(2) r(a)", "INSERT INTO t VALUES (2)", "CREATE BRANCH dev")
    lake.run("ALTER TABLE t ADD b INTEGER", "OPTIMIZE TABLE t AT BRANCH dev (MIN_INPUT_FILES = 2)", "MERGE BRANCH dev")
    lake.run("DELETE FROM t AT BRANCH dev WHERE a = 1", "MERGE BRANCH dev")
    assert lake.run("SELECT list(a ORDER BY a) FROM t").value == "[0, 2]"


def test_table_and_macro_of_one_name_each_have_their_conflict(lake):
    lake.run("CREATE TABLE x AS SELECT 1 AS a", "CREATE MACRO x() AS 0", "CREATE BRANCH twin")
    for number, branch in enumerate(("twin", "main"), 2):
        lake.run(f"USE BRANCH {branch}", f"UPDATE x SET a = {number}", f"CREATE OR REPLACE MACRO x() AS {number}")
    assert [row[1] for row in lake.run("MERGE BRANCH DRY RUN twin").rows] == [None, "main.x", "main.x"]
    lake.refuses("MERGE BRANCH twin ON CONFLICT CANCEL EXCEPT OVERWRITE x", "redefined")
