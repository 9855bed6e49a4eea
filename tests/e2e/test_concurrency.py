"""Processes that race lose no commit, and a VACUUM takes nothing that any of them needs."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pytest
from client import TIMEOUT, Lake, SqlError, stored_files

VACUUM = "VACUUM CATALOG OLDER_THAN '2999-01-01'"
TABLE = "CREATE TABLE t AS SELECT i AS id, 0 AS n FROM range(8) r(i)"
SUMS = "ALTER TABLE t CREATE AGGREGATE REFLECTION sums USING DIMENSIONS (n) MEASURES (id (SUM, COUNT))"
REFRESH = "ALTER TABLE t REFRESH REFLECTIONS"


@pytest.fixture
def other(lake):
    lake.run(TABLE)
    with Lake(lake.folder) as other:
        yield other


def race(folder, tasks, meanwhile=()):
    """Gives each task a process, and returns their results. Those `meanwhile` repeat until the others are done."""
    start, done = threading.Barrier(len(tasks) + len(meanwhile), timeout=TIMEOUT), threading.Event()

    def once(task):
        with Lake(folder) as lake:
            lake.run("SELECT 1")
            start.wait()
            return task(lake)

    def repeat(task, lake):
        results = [task(lake)]
        while not done.is_set():
            results.append(task(lake))
        return results

    with ThreadPoolExecutor(start.parties) as pool, ExitStack() as stack:
        stack.callback(done.set)
        loops = [pool.submit(once, partial(repeat, task)) for task in meanwhile]
        results = list(pool.map(once, tasks))
    return results + [loop.result() for loop in loops]


def commits(lake, *statements):
    """Whether it did, where the only excuse is a conflict."""
    try:
        lake.run(*statements)
    except SqlError as error:
        assert "another writer" in str(error).lower()
        return False
    return True


def files_in(folder):
    return stored_files(folder).keys()


def test_eight_processes_append_to_one_branch(lake):
    def append(writer, lake):
        lake.run(*(f"INSERT INTO t VALUES ({writer * 15 + n})" for n in range(15)))

    before = len(lake.run("CREATE TABLE t (a INTEGER)", "SHOW LOG").rows)
    race(lake.folder, [partial(append, writer) for writer in range(8)])
    assert lake.run("FROM t ORDER BY a").rows == [(str(n),) for n in range(120)]
    assert len(lake.run("SHOW LOG").rows) == before + 120


CHANGES = {
    "update": "UPDATE t SET n = n + 1 WHERE id = {}",
    "delete": "DELETE FROM t WHERE id = {}",
    "merge": "MERGE INTO t USING (SELECT {} AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = n + 10",
}


@pytest.mark.parametrize("first", CHANGES)
@pytest.mark.parametrize("second", CHANGES)
def test_second_change_of_a_row_fails_and_leaves_nothing(lake, other, first, second):
    before = files_in(lake.folder)
    lake.run("BEGIN", CHANGES[second].format(3))
    staged = files_in(lake.folder) - before
    expected = other.run(CHANGES[first].format(3), "FROM t ORDER BY id").rows
    assert not commits(lake, "COMMIT")
    assert lake.run("FROM t ORDER BY id").rows == expected
    assert not staged & files_in(lake.folder)


@pytest.mark.parametrize(("change", "rows", "total"), [("update", 8, 2), ("delete", 6, 0), ("merge", 8, 20)])
def test_changes_of_different_rows_both_commit(lake, other, change, rows, total):
    lake.run("BEGIN", CHANGES[change].format(3))
    other.run(CHANGES[change].format(4))
    assert lake.run("COMMIT", "SELECT count(*), sum(n) FROM t").rows == [(str(rows), str(total))]


@pytest.mark.parametrize("upkeep", [[], ["OPTIMIZE TABLE t (MIN_INPUT_FILES = 2)", VACUUM]], ids=["alone", "upkeep"])
def test_racing_counter_has_each_acknowledged_increment(lake, upkeep):
    def increment(lake):
        return sum(commits(lake, CHANGES["update"].format(3)) for _ in range(20))

    lake.run(TABLE)
    counts = race(lake.folder, [increment] * 4, [lambda lake, sql=sql: commits(lake, sql) for sql in upkeep])[:4]
    assert lake.run("SELECT id, n FROM t WHERE n > 0 OR id = 3").rows == [("3", str(sum(counts)))]
    assert sum(counts) > 0


def test_racing_updates_of_different_rows_all_commit(lake):
    def increment(row, lake):
        lake.run(*[CHANGES["update"].format(row)] * 10)

    lake.run(TABLE)
    race(lake.folder, [partial(increment, row) for row in range(4)])
    assert lake.run("FROM t ORDER BY id").rows == [(str(row), "10" if row < 4 else "0") for row in range(8)]


def test_writers_readers_and_refreshes_race_vacuums(lake):
    """Rows come in pairs that sum to zero, in `t` and by way of a branch, and `copy` is replaced over and over."""

    def append(lake):
        lake.run(*(f"INSERT INTO t VALUES ({n}, 1), (-{n}, 1)" for n in range(20)))

    def merge(lake):
        for n in range(10):
            insert = f"INSERT INTO t AT BRANCH side VALUES ({n}, 2), (-{n}, 2)"
            lake.run("CREATE BRANCH side", insert, "MERGE BRANCH side", "DROP BRANCH side")

    def replace(lake):
        lake.run(*["CREATE OR REPLACE TABLE copy AS FROM t", "UPDATE copy SET id = -id"] * 10)

    def read(lake):
        assert lake.run("SELECT sum(id) FROM copy").value == "0"
        total, count = lake.run("SELECT sum(id), count(id) FROM t").rows[0]
        assert total == "0"
        return int(count)

    def refresh(lake):
        lake.run(REFRESH)

    def vacuum(lake):
        return int(lake.run(VACUUM).records[0]["deleted_files_count"])

    lake.run("CREATE TABLE t AS SELECT 0 AS id, 0 AS n", "CREATE TABLE copy AS FROM t", SUMS)
    *_, counts, _, removed, more = race(lake.folder, [append, merge, replace], [read, refresh, vacuum, vacuum])
    assert counts == sorted(counts)
    assert sum(removed + more) > 0
    lake.restart()
    final = lake.run(REFRESH, "SELECT n, sum(id), count(id) FROM t GROUP BY n ORDER BY n")
    assert (final.rows, final.reflections) == ([("0", "0", "1"), ("1", "0", "40"), ("2", "0", "20")], ["sums"])
    assert lake.run("SELECT count(*) FROM (SELECT DISTINCT id, n FROM t)").value == "59"


@pytest.mark.parametrize("removal", ["DROP TABLE t", "CREATE OR REPLACE TABLE t AS SELECT 1 AS x", "TRUNCATE t"])
@pytest.mark.parametrize("writes", [False, True], ids=["reading", "writing"])
def test_open_transaction_keeps_its_files_until_it_ends(lake, other, removal, writes):
    data = {file for file in files_in(lake.folder) if file.suffix == ".parquet"}
    # It has not read `t` yet, so nothing of it is in any cache.
    other.run("CREATE TABLE u (id BIGINT)", "BEGIN", "INSERT INTO u VALUES (100)" if writes else "FROM u")
    lake.run(removal, VACUUM)
    assert other.run("SELECT sum(id) FROM t").value == "28"
    if writes:
        other.run("INSERT INTO u SELECT id FROM t")
    lake.run(VACUUM)
    assert data <= files_in(lake.folder)
    other.run("COMMIT")
    assert lake.run(VACUUM, "SELECT sum(id) FROM u").value == ("128" if writes else None)
    assert not data & files_in(lake.folder)


def test_write_to_a_table_that_was_dropped_and_vacuumed_fails_and_leaves_nothing(lake, other):
    other.run("BEGIN", "INSERT INTO t VALUES (100, 0)", "DELETE FROM t WHERE id = 7")
    lake.run("DROP TABLE t", VACUUM)
    assert other.run("SELECT sum(id) FROM t").value == "121"
    assert not commits(other, "COMMIT")
    lake.run(VACUUM)
    assert not files_in(lake.folder / "tables")


def test_transaction_on_a_dropped_branch_keeps_its_files_until_it_ends(lake, other):
    before = files_in(lake.folder)
    lake.run("CREATE BRANCH dev", "CREATE TABLE u AT BRANCH dev AS FROM t")
    other.run("USE BRANCH dev", "BEGIN", "FROM t")
    lake.run("DROP BRANCH dev", VACUUM)
    assert other.run("SELECT sum(id) FROM u").value == "28"
    other.close()
    lake.run(VACUUM)
    assert files_in(lake.folder) == before


@pytest.mark.parametrize("end", [lambda lake: lake.run("COMMIT"), Lake.close], ids=["commit", "end of input"])
def test_superseded_materialization_stays_while_it_is_read_and_then_goes_unasked(lake, other, end):
    lake.run(SUMS)
    superseded = set(files_in(lake.folder / "reflections"))
    other.run("BEGIN", "SELECT max(id) FROM t")
    lake.run("INSERT INTO t VALUES (100, 0)", REFRESH, VACUUM)
    old = other.run("SELECT sum(id) FROM t")
    assert (old.value, old.reflections) == ("28", ["sums"])
    assert superseded < files_in(lake.folder / "reflections")
    end(other)
    assert not superseded & files_in(lake.folder)
    new = lake.run("SELECT sum(id) FROM t")
    assert (new.value, new.reflections) == ("128", ["sums"])
