"""OPTIMIZE, ROLLBACK TABLE, the functions that describe a table's past, and VACUUM."""

import shutil
from pathlib import Path

import pytest
from client import Lake, stored_files

VACUUM = "VACUUM CATALOG OLDER_THAN '9999-01-01'"
REFLECT = "ALTER TABLE t CREATE AGGREGATE REFLECTION r USING DIMENSIONS (k) MEASURES (id)"
BY_K = "SELECT k, sum(id) FROM t GROUP BY k"


def rows(start, count=10):
    return f"SELECT i AS id, i % 2 AS k, hash(i)::VARCHAR AS s FROM range({start}, {start + count}) r(i)"


def load(pair, inserts, layout=""):
    """Later inserts have lower ids, so a table's order is not that of any column."""
    pair.create("t", rows(1000), layout)
    pair.run(*(f"INSERT INTO t {rows(1000 - 10 * n)}" for n in range(1, inserts)))


def column(lake, sql):
    return [value for (value,) in lake.run(sql).rows]


def snapshots(lake):
    return column(lake, "SELECT snapshot_id FROM TABLE(table_history('t'))")


def data_files(lake):
    return {Path(path) for path in column(lake, "SELECT file_path FROM table_files('t')")}


@pytest.mark.parametrize(
    ("inserts", "delete", "options", "counts"),
    [
        (4, None, "", (0, 0, 0)),
        (5, None, "", (5, 0, 1)),
        (4, None, "REWRITE DATA USING BIN_PACK (MIN_INPUT_FILES = 4)", (4, 0, 1)),
        (6, None, "(MIN_FILE_SIZE_MB = 0, TARGET_FILE_SIZE_MB = 1)", (0, 0, 0)),
        (6, None, "REWRITE MANIFESTS", (0, 0, 0)),
        (1, "id = 1003", "", (1, 1, 1)),
        (3, "id % 10 = 3", "", (3, 3, 1)),
        (3, "id = 993", "(MIN_FILE_SIZE_MB = 0)", (1, 1, 1)),
        (3, "true", "", (0, 0, 0)),
    ],
)
def test_optimize_keeps_rows_their_order_and_reflections(pair, inserts, delete, options, counts):
    load(pair, inserts)
    pair.run(f"DELETE FROM t WHERE {delete or 'false'}")
    pair.lake.run(REFLECT)
    uses, before = pair.check(BY_K).reflections, len(data_files(pair.lake))
    assert pair.lake.run(f"OPTIMIZE TABLE t {options}").rows == [tuple(map(str, counts))]
    assert len(data_files(pair.lake)) == before - counts[0] - counts[1] + counts[2]
    assert pair.lake.run(f"OPTIMIZE TABLE t {options}").rows == [("0", "0", "0")]
    pair.lake.run(VACUUM)
    pair.lake.restart()
    pair.check("FROM t", ordered=True)
    pair.check(BY_K, uses=uses)
    assert uses == ["r"] or delete == "true"


def test_rewriting_manifests_leaves_one_and_the_same_files(pair):
    load(pair, 4)
    before = data_files(pair.lake)
    assert pair.lake.run("OPTIMIZE TABLE t REWRITE MANIFESTS", "SELECT count(*) FROM table_manifests('t')").value == "1"
    assert data_files(pair.lake) == before


@pytest.mark.embedded
def test_optimize_splits_a_large_file_and_then_leaves_it_alone(pair):
    pair.run(f"CREATE TABLE t AS {rows(0, 300000)}", f"INSERT INTO t {rows(-10)}")
    optimize = "OPTIMIZE TABLE t (TARGET_FILE_SIZE_MB = 1)"
    pair.lake.run(optimize)
    sizes = [file.stat().st_size for file in data_files(pair.lake)]
    assert len(sizes) > 2 and max(sizes) <= 1.8 * 2**20
    assert pair.lake.run(optimize).rows == [("0", "0", "0")]
    pair.check("FROM t WHERE id % 101 = 0 OR id < 0", ordered=True)
    pair.check("SELECT count(*), sum(hash(t)) FROM t")


def test_optimize_takes_the_partitions_asked_for_and_sorts_them(pair):
    load(pair, 3, "PARTITION BY (k) LOCALSORT BY (id)")
    files = "SELECT file_count FROM table_partitions('t') ORDER BY partition"
    for condition, expected in [("k = 7", ["3", "3"]), ("k IN (1, 5)", ["3", "1"]), ("(k < 9)", ["1", "1"])]:
        pair.lake.run(f"OPTIMIZE TABLE t FOR PARTITIONS {condition} (MIN_INPUT_FILES = 2)")
        assert column(pair.lake, files) == expected
        pair.check("FROM t")
    assert pair.lake.run("FROM t WHERE k = 1").rows == pair.oracle.answer("FROM t WHERE k = 1 ORDER BY id").rows


@pytest.mark.parametrize("by", ["SNAPSHOT", "TIMESTAMP"])
def test_rollback_goes_back_and_forth(lake, by):
    lake.run("CREATE TABLE other (a INTEGER)")
    versions = []
    for sql in [f"CREATE TABLE t AS {rows(0)}", "DELETE FROM t WHERE k = 0", "UPDATE t SET k = 5", "TRUNCATE t"]:
        versions.append(lake.run(sql, "FROM t").rows)
    points = lake.run(f"SELECT {'snapshot_id' if by == 'SNAPSHOT' else 'made_current_at'} FROM table_history('t')").rows
    lake.run("INSERT INTO other VALUES (1)")
    for n in (1, 0, 3, 2, 2):
        assert lake.run(f"ROLLBACK TABLE t TO {by} '{points[n][0]}'", "FROM t").rows == versions[n]
        assert lake.run("SELECT count(*) FROM t WHERE k = 5").value == ("5" if n == 2 else "0")
    lake.run(VACUUM)
    lake.restart()
    assert (lake.run("FROM t").rows, lake.run("FROM other").value) == (versions[2], "1")


def test_rollback_keeps_todays_name_and_columns(lake):
    lake.run("CREATE TABLE old AS SELECT 1 AS a, 2 AS b", "ALTER TABLE old RENAME TO t", "ALTER TABLE t DROP b")
    lake.run("ALTER TABLE t ADD b INTEGER DEFAULT 3", "ALTER TABLE t ALTER a TYPE BIGINT", "UPDATE t SET a = 9, b = 9")
    answer = lake.run(f"ROLLBACK TABLE t TO SNAPSHOT '{snapshots(lake)[0]}'", "FROM t WHERE b = 3 AND a = 1")
    assert (answer.columns, answer.rows) == ([("a", "BIGINT"), ("b", "INTEGER")], [("1", "3")])


def test_rollback_brings_back_a_replaced_table(lake):
    lake.run("CREATE TABLE t AS SELECT 1 AS a")
    (first,) = snapshots(lake)
    lake.run("CREATE OR REPLACE TABLE t AS SELECT 'x' AS b", f"ROLLBACK TABLE t TO SNAPSHOT '{first}'")
    assert lake.run("FROM t").records == [{"a": "1"}]


@pytest.mark.parametrize(("loosening", "value"), [("TYPE BIGINT", "5000000000"), ("DROP NOT NULL", "NULL")])
def test_rollback_refuses_rows_that_todays_column_cannot_hold(lake, loosening, value):
    lake.run("CREATE TABLE t (amount INTEGER NOT NULL)", "INSERT INTO t VALUES (1)", "CREATE BRANCH dev")
    lake.run("UPDATE t AT BRANCH dev SET amount = 2", f"ALTER TABLE t ALTER amount {loosening}")
    lake.run(f"UPDATE t SET amount = {value}")
    loose = snapshots(lake)[-1]
    lake.run("MERGE BRANCH dev ON CONFLICT OVERWRITE")
    lake.refuses(f"ROLLBACK TABLE t TO SNAPSHOT '{loose}'", "amount")
    assert lake.run("FROM t").value == "2"


def test_reflection_serves_again_when_its_rows_come_back(pair):
    load(pair, 2)
    pair.lake.run(REFLECT, "DELETE FROM t WHERE k = 0")
    first, second, _ = snapshots(pair.lake)
    assert pair.lake.run(f"ROLLBACK TABLE t TO SNAPSHOT '{first}'", BY_K).reflections == []
    pair.lake.run(f"ROLLBACK TABLE t TO SNAPSHOT '{second}'")
    pair.check(BY_K, uses=["r"])


@pytest.mark.embedded
def test_history_and_snapshots_tell_what_happened(lake):
    lake.run(f"CREATE TABLE t AS {rows(0)}", "CREATE BRANCH dev", "DELETE FROM t WHERE id = 1", "UPDATE t SET k = 2")
    lake.run("ALTER TABLE t ADD c INTEGER", "INSERT INTO t FROM t", "OPTIMIZE TABLE t (MIN_INPUT_FILES = 2)")
    ids = snapshots(lake)
    listed = lake.run("SELECT snapshot_id, parent_id, operation, manifest_list FROM table_snapshot('lake.main.t')").rows
    operations = ["append", "delete", "overwrite", "append", "replace"]
    assert [row[:3] for row in listed] == list(zip(ids, [None, *ids[:-1]], operations, strict=True))
    assert all(Path(row[3]).is_file() for row in listed)
    lake.run(f"ROLLBACK TABLE t TO SNAPSHOT '{ids[1]}'")
    history = lake.run("SELECT snapshot_id, is_current_ancestor FROM table_history('t') ORDER BY made_current_at").rows
    assert history == [(each, str(each in ids[:2]).lower()) for each in [*ids, ids[1]]]
    assert column(lake, "SELECT snapshot_id FROM TABLE(table_history('t')) AT BRANCH dev") == ids[:1]


def test_long_history_is_listed_and_read_to_its_start(lake):
    lake.run("CREATE TABLE t (a INTEGER)")
    assert snapshots(lake) == []
    lake.run(*(f"INSERT INTO t VALUES ({n})" for n in range(120)))
    ids = snapshots(lake)
    assert len(set(ids)) == 120
    assert set(column(lake, "SELECT is_current_ancestor FROM table_history('t')")) == {"true"}
    assert lake.run(f"FROM t AT SNAPSHOT '{ids[0]}'").value == "0"


@pytest.mark.embedded
def test_files_are_described(lake):
    lake.run(f"CREATE TABLE t PARTITION BY (k) AS {rows(0)}", "DELETE FROM t WHERE id IN (3, 5)")
    facts = "content, partition, record_count, lower_bounds['id'], upper_bounds['id'], null_value_counts['s']"
    assert lake.run(f"SELECT {facts} FROM TABLE(table_files('t')) ORDER BY ALL").rows == [
        ("DATA", "{k=0}", "5", "0", "8", "0"),
        ("DATA", "{k=1}", "5", "1", "9", "0"),
        ("POSITION_DELETES", "{k=1}", "2", None, None, None),
    ]
    for path, size in lake.run("SELECT file_path, file_size_in_bytes FROM table_files('t')").rows:
        assert Path(path).stat().st_size == int(size)


@pytest.fixture
def littered(pair):
    """A lake with much to reclaim. Its branch, tag and reflection each need files that main's head does not."""
    load(pair, 3)
    pair.lake.run("CREATE TABLE gone AS FROM t", "DROP TABLE gone", "CREATE TAG v1", "CREATE BRANCH dev")
    pair.lake.run("CREATE BRANCH dropped", "INSERT INTO t AT BRANCH dropped FROM t", "DROP BRANCH dropped")
    pair.lake.run(*(f"INSERT INTO t AT BRANCH dev {rows(n)}" for n in (0, 10)))
    pair.run("UPDATE t SET k = 5 WHERE id % 3 = 0", "DELETE FROM t WHERE id % 7 = 0")
    pair.lake.run("OPTIMIZE TABLE t", REFLECT)
    return pair


def check_whole(pair):
    pair.lake.restart()
    pair.check("FROM t")
    pair.check(BY_K, uses=["r"])
    assert [len(pair.lake.run(f"FROM t AT REF {name}").rows) for name in ("v1", "dev")] == [30, 50]


@pytest.mark.embedded
def test_dry_run_foretells_the_vacuum(littered):
    lake = littered.lake
    before, log = stored_files(lake.folder), lake.run("SHOW LOG").rows
    (foretold,) = lake.run(f"{VACUUM} DRY RUN").rows
    assert stored_files(lake.folder) == before
    assert lake.run(f"FROM t AT COMMIT {log[2][0]}").rows
    (done,) = lake.run(VACUUM).rows
    removed = [size for file, size in before.items() if not file.exists()]
    assert foretold == (*done[:3], "true")
    assert done[1:] == (str(len(removed)), str(sum(removed)), "false") and removed
    assert len(list((lake.folder / "tables").iterdir())) == 1
    assert lake.run(VACUUM).rows == [("0", "0", "0", "false")]
    check_whole(littered)
    littered.oracle.run(f"INSERT INTO t {rows(0, 20)}")
    lake.run("MERGE BRANCH dev")
    littered.check("FROM t")


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("", 5),
        ("lake OLDER_THAN = '2001-01-01' RETAIN_LAST = 1", 5),
        ("OLDER_THAN '9999-01-01'", 1),
        ("OLDER_THAN '9999-01-01' RETAIN_LAST 3", 3),
        ("OLDER_THAN '{third}'", 4),  # With the commit that was the head just before.
        ("OLDER_THAN '{third}' RETAIN_LAST 99", 5),
    ],
)
@pytest.mark.embedded
def test_vacuum_keeps_the_commits_that_it_is_told_to(lake, options, kept):
    lake.run("CREATE TABLE t AS SELECT 0 AS a", *["UPDATE t SET a = a + 1"] * 4)
    log, ids = lake.run("SHOW LOG").rows[4::-1], snapshots(lake)
    lake.run(f"VACUUM CATALOG {options.format(third=log[2][2])}")
    assert snapshots(lake) == ids[-kept:]
    assert len(list(lake.folder.rglob("*.parquet"))) == kept
    for n, (commit, _, time, _) in enumerate(log):
        versions = [f"COMMIT {commit}", f"TIMESTAMP '{time}'", f"SNAPSHOT '{ids[n]}'"]
        if n >= 5 - kept:
            assert [lake.run(f"FROM t AT {version}").value for version in versions] == [str(n)] * 3
            continue
        for sql in [f"FROM t AT {version}" for version in versions] + [f"ROLLBACK TABLE t TO {versions[2]}"]:
            lake.refuses(sql, "VACUUM has expired")
        lake.refuses(f"CREATE BRANCH late AT COMMIT {commit}", "VACUUM has expired")


@pytest.mark.embedded
def test_vacuum_leaves_files_that_it_did_not_write(littered):
    lake = littered.lake
    foreign = []
    for file in stored_files(lake.folder):
        twisted = ("1" if file.name[10:11] == "0" else "0").join([file.name[:10], file.name[11:]])
        for name in (f"copy-{file.name}", f"{file.name}.bak", twisted):
            foreign.append(shutil.copy(file, file.with_name(name)))
    for folder in [lake.folder, *(path for path in lake.folder.rglob("*") if path.is_dir())]:
        foreign.append(folder / "notes.parquet")
        foreign[-1].write_text("mine")
    saved = shutil.copytree(lake.folder / "tables", lake.folder / "saved")
    foreign += stored_files(saved)
    for table in saved.glob("*-*-*/"):
        foreign += stored_files(shutil.copytree(table, lake.folder / "tables" / f"{table.name}.bak"))
    assert int(lake.run(VACUUM).rows[0][1]) > 0
    assert [file for file in foreign if not file.exists()] == []
    check_whole(littered)


@pytest.mark.parametrize("linked", [None, "*s", "tables/*", "*/*/data", "*/*/*/*"])
@pytest.mark.embedded
def test_vacuuming_a_copy_leaves_the_original_whole(littered, tmp_path, linked):
    original = littered.lake.folder
    littered.lake.close()
    before, folder = stored_files(original), shutil.copytree(original, tmp_path / "copy")
    for path in list(folder.glob(linked)) if linked else []:
        if path.relative_to(folder).parts[0] in ("tables", "reflections"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
            path.symlink_to(original / path.relative_to(folder))
    with Lake(folder) as copy:
        assert copy.run(VACUUM, "FROM t").rows
        copy.run("DROP TAG v1", "DROP BRANCH dev", "DROP TABLE t", VACUUM)
    assert stored_files(original) == before
    assert linked or not list(folder.rglob("*.parquet"))
    check_whole(littered)


@pytest.mark.embedded
def test_superseded_materializations_go_unasked(pair):
    load(pair, 1)
    pair.lake.run(REFLECT)
    reflections = pair.lake.folder / "reflections"
    for n in range(3):
        pair.run(f"INSERT INTO t {rows(10 * n)}")
        pair.lake.run("ALTER TABLE t REFRESH REFLECTIONS")
        pair.check(BY_K, uses=["r"])
        assert len(list(reflections.iterdir())) == 1
    pair.lake.run("CREATE BRANCH dev", "USE BRANCH dev", "TRUNCATE t", REFLECT, "USE BRANCH main", "DROP BRANCH dev")
    assert len(list(reflections.iterdir())) == 1
    pair.lake.run("DROP TABLE t")
    assert not list(reflections.iterdir())


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("OPTIMIZE TABLE nope", "nope"),
        ("OPTIMIZE TABLE v", "not a table"),
        ("OPTIMIZE t", "TABLE"),
        ("OPTIMIZE TABLE t (TARGET_FILE_SIZE_MB = 0)", "above 0"),
        ("OPTIMIZE TABLE t (MIN_FILE_SIZE_MB = 300)", "MIN_FILE_SIZE_MB"),
        ("OPTIMIZE TABLE t (MIN_INPUT_FILES = -1)", '"-"'),
        ("OPTIMIZE TABLE t (SIZE = 1)", "TARGET_FILE_SIZE_MB"),
        ("OPTIMIZE TABLE t FOR PARTITIONS", "a condition"),
        ("OPTIMIZE TABLE t FOR PARTITIONS nope = 1", "nope"),
        ("OPTIMIZE TABLE flat FOR PARTITIONS k = 1", "partitions"),
        ("ROLLBACK TABLE t", "TO"),
        ("ROLLBACK TABLE t TO BRANCH main", "SNAPSHOT or TIMESTAMP"),
        ("ROLLBACK TABLE t TO SNAPSHOT '1'", "no snapshot 1"),
        ("ROLLBACK TABLE t TO TIMESTAMP '2001-01-01'", "no commit as old as"),
        ("ROLLBACK TABLE v TO TIMESTAMP '9999-01-01'", "not a table"),
        ("VACUUM TABLE t EXPIRE SNAPSHOTS", "use VACUUM CATALOG"),
        ("VACUUM CATALOG elsewhere", "elsewhere"),
        ("VACUUM CATALOG OLDER_THAN '5 days'", "5 days"),
        ("VACUUM CATALOG RETAIN_LAST many", "many"),
        ("FROM table_files('nope')", "nope"),
        ("FROM table_history('v')", "table"),
        ("FROM table_snapshot(NULL)", "table"),
    ],
)
def test_bad_statement_names_its_cause_and_changes_nothing(shared_pair, sql, cause):
    lake = shared_pair.lake
    lake.run(f"CREATE TABLE IF NOT EXISTS t PARTITION BY (k) AS {rows(0)}", "CREATE VIEW IF NOT EXISTS v AS FROM t")
    lake.run("CREATE TABLE IF NOT EXISTS flat AS FROM t")
    before = stored_files(lake.folder)
    lake.refuses(sql, cause)
    assert stored_files(lake.folder) == before


def test_the_cache_lets_go_of_the_files_that_refreshes_and_compactions_replace(lake):
    lake.run("CREATE TABLE t AS SELECT i % 50 AS k, i AS v FROM range(20000) r(i)")
    lake.run("ALTER TABLE t CREATE AGGREGATE REFLECTION sums USING DIMENSIONS (k) MEASURES (v)")

    def cached_after(rounds):
        for _ in range(rounds):
            lake.run("INSERT INTO t VALUES (1, -1)", "DELETE FROM t WHERE v < 0", "INSERT INTO t VALUES (2, -1)")
            lake.run("SELECT sum(v) FROM t WHERE v % 2 = 0", "OPTIMIZE TABLE t", "ALTER TABLE t REFRESH REFLECTIONS")
            assert lake.run("SELECT k, sum(v) FROM t GROUP BY k").reflections == ["sums"]
        return int(lake.run("SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'OBJECT_CACHE'").value)

    early = cached_after(10)
    assert 0 < cached_after(40) < 1.1 * early
