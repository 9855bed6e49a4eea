"""A layout lasts through writes, merges and upkeep, and the system tables tell how well it serves."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from client import Lake
from pyiceberg.table import StaticTable
from trips import (
    FILTERS,
    IN_OSLO,
    LATE,
    ROWS,
    UNDERPAID,
    by_filters,
    check_skips,
    clause,
    layout_of,
    query,
    share,
    trip_rows,
)

VACUUM = "VACUUM CATALOG OLDER_THAN '9999-01-01'"
REFLECT = "ALTER TABLE trips CREATE RAW REFLECTION r USING DISPLAY (*)"
WHOLE = "SELECT count(*), sum(hash(trips)) FROM trips"


@pytest.fixture
def laid_out(pair):
    pair.create("trips", trip_rows(), by_filters(pair.lake))
    return pair


def files(lake, suffix):
    return set(lake.folder.rglob(f"*{suffix}"))


def features(lake):
    return lake.run("SELECT feature FROM sys.layout_features ORDER BY ALL").rows


@pytest.mark.parametrize("method", ["tree", "warp"])
def test_changed_rows_get_bits_and_are_routed(pair, method):
    pair.create("trips", trip_rows(), by_filters(pair.lake, options=f"method = '{method}', block_rows = 64"))
    for change in [
        f"INSERT INTO trips {trip_rows(ROWS)}",
        "INSERT INTO trips (id, note) VALUES (-1, 'late'), (-2, NULL)",
        "UPDATE trips SET note = if(id % 9 = 0, 'now late', 'fine'), paid = fare + id % 11 - 1 WHERE shift = 0",
        "DELETE FROM trips WHERE id % 3 = 0",
        f"MERGE INTO trips USING ({trip_rows(ROWS, 2 * ROWS)}) s ON trips.id = s.id"
        " WHEN MATCHED AND s.driver = 0 THEN DELETE WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT",
    ]:
        pair.run(change)
        check_skips(pair)
        assert layout_of(pair.lake)["files_without_bits"] == "0"
    pair.lake.run("OPTIMIZE TABLE trips", VACUUM)
    pair.lake.restart()
    check_skips(pair)
    pair.check(WHOLE)


def test_truncated_table_keeps_its_layout(laid_out):
    laid_out.run("TRUNCATE trips")
    laid_out.lake.run(VACUUM)
    laid_out.lake.restart()
    laid_out.run(f"INSERT INTO trips {trip_rows(ROWS)}")
    check_skips(laid_out)


def test_optimize_gathers_small_appends_into_blocks_that_skip(laid_out):
    laid_out.run("TRUNCATE trips", *(f"INSERT INTO trips {trip_rows(n * 150, 150)}" for n in range(8)))
    before = share(laid_out.check(query(IN_OSLO)))
    laid_out.lake.run("OPTIMIZE TABLE trips")
    check_skips(laid_out, [IN_OSLO], most=0.8 * before)
    assert laid_out.lake.run("OPTIMIZE TABLE trips (MIN_INPUT_FILES = 1)").rows == [("0", "0", "0")]


@pytest.mark.embedded
def test_optimize_leaves_the_files_of_a_fresh_layout_alone(pair):
    pair.create("trips", trip_rows(), by_filters(pair.lake, options="block_rows = 16"))
    assert len(files(pair.lake, ".bits")) > 5
    assert pair.lake.run("OPTIMIZE TABLE trips").rows == [("0", "0", "0")]


@pytest.mark.parametrize("change", ["DELETE FROM trips", "UPDATE trips SET driver = -1"])
def test_row_changes_teach_a_layout_and_skip_by_it(pair, change):
    sql = f"{change} WHERE {LATE}"
    pair.create("trips", trip_rows(), clause(pair.lake, [sql]))
    pair.run("DELETE FROM trips WHERE id % 5 = 0")
    pair.oracle.run(sql)
    assert share(pair.lake.run(sql)) < 0.25
    pair.check(WHOLE)


def test_laying_out_keeps_reflections_fresh(laid_out):
    lake = laid_out.lake
    lake.run("ALTER TABLE trips CREATE AGGREGATE REFLECTION sums USING DIMENSIONS (city) MEASURES (fare)")
    lake.run(f"OPTIMIZE TABLE trips {by_filters(lake, ['driver % 9 = 0'])}")
    laid_out.check("SELECT city, sum(fare) FROM trips GROUP BY city", uses=["sums"])
    check_skips(laid_out, ["driver % 9 = 0"])


def test_merge_brings_the_bits_of_a_branch(laid_out):
    lake, changes = laid_out.lake, [f"INSERT INTO trips {trip_rows(ROWS)}", "UPDATE trips SET paid = 0 WHERE id < 99"]
    lake.run("CREATE BRANCH dev", "USE BRANCH dev")
    laid_out.run(*changes)
    lake.run("USE BRANCH main")
    laid_out.run(f"INSERT INTO trips {trip_rows(2 * ROWS)}")
    lake.run("MERGE BRANCH dev", "DROP BRANCH dev", VACUUM)
    lake.restart()
    check_skips(laid_out)
    assert layout_of(lake)["files_without_bits"] == "0"


@pytest.mark.parametrize(("optimized", "appended"), [("dev", "main"), ("main", "dev")])
def test_merge_takes_the_layout_of_the_side_that_changed_it(pair, optimized, appended):
    lake = pair.lake
    pair.create("trips", trip_rows(), by_filters(lake, ["fare % 10 = 1"]))
    lake.run("CREATE BRANCH dev", f"OPTIMIZE TABLE trips AT BRANCH {optimized} {by_filters(lake, ['fare % 10 = 2'])}")
    lake.run(f"INSERT INTO trips AT BRANCH {appended} {trip_rows(ROWS)}", "MERGE BRANCH dev")
    pair.oracle.run(f"INSERT INTO trips {trip_rows(ROWS)}")
    pair.check(query("fare % 10 = 1"))
    check_skips(pair, ["fare % 10 = 2"], most=0.6)
    assert layout_of(lake)["files_without_bits"] != "0"
    lake.run("OPTIMIZE TABLE trips")
    check_skips(pair, ["fare % 10 = 2"])


def test_merge_of_two_new_layouts_keeps_ours_and_every_row_once(laid_out):
    lake = laid_out.lake
    lake.run("CREATE BRANCH dev", f"OPTIMIZE TABLE trips AT BRANCH dev {by_filters(lake, ['fare % 10 = 1'])}")
    lake.run(f"OPTIMIZE TABLE trips {by_filters(lake, ['fare % 10 = 2'])}")
    ours = features(lake)
    lake.run("MERGE BRANCH dev")
    laid_out.check(WHOLE)
    laid_out.check(query("fare % 10 = 1"))
    check_skips(laid_out, ["fare % 10 = 2"])
    assert features(lake) == ours


def test_columns_added_on_two_branches_do_not_share_bits(pair):
    lake = pair.lake
    pair.create("trips", trip_rows())
    lake.run("CREATE TABLE other AS SELECT 1", "CREATE BRANCH dev", "USE BRANCH dev")
    lake.run("ALTER TABLE trips ADD tag VARCHAR", "UPDATE trips SET tag = note")
    lake.run(f"OPTIMIZE TABLE trips {by_filters(lake, ['contains(tag, $$late$$)'])}", "USE BRANCH main")
    pair.run("ALTER TABLE trips ADD tag VARCHAR", "UPDATE trips SET tag = if(shift = 0, 'late', 'no')")
    on_dev = lake.run(query("contains(tag, 'late')", "trips AT BRANCH dev"))
    assert on_dev.rows == pair.check(query(LATE)).rows and share(on_dev) < 0.25
    assert share(pair.check(query("contains(tag, 'late')"))) == 1


def test_racing_writers_both_leave_bits(laid_out):
    def append(start):
        with Lake(laid_out.lake.folder) as writer:
            writer.run(*(f"INSERT INTO trips {trip_rows(start + n * 4000, 4000)}" for n in range(2)))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(append, [ROWS, 2 * ROWS]))
    laid_out.oracle.run(f"INSERT INTO trips {trip_rows(ROWS, 2 * ROWS)}")
    check_skips(laid_out)
    assert layout_of(laid_out.lake)["files_without_bits"] == "0"


def test_append_that_a_new_layout_overtakes_keeps_its_rows(pair):
    lake = pair.lake
    pair.create("trips", trip_rows(), by_filters(lake, ["fare % 10 = 1"]))
    pair.run("BEGIN", f"INSERT INTO trips {trip_rows(ROWS)}")
    with Lake(lake.folder) as other:
        other.run(f"OPTIMIZE TABLE trips {by_filters(lake, ['fare % 10 = 2'])}", VACUUM)
    pair.run("COMMIT")
    pair.check(query("fare % 10 = 1"))
    check_skips(pair, ["fare % 10 = 2"], most=0.6)
    lake.run("OPTIMIZE TABLE trips")
    check_skips(pair, ["fare % 10 = 2"])


def test_each_version_has_its_own_layout(pair):
    lake = pair.lake
    pair.create("trips", trip_rows())
    lake.run(*(f"OPTIMIZE TABLE trips {by_filters(lake, [predicate])}" for predicate in (LATE, UNDERPAID)))
    (plain,), (by_late,), _ = lake.run("SELECT snapshot_id FROM table_history('trips')").rows
    past = lake.run(query(LATE, f"trips AT SNAPSHOT '{by_late}'"))
    assert past.rows == pair.check(query(LATE)).rows and share(past) < 0.25
    lake.run(f"ROLLBACK TABLE trips TO SNAPSHOT '{plain}'")
    assert share(pair.check(query(UNDERPAID))) == 1 and features(lake) == []
    lake.run(f"ROLLBACK TABLE trips TO SNAPSHOT '{by_late}'", VACUUM)
    lake.restart()
    pair.run(f"INSERT INTO trips {trip_rows(ROWS)}")
    check_skips(pair, [LATE])


@pytest.mark.embedded
def test_vacuum_keeps_the_layouts_and_bits_in_use_and_no_others(laid_out):
    lake = laid_out.lake
    lake.run("CREATE TAG v1", *(f"OPTIMIZE TABLE trips {by_filters(lake, [each])}" for each in (LATE, UNDERPAID)))
    lake.run(f"{REFLECT} {by_filters(lake, [LATE])}", "ALTER TABLE trips REFRESH REFLECTIONS", VACUUM)
    lake.restart()
    assert (len(files(lake, ".layout")), len(files(lake, ".workload.json"))) == (3, 1)
    assert len(files(lake, ".bits")) == len(files(lake, ".parquet"))
    check_skips(laid_out, [LATE], uses=["r"])
    lake.run("SET use_reflections = false")
    check_skips(laid_out, [UNDERPAID])
    assert share(lake.run(query(LATE, "trips AT TAG v1"))) < 0.25
    lake.run("DROP TAG v1", "DROP TABLE trips", VACUUM)
    assert [file for suffix in (".layout", ".bits", ".json") for file in files(lake, suffix)] == []


def test_query_takes_the_laid_out_table_over_a_copy_that_cannot_skip(laid_out):
    laid_out.lake.run(f"{REFLECT} LOCALSORT BY (id)")
    check_skips(laid_out)


def test_refresh_learns_again_without_the_file(pair, tmp_path):
    pair.create("trips", trip_rows(0, 10))
    pair.lake.run(f"{REFLECT} {by_filters(pair.lake)}")
    (file,) = tmp_path.glob("*.sql")
    file.unlink()
    for start in (ROWS, 2 * ROWS):
        pair.run(f"INSERT INTO trips {trip_rows(start)}")
        pair.lake.run("ALTER TABLE trips REFRESH REFLECTIONS", VACUUM)
        check_skips(pair, uses=["r"])


def test_moved_lake_skips_as_before(laid_out, tmp_path):
    laid_out.lake.run(f"{REFLECT} {by_filters(laid_out.lake)}")
    laid_out.lake.close()
    laid_out.lake = Lake(shutil.move(laid_out.lake.folder, tmp_path / "moved"))
    laid_out.run(f"INSERT INTO trips {trip_rows(ROWS)}")
    laid_out.lake.run(VACUUM)
    laid_out.lake.restart()
    check_skips(laid_out, uses=[])
    laid_out.lake.run("ALTER TABLE trips REFRESH REFLECTIONS")
    assert laid_out.lake.run("SELECT count(*) FROM sys.layouts WHERE share_scanned_now < 0.25").value == "2"


def test_pyiceberg_reads_a_laid_out_table(laid_out):
    laid_out.run(f"INSERT INTO trips {trip_rows(ROWS, 500)}", f"DELETE FROM trips WHERE {LATE}")
    table = StaticTable.from_metadata(laid_out.lake.run("SELECT metadata_file FROM sys.tables").value)
    rows = table.scan(row_filter=IN_OSLO).to_arrow()
    assert rows.column_names == [name for name, _ in laid_out.oracle.answer("FROM trips LIMIT 0").columns]
    assert laid_out.check(query(IN_OSLO)).rows == [(str(len(rows)), str(sum(rows["id"].to_pylist())))]


@pytest.mark.embedded
def test_system_tables_agree_with_the_scans(pair):
    lake, weights = pair.lake, {UNDERPAID: 3, IN_OSLO: 1}
    log = [predicate for predicate, weight in weights.items() for _ in range(weight)]
    pair.create("trips", trip_rows(), by_filters(lake, log))
    assert (layout_of(lake)["recent_jobs"], layout_of(lake)["share_scanned_recently"]) == ("0", None)
    scanned = pytest.approx(sum(share(pair.check(query(predicate))) for predicate in log) / len(log))
    layout = layout_of(lake)
    assert [float(layout[f"share_scanned_{when}"]) for when in ("when_built", "now", "recently")] == [scanned] * 3
    assert [layout[name] for name in ("dataset_name", "reflection_name")] == ["main.trips", None]
    assert [layout[name] for name in ("queries", "features", "recent_jobs")] == ["4", "2", "4"]
    assert (
        layout["blocks"]
        == lake.run(f"FROM parquet_file_metadata('{lake.folder}/**/*.parquet') SELECT sum(num_row_groups)").value
    )
    listed = lake.run("FROM sys.layout_features").records
    assert [(row["feature"], float(row["weight"])) for row in listed] == list(weights.items())
    assert all(0.8 < int(row["blocks_skipped"]) / int(row["blocks"]) < 0.92 for row in listed)


def test_drift_of_the_rows_and_of_the_queries_shows_apart(laid_out):
    def shares():
        layout = layout_of(laid_out.lake)
        return [float(layout[f"share_scanned_{when}"]) for when in ("when_built", "now", "recently")]

    laid_out.lake.run(query("id % 2 = 0"), query("driver = 3"))
    built, now, recently = shares()
    assert built == now < 0.15 and recently > 0.9
    laid_out.run("UPDATE trips SET note = 'late', paid = -1")
    assert shares()[0] == built and shares()[1] > 0.6


def test_features_are_capped_by_the_option_and_the_heaviest_stay(pair):
    pair.create(
        "trips", trip_rows(), by_filters(pair.lake, [*FILTERS, UNDERPAID], options="features = 1, block_rows = 64")
    )
    assert features(pair.lake) == [(UNDERPAID,)]
    check_skips(pair, [UNDERPAID])
