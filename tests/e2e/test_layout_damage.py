"""A missing, damaged or misplaced file of a layout costs speed, and nothing else."""

import shutil

import pytest
from trips import FILTERS, LATE, ROWS, by_filters, check_skips, layout_of, query, trip_rows


def flip(file, _):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 4
    file.write_bytes(content)


DAMAGE = {
    "missing": lambda file, _: file.unlink(),
    "empty": lambda file, _: file.write_bytes(b""),
    "truncated": lambda file, _: file.write_bytes(file.read_bytes()[:-9]),
    "flipped": flip,
    "a folder": lambda file, _: (file.unlink(), file.mkdir()),
    "swapped": lambda file, twin: shutil.copy(twin, file),
}
# The twin has the same columns and as many rows, and its layout as many features.
TWIN_FILTERS = ["note LIKE '%well 3%'", "paid = fare", "city = 'Rome'"]


@pytest.fixture
def twins(pair):
    """Gives a function that closes the lake, spoils one kind of file that `build` made, and opens the lake again."""

    def spoil(build, suffix, kind):
        lake = pair.lake
        build("twin", by_filters(lake, TWIN_FILTERS, "twin", "block_rows = 256"))
        (twin,) = lake.folder.rglob(f"*{suffix}")
        build("trips", by_filters(lake, options="block_rows = 256"))
        (victim,) = set(lake.folder.rglob(f"*{suffix}")) - {twin}
        DAMAGE[kind](victim, twin)
        lake.restart()

    return spoil


def check_answers(pair):
    for predicate in FILTERS + TWIN_FILTERS:
        pair.check(query(predicate))


@pytest.mark.parametrize("kind", DAMAGE)
def test_optimize_replaces_bad_bits(pair, twins, kind):
    twins(lambda table, layout: pair.create(table, trip_rows(), layout), ".bits", kind)
    lacking = "SELECT files_without_bits FROM sys.layouts WHERE dataset_name = 'main.trips'"
    check_answers(pair)
    assert pair.lake.run(lacking).value == "1"
    assert pair.lake.run("OPTIMIZE TABLE trips", lacking).value == "0"
    check_skips(pair, most=0.3)


@pytest.mark.parametrize("kind", DAMAGE)
def test_table_with_a_bad_layout_is_read_written_and_laid_out_again(pair, twins, kind):
    twins(lambda table, layout: pair.create(table, trip_rows(), layout), ".layout", kind)
    check_answers(pair)
    pair.run(f"INSERT INTO trips {trip_rows(ROWS)}", f"DELETE FROM trips WHERE {LATE} AND shift = 0")
    pair.lake.run("FROM sys.layout_features", "OPTIMIZE TABLE trips", "VACUUM CATALOG OLDER_THAN '9999-01-01'")
    check_answers(pair)
    pair.lake.run(f"OPTIMIZE TABLE trips {by_filters(pair.lake)}")
    check_skips(pair)


@pytest.mark.parametrize("kind", ["missing", "flipped", "swapped"])
@pytest.mark.parametrize("suffix", [".bits", ".layout", ".workload.json"])
def test_reflection_serves_on_and_a_refresh_mends_it(pair, twins, suffix, kind):
    def reflect(table, layout):
        pair.create(table, trip_rows())
        pair.lake.run(f"ALTER TABLE {table} CREATE RAW REFLECTION r USING DISPLAY (*) {layout}")

    twins(reflect, suffix, kind)
    check_answers(pair)
    pair.lake.run("ALTER TABLE trips REFRESH REFLECTIONS")
    check_skips(pair, [LATE], most=0.5, uses=["r"])


def test_bits_of_two_files_of_one_table_are_not_interchangeable(pair):
    pair.create("trips", trip_rows(), by_filters(pair.lake, options="block_rows = 256"))
    pair.run(f"INSERT INTO trips SELECT * REPLACE (replace(note, 'well', 'late') AS note) FROM ({trip_rows(ROWS)})")
    first, second = pair.lake.folder.rglob("*.bits")
    contents = first.read_bytes()
    shutil.copy(second, first)
    second.write_bytes(contents)
    pair.lake.restart()
    check_answers(pair)
    assert layout_of(pair.lake)["files_without_bits"] == "2"
