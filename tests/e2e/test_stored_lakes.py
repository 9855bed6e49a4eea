"""A lake of each format version opens, whole. The script that made it, run now, says what it must hold."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from client import Lake, shell
from refreshing import VACUUM, about, choosing, maintain, refresh

LAKES = Path(__file__).parents[1] / "lakes"
ARCHIVES = sorted(LAKES.glob("*.tar.gz"))
QUERIES = [
    "FROM shop.sales ORDER BY id",
    "FROM shop.sales AT TAG v1 ORDER BY id",
    "FROM shop.sales AT BRANCH etl/daily ORDER BY id",
    "FROM totals ORDER BY size",
    "SHOW CREATE TABLE shop.sales",
    "SHOW DIFF v1 main",
    "SELECT operation FROM table_snapshot('shop.sales')",
    "SELECT reference, reflection_name, status, record_count FROM sys.reflections",
]
CHANGES = [
    "MERGE BRANCH etl/daily ON CONFLICT OVERWRITE",
    "UPDATE shop.sales SET day = day + 1 WHERE id = 3",
    "OPTIMIZE TABLE shop.sales",
    VACUUM,
]


def unpack(archive, folder):
    with tarfile.open(archive) as stream:
        stream.extractall(folder, filter="data")
    return folder / "lake"


def check_served(lake, name, sql):
    answer, plain = lake.run(choosing(name, sql)), lake.run(sql.replace("SELECT", "SELECT /*+ no_reflections */"))
    assert (sorted(answer.rows, key=str), answer.reflections) == (sorted(plain.rows, key=str), [name])
    return answer


def format_of(folder):
    with closing(sqlite3.connect(folder / "catalog.db")) as catalog:
        return catalog.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
def test_stored_lake_reads_and_changes_as_a_new_one_does(tmp_path, archive):
    assert shell(tmp_path / "new", "-f", str(archive).replace(".tar.gz", ".sql")).returncode == 0
    with Lake(unpack(archive, tmp_path)) as stored, Lake(tmp_path / "new") as new:
        assert [row[0] for row in stored.run(QUERIES[0]).rows] == ["0", "2", "3", "4", "5"]
        assert stored.run("FROM totals").reflections == ["by_size"]
        for sql in [*QUERIES, *CHANGES, *QUERIES[:3]]:
            ours, expected = stored.run(sql), new.run(sql)
            assert sql in CHANGES or (ours.columns, ours.rows) == (expected.columns, expected.rows), sql


def test_format_2_is_upgraded_and_can_then_be_refreshed_and_vacuumed(tmp_path):
    folder, sums = unpack(LAKES / "format-2.tar.gz", tmp_path), "SELECT size, sum(price) FROM shop.sales GROUP BY size"
    assert format_of(folder) == 2
    with Lake(folder) as lake:
        assert maintain(lake) == {} and refresh(lake, "shop.sales", "by_size") == "no-op"
        lake.run("ALTER TABLE shop.sales SET REFRESH NEVER", VACUUM)
        methods = []
        for change in ("INSERT INTO shop.sales (id, size) VALUES (7, 'S')", "DELETE FROM shop.sales WHERE id = 0"):
            lake.run(change, VACUUM)
            methods.append(refresh(lake, "shop.sales", "by_size"))
            lake.run(VACUUM)
            lake.restart()
            check_served(lake, "by_size", sums)
        assert methods[-1] == "incremental"
        check_served(lake, "frozen", "SELECT id, amount FROM shop.sales AT TAG v1")
    assert format_of(folder) == 3 and len(list(folder.glob("reflections/*"))) == 2


def test_format_3_keeps_its_layout_its_refreshes_and_its_policies(tmp_path):
    with Lake(unpack(LAKES / "format-3.tar.gz", tmp_path)) as lake:
        assert lake.run("SELECT * EXCLUDE (engine) FROM sys.refresh_policies ORDER BY ALL").rows == [
            ("etl/daily", "shop.sales", "SCHEDULE", None, "0 8 * * MON", None, "600.0"),
            ("main", "main.clicks", "NEVER", None, None, None, None),
            ("main", "main.visits", "PERIOD", "3600.0", None, "3110400000.0", None),
        ]
        assert about(lake, "pages", "refresh_method, is_fresh") == ("INCREMENTAL", "true")
        assert about(lake, "by_page", "status, is_fresh") == ("CAN_ACCELERATE", "false")
        for _ in ("as stored", "changed"):
            lake.run(VACUUM)
            job = lake.run("SELECT /*+ no_reflections */ sum(id) FROM visits WHERE id % 4 = 0").job
            assert job["rows_scanned"] < job["rows_total"] / 2
            check_served(lake, "pages", "SELECT id, page FROM visits")
            check_served(lake, "by_page", "SELECT page, sum(n), count(*) FROM clicks GROUP BY page")
            lake.run("UPDATE visits SET page = page + 1 WHERE id = 9", "INSERT INTO clicks VALUES (1, 1)")
            assert refresh(lake, "visits", "pages") == refresh(lake, "clicks", "by_page") == "incremental"
