"""A lake of each format version opens, whole. The script that made it, run now, says what it must hold."""

import tarfile
from pathlib import Path

import pytest
from client import Lake, shell

ARCHIVES = sorted((Path(__file__).parents[1] / "lakes").glob("*.tar.gz"))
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
    "VACUUM CATALOG OLDER_THAN '2999-01-01'",
]


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
def test_stored_lake_reads_and_changes_as_a_new_one_does(tmp_path, archive):
    with tarfile.open(archive) as stream:
        stream.extractall(tmp_path, filter="data")
    assert shell(tmp_path / "new", "-f", str(archive).replace(".tar.gz", ".sql")).returncode == 0
    with Lake(tmp_path / "lake") as stored, Lake(tmp_path / "new") as new:
        assert [row[0] for row in stored.run(QUERIES[0]).rows] == ["0", "2", "3", "4", "5"]
        assert stored.run("FROM totals").reflections == ["by_size"]
        for sql in [*QUERIES, *CHANGES, *QUERIES[:3]]:
            ours, expected = stored.run(sql), new.run(sql)
            assert sql in CHANGES or (ours.columns, ours.rows) == (expected.columns, expected.rows), sql
