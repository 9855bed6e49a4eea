"""Commits are all or nothing, and any number of processes share a lake, wherever it lies."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from client import Lake, SqlError, stored_files
from sales import BY_REGION, DAILY

CHANGES = ["INSERT INTO t VALUES (2)", "CREATE TABLE fresh AS FROM t", "INSERT INTO fresh VALUES (3)", "DROP VIEW v"]


@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK"])
def test_transaction_sees_its_own_changes_and_ends_as_told(pair, end):
    pair.run("CREATE TABLE t AS SELECT 1 AS a", "CREATE VIEW v AS FROM t", "BEGIN", *CHANGES)
    pair.check("FROM t WHERE a > 1")  # Beyond the committed bounds, which the optimizer must not trust.
    pair.check("FROM fresh")
    pair.run(end)
    for _ in ("same process", "new process"):
        pair.check("FROM t")
        pair.check("SHOW TABLES")
        pair.lake.restart()


@pytest.mark.parametrize("end", [lambda lake: lake.run("ROLLBACK"), Lake.restart], ids=["rollback", "end of input"])
def test_abandoned_transaction_leaves_no_files(lake, end):
    lake.run("CREATE TABLE t AS SELECT 1 AS a", "CREATE VIEW v AS FROM t")
    before = stored_files(lake.folder)
    lake.run("BEGIN", *CHANGES)
    end(lake)
    assert lake.run("FROM v").rows == [("1",)]
    assert stored_files(lake.folder) == before


def test_killed_process_commits_nothing(lake):
    lake.run("CREATE TABLE t AS SELECT 1 AS a", "CREATE VIEW v AS FROM t")
    victim = Lake(lake.folder)
    victim.run("BEGIN", *CHANGES)
    victim.process.kill()
    victim.process.communicate()
    assert lake.run("INSERT INTO t VALUES (5)", "SELECT sum(a) FROM v").value == "6"


def test_other_processes_see_commits_only_and_transactions_keep_their_snapshot(lake):
    total = "SELECT sum(a) FROM t"
    lake.run("CREATE TABLE t AS SELECT 1 AS a")
    with Lake(lake.folder) as reader:
        lake.run("BEGIN", "INSERT INTO t VALUES (10)")
        assert reader.run("BEGIN", total).value == "1"
        lake.run("COMMIT")
        assert reader.run(total).value == "1"
        assert reader.run("COMMIT", total).value == "11"


def test_overlapping_appends_both_commit(lake):
    lake.run("CREATE TABLE t (a INTEGER)")
    with Lake(lake.folder) as other:
        lake.run("BEGIN", "INSERT INTO t VALUES (1)")
        other.run("INSERT INTO t VALUES (2)")
        assert lake.run("COMMIT", "FROM t ORDER BY a").rows == [("1",), ("2",)]


def test_append_to_a_table_that_was_replaced_meanwhile_fails(lake):
    lake.run("CREATE TABLE t (a INTEGER)")
    with Lake(lake.folder) as other:
        lake.run("BEGIN", "INSERT INTO t VALUES (1)")
        other.run("CREATE OR REPLACE TABLE t AS SELECT 'new' AS b")
        with pytest.raises(SqlError):
            lake.run("COMMIT")
        assert other.run("FROM t").rows == [("new",)]


def test_two_processes_create_the_lake_and_append_at_once(tmp_path):
    def append(writer):
        with Lake(tmp_path / "lake") as lake:
            lake.run(*(f"INSERT INTO t VALUES ({writer * 20 + n})" for n in range(20)))

    with Lake(tmp_path / "lake") as first, Lake(tmp_path / "lake") as second, ThreadPoolExecutor() as pool:
        first.run("CREATE TABLE t (a INTEGER)")
        list(pool.map(append, range(2)))
        assert second.run("FROM t ORDER BY a").rows == [(str(n),) for n in range(40)]


def test_moved_lake_keeps_its_tables_and_reflections(shop, tmp_path):
    shop.lake.run(DAILY)
    for name in ("moved", "moved again"):
        shop.lake.close()
        shop.lake = Lake(shop.lake.folder.rename(tmp_path / name))
        shop.check(BY_REGION, uses=["daily"])
        shop.run("INSERT INTO sales FROM sales WHERE id < 10")
        shop.check(BY_REGION, uses=["daily"])
        shop.lake.run("ALTER TABLE sales REFRESH REFLECTIONS")
    assert [folder.name for folder in tmp_path.iterdir()] == ["moved again"]


@pytest.mark.embedded
def test_copied_lake_never_touches_the_original(shop, tmp_path):
    shop.lake.run(DAILY)
    before = stored_files(shop.lake.folder)
    shop.lake.close()
    with Lake(shutil.copytree(shop.lake.folder, tmp_path / "copy")) as copy:
        copy.run("INSERT INTO sales FROM sales", "ALTER TABLE sales REFRESH REFLECTIONS")
        assert int(copy.run("SELECT count(*) FROM sales").value) == 2 * len(shop.oracle.answer("FROM sales").rows)
        copy.run("ALTER TABLE sales DROP REFLECTION daily", "DROP TABLE sales")
    assert stored_files(shop.lake.folder) == before
    shop.lake.restart()
    shop.check(BY_REGION, uses=["daily"])


def test_failed_statement_leaves_nothing_to_commit(lake):
    lake.run("CREATE TABLE t (n BIGINT)", "BEGIN", "INSERT INTO t VALUES (1)")
    lake.refuses("INSERT INTO t SELECT if(i < 500000, i, error('late')) FROM range(600000) r(i)", "late")
    lake.refuses("FROM t", "aborted")
    assert lake.run("COMMIT", "FROM t").rows == []
