"""`mirrorlake relocate`: PyIceberg reads a moved lake from its metadata files, and nothing else changes."""

import shutil

import pytest
from client import Lake, shell, stored_files
from refreshing import VACUUM, about, choosing, refresh
from test_iceberg import ids, open_table, oracle_ids

pytestmark = pytest.mark.embedded

ROWS = "SELECT i AS id, i % 3 AS k FROM range(3000) r(i)"
SUMS = "ALTER TABLE t CREATE AGGREGATE REFLECTION sums USING DIMENSIONS (k) MEASURES (id)"
BY_K = choosing("sums", "SELECT k, sum(id), count(*) FROM t GROUP BY k")


def move(pair, name):
    pair.lake.close()
    pair.lake = Lake(pair.lake.folder.rename(pair.lake.folder.with_name(name)))


def relocate(lake, *options):
    run = shell("relocate", lake.folder, *options)
    assert (run.returncode, run.stderr) == (0, "")
    return run.stdout.splitlines()


def check_read(pair, table="t"):
    assert ids(open_table(pair.lake, table).scan()) == oracle_ids(pair, table)


@pytest.mark.parametrize("layout", ["", "PARTITION BY (k)"])
def test_others_read_it_then_and_after_further_changes(pair, layout):
    pair.create("t", ROWS, layout)
    pair.run("DELETE FROM t WHERE id % 7 = 0", "CREATE TABLE empty (id INTEGER)", "CREATE VIEW v AS FROM t")
    move(pair, "moved")
    pair.run("INSERT INTO t VALUES (-1, 1)", "DELETE FROM t WHERE id % 11 = 0", "CREATE TABLE fresh AS SELECT 1 AS id")
    with pytest.raises(FileNotFoundError):
        check_read(pair)
    in_order = pair.lake.run("FROM t").rows
    assert "Relocated main.t" in (relocated := relocate(pair.lake)) and "Relocated main.fresh" not in relocated
    assert pair.lake.run(VACUUM, "FROM t").rows == in_order
    for table in ("t", "empty", "fresh"):
        check_read(pair, table)
    pair.run("UPDATE t SET id = -id WHERE id % 5 = 0")
    check_read(pair)
    pair.check("FROM t")
    assert relocate(pair.lake) == ["No table names an old place"]


def test_lake_that_comes_back_gets_its_deletes_anew(pair):
    pair.create("t", ROWS)
    move(pair, "away")
    pair.run("DELETE FROM t WHERE id % 7 = 0")
    move(pair, "lake")
    assert relocate(pair.lake) == ["Relocated main.t"]
    check_read(pair)
    pair.check("FROM t")


def test_reflections_stay_fresh_or_catch_up(pair):
    pair.create("t", ROWS)
    pair.lake.run(SUMS)
    move(pair, "moved")
    relocate(pair.lake)
    assert about(pair.lake, "sums", "is_fresh") == "true"
    pair.run("DELETE FROM t WHERE id < 5", "INSERT INTO t VALUES (-1, 1), (-2, 2)")
    move(pair, "again")
    relocate(pair.lake)
    pair.run("DELETE FROM t WHERE id IN (-2, 77)")
    pair.lake.run(VACUUM)
    pair.check(BY_K, uses=["sums"])
    assert refresh(pair.lake, "t", "sums") == "incremental"
    pair.check(BY_K, uses=["sums"])


def test_each_branch_is_relocated_by_itself(pair):
    pair.create("t", ROWS)
    pair.oracle.run("INSERT INTO t VALUES (-1, 1)")
    pair.lake.run("CREATE BRANCH more", "CREATE TAG old", "INSERT INTO t AT BRANCH more VALUES (-1, 1)")
    move(pair, "moved")
    relocate(pair.lake)
    pair.lake.run("MERGE BRANCH more INTO main")
    pair.check("FROM t")
    assert relocate(pair.lake) == relocate(pair.lake, "--ref", "more") == ["Relocated main.t"]
    check_read(pair)
    assert pair.lake.run(VACUUM, "SELECT sum(k) FROM t AT TAG old").value == "3000"
    refused = shell("relocate", pair.lake.folder, "--ref", "old")
    assert refused.returncode == 1 and "tag" in refused.stderr


def test_original_of_a_copy_is_untouched(pair, tmp_path):
    pair.create("t", ROWS)
    pair.run("DELETE FROM t WHERE id % 7 = 0")
    pair.lake.close()
    original = pair.lake.folder
    before = stored_files(original)
    pair.lake = Lake(shutil.copytree(original, tmp_path / "copy"))
    relocate(pair.lake)
    pair.lake.run(VACUUM)
    assert stored_files(original) == before
    shutil.rmtree(original)
    check_read(pair)


def test_missing_lake_is_not_created(tmp_path):
    run = shell("relocate", tmp_path / "typo")
    assert run.returncode == 1 and "no lake" in run.stderr and not (tmp_path / "typo").exists()
