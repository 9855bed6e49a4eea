"""Any deterministic filter can be a feature, and its bits serve only while it means what it meant."""

import pytest
from trips import IN_OSLO, LATE, ROWS, UNDERPAID, by_filters, check_skips, layout_of, query, share, trip_rows

RICH = f"""
SELECT *, {{'zone': id % 17, 'gate': city}} AS stop, [id % 19, id % 29] AS legs, MAP {{'toll': id % 12}} AS extras,
       json_object('app', id % 14) AS payload, CASE WHEN id % 3 = 0 THEN upper(city) ELSE city END AS place,
       CASE id % 15 WHEN 0 THEN 'nan'::DOUBLE WHEN 1 THEN NULL ELSE id % 31 / 2 END AS score, id % 10 = 0 AS pooled,
       (fare / 4)::DECIMAL(9, 2) AS tip
FROM ({trip_rows()})
"""
NIGHT = "hour(began) < 3"


@pytest.fixture(scope="module")
def rich(shared_pair):
    shared_pair.create("rich", RICH)
    shared_pair.run("CREATE MACRO owes(a, b) AS a - b > 0")
    return shared_pair


@pytest.mark.parametrize(
    "predicate",
    [
        "note LIKE '%la_e%'",
        "note ILIKE '%LATE%'",
        "note NOT LIKE '%well%'",
        "city LIKE 'O%'",
        "note GLOB '*late*'",
        "note SIMILAR TO '.*l[a]te.*'",
        "regexp_matches(note, 'LATE [0-9]', 'i')",
        "regexp_extract(note, ' (.*) ', 1) = 'late'",
        "paid = fare",
        "paid + 1 <= fare",
        "paid IS NOT DISTINCT FROM fare",
        "fare % 10 = 3",
        "abs(fare - 50) < 5",
        "fare::VARCHAR LIKE '%7'",
        "upper(city) || '!' = 'OSLO!'",
        "coalesce(city, 'nowhere') = 'nowhere'",
        "CASE WHEN shift = 0 THEN fare ELSE paid END < 8",
        "dayofweek(began) = 0",
        "strftime(began, '%H') = '07'",
        "date_trunc('day', began) = '2024-02-01'",
        "began + INTERVAL 3 DAY < '2024-01-08'",
        "hash(id) % 10 = 0",
        "owes(fare, paid)",
        "len(list_filter(legs, lambda leg: leg = 3)) > 0",
        "list_transform(legs, lambda leg: leg + driver)[1] < 8",
        "list_contains(legs, 3)",
        "legs = [3, 3] OR legs[1] = 3",
        "stop.zone = 3",
        "stop.gate LIKE '%slo'",
        "extras['toll'] = 3",
        "payload ->> 'app' = '3'",
        "(payload -> '$.app')::INTEGER > 12",
        "place COLLATE nocase = 'oslo'",
        "place COLLATE nocase.noaccent IN ('ÖSLO', 'nowhere')",
        "place COLLATE de < 'b'",
        "driver IN (1, 11, 21)",
        "city IN ('Oslo', NULL)",
        "driver NOT BETWEEN 1 AND 21",
        "(driver, shift) IN ((3, 0), (15, 1))",
        f"driver = 3 OR {LATE}",
        f"(driver = 3 AND shift = 0) OR ({IN_OSLO} AND shift = 1)",
        "NOT (paid >= fare)",
        "NOT (fare < 95 AND driver <> 7)",
        "city IS NULL",
        f"({LATE}) IS NULL",
        "(note LIKE '%well%') IS NOT TRUE",
        "pooled",
        "isnan(score)",
        "score > 14.5",
        "tip BETWEEN 10.1 AND 12.6",
        "fare > 90.5",
    ],
)
def test_filter_is_a_feature(rich, predicate):
    rich.lake.run(
        f"CREATE OR REPLACE TABLE t {by_filters(rich.lake, [predicate], 't', 'block_rows = 128')} AS FROM rich"
    )
    rich.oracle.run("CREATE VIEW IF NOT EXISTS t AS FROM rich")
    answer = rich.check(query(predicate, "t"))
    assert 0 < int(answer.rows[0][0]) <= answer.job["rows_scanned"] <= int(answer.rows[0][0]) + ROWS / 20
    rich.check(f"{query(f'NOT ({predicate})', 't')} UNION ALL {query(f'({predicate}) IS NULL', 't')}")


def test_filter_skips_by_the_features_that_it_implies(pair):
    pair.create("trips", trip_rows(), by_filters(pair.lake, [LATE, UNDERPAID, "fare % 10 IN (3, 4)"]))
    check_skips(pair, ["fare > paid", "NOT (fare <= paid)", "3 = fare % 10", f"{LATE} AND driver < 9"], most=0.3)
    check_skips(pair, [f"{LATE} OR {UNDERPAID}", f"({LATE} AND shift = 0) OR ({LATE} AND fare = 7)"], most=0.3)
    for near_miss in ["paid <= fare", "note LIKE '%lat%'", "note ILIKE '%ate%'", "fare % 10 = 5", "fare % 11 = 3"]:
        pair.check(query(near_miss))


def test_redefined_macro_does_not_use_the_bits_of_the_old_one(pair):
    old = "CREATE OR REPLACE MACRO notable(text) AS text LIKE '%late%'"
    pair.run(old)
    pair.create("trips", trip_rows(), by_filters(pair.lake, ["notable(note)"]))
    check_skips(pair, ["notable(note)"])
    pair.run("CREATE OR REPLACE MACRO notable(text) AS text LIKE '%3'", f"INSERT INTO trips {trip_rows(ROWS)}")
    pair.check(query("notable(note)"))
    pair.run("DROP MACRO notable", f"INSERT INTO trips {trip_rows(2 * ROWS)}")
    check_skips(pair, [LATE])
    pair.run(old)
    check_skips(pair, ["notable(note)"])


def test_macro_that_hides_a_function_does_not_take_over_its_bits(pair):
    predicate = "reverse(city) = 'olsO'"
    pair.create("trips", trip_rows(), by_filters(pair.lake, [predicate]))
    pair.run("CREATE MACRO reverse(text) AS replace(text, 'Rome', 'olsO')", f"INSERT INTO trips {trip_rows(ROWS)}")
    pair.lake.restart()
    pair.check(query(predicate))
    pair.run("DROP MACRO reverse")
    check_skips(pair, [predicate])


@pytest.mark.parametrize("predicate", [NIGHT, "began::DATE = '2024-02-01'", "began::VARCHAR LIKE '% 05:%'"])
def test_bits_of_one_time_zone_do_not_serve_another(pair, predicate):
    pair.create("trips", trip_rows(), by_filters(pair.lake, [predicate, LATE]))
    pair.run("SET TimeZone = 'Asia/Tokyo'")
    pair.check(query(predicate))
    check_skips(pair, [LATE])
    pair.run(f"INSERT INTO trips {trip_rows(ROWS)}")
    pair.check(query(predicate))
    pair.run("SET TimeZone = 'UTC'")
    check_skips(pair, [predicate], most=0.65)
    check_skips(pair, [LATE])


def test_optimize_renews_bits_of_another_time_zone(pair):
    pair.create("trips", trip_rows(), by_filters(pair.lake, [NIGHT]))
    pair.run("SET TimeZone = 'Asia/Tokyo'", f"INSERT INTO trips {trip_rows(ROWS)}", "SET TimeZone = 'UTC'")
    pair.lake.run("OPTIMIZE TABLE trips")
    check_skips(pair, [NIGHT])


@pytest.mark.parametrize(
    ("setting", "predicate"),
    [
        ("default_collation = 'nocase'", "city = 'oslo' OR city = 'Rome'"),
        ("default_collation = 'nocase'", "city > note OR driver = 0"),
        ("integer_division = true", "fare / 10 = 3"),
        ("ieee_floating_point_ops = false", "fare / driver > 50"),
        ("default_null_order = 'nulls_first'", "list_sort([city, 'Z'])[1] IS NULL OR driver = 0"),
        ("Calendar = 'hebrew'", "day(began) < 3"),
    ],
)
def test_bits_do_not_serve_under_a_setting_that_changes_their_filter(pair, setting, predicate):
    pair.create("trips", trip_rows(), by_filters(pair.lake, [predicate]))
    check_skips(pair, [predicate])
    before = pair.check(query(predicate)).rows
    pair.run(f"SET {setting}")
    assert pair.check(query(predicate)).rows != before
    pair.run(f"INSERT INTO trips {trip_rows(ROWS)}")
    pair.check(query(predicate))
    pair.run(f"RESET {setting.split()[0]}")
    pair.check(query(predicate))


def test_filter_on_a_variable_follows_its_value(pair):
    predicate = "note LIKE getvariable('pattern')"
    pair.run("SET VARIABLE pattern = '%late%'")
    pair.create("trips", trip_rows(), by_filters(pair.lake, [predicate]))
    check_skips(pair, [predicate])
    pair.run("SET VARIABLE pattern = '%well%'")
    pair.check(query(predicate))


def test_window_that_moves_with_the_clock_skips_by_its_column(pair):
    predicate = "began > now() - INTERVAL 5 DAY"
    pair.lake.run(f"CREATE TABLE aged AS SELECT * REPLACE (now() - to_days(id * 7 % 50) AS began) FROM ({trip_rows()})")
    pair.lake.run(f"CREATE TABLE trips {by_filters(pair.lake, [predicate])} AS FROM aged")
    answer = pair.lake.run(query(predicate))
    assert answer.rows == pair.lake.run(query(predicate, "aged")).rows and 0 < share(answer) < 0.25


@pytest.fixture
def laid_out(pair):
    pair.create("trips", trip_rows(), by_filters(pair.lake, [LATE, UNDERPAID, "hash(driver) % 8 = 0", "fare < 9"]))
    return pair


def test_renamed_table_and_columns_keep_their_bits(laid_out):
    laid_out.run("ALTER TABLE trips RENAME note TO remark", "ALTER TABLE trips RENAME TO rides")
    laid_out.run(f"INSERT INTO rides {trip_rows(ROWS)}")
    check_skips(laid_out, ["remark LIKE '%late%'", UNDERPAID], "rides")
    features = laid_out.lake.run("SELECT string_agg(feature) FROM sys.layout_features").value
    assert "remark" in features and "note" not in features


def test_bits_follow_columns_that_swap_names(laid_out):
    for old, new in [("paid", "spare"), ("fare", "paid"), ("spare", "fare")]:
        laid_out.run(f"ALTER TABLE trips RENAME {old} TO {new}")
    for predicate in (UNDERPAID, "fare < 9"):
        laid_out.check(query(predicate))
    check_skips(laid_out, ["fare < paid", "paid < 9"])


def test_column_added_under_the_name_of_a_dropped_one_has_no_bits(laid_out):
    laid_out.run("ALTER TABLE trips DROP note", "ALTER TABLE trips ADD note VARCHAR DEFAULT 'too late'")
    assert laid_out.check(query(LATE)).rows[0][0] == str(ROWS)
    laid_out.run(f"INSERT INTO trips BY NAME {trip_rows(ROWS)}")
    laid_out.lake.run("OPTIMIZE TABLE trips (MIN_INPUT_FILES = 2)")
    laid_out.check(query(LATE))
    check_skips(laid_out, [UNDERPAID, "fare < 9"])
    assert layout_of(laid_out.lake)["files_without_bits"] == "0"


def test_table_outlives_every_column_of_its_layout(pair):
    pair.create("trips", trip_rows(), by_filters(pair.lake, [LATE]))
    pair.run("ALTER TABLE trips DROP note", f"INSERT INTO trips SELECT * EXCLUDE note FROM ({trip_rows(ROWS)})")
    pair.lake.run("OPTIMIZE TABLE trips (MIN_INPUT_FILES = 2)", "FROM sys.layout_features")
    pair.check(query(IN_OSLO))
    assert float(layout_of(pair.lake)["share_scanned_now"]) == 1


def test_widened_column_keeps_its_own_bits_but_not_those_of_its_functions(laid_out):
    laid_out.run(*(f"ALTER TABLE trips ALTER {name} TYPE BIGINT" for name in ("fare", "driver")))
    laid_out.run("INSERT INTO trips SELECT * REPLACE (fare - 5000000000 * (id % 99 = 0)::INT AS fare) FROM trips")
    check_skips(laid_out, ["fare < 9", "fare < -4000000000", LATE])
    for predicate in ("hash(driver) % 8 = 0", UNDERPAID):
        laid_out.check(query(predicate))


@pytest.mark.parametrize("method", ["tree", "warp"])
@pytest.mark.parametrize(
    ("predicate", "cause"),
    [
        ("code::INTEGER % 10 = 3", "convert"),
        ("sqrt(2 - length(code)) > 0.5", "square root"),
        ("CASE WHEN code = 'n/a' THEN error('no code') ELSE code LIKE '%3' END", "no code"),
    ],
)
def test_row_on_which_a_feature_fails_is_loaded_and_never_skipped(pair, predicate, cause, method):
    def rows(start):
        return f"SELECT *, if(id % {ROWS} = 4321, 'n/a', (fare % 100)::VARCHAR) AS code FROM ({trip_rows(start)})"

    pair.create(
        "trips", rows(0), by_filters(pair.lake, [predicate, LATE], options=f"method = '{method}', block_rows = 64")
    )
    pair.lake.refuses(query(predicate), cause)
    pair.run("DELETE FROM trips WHERE code = 'n/a'", f"INSERT INTO trips {rows(ROWS)}")
    pair.lake.refuses(query(predicate), cause)
    pair.run("DELETE FROM trips WHERE code = 'n/a'")
    check_skips(pair, [LATE])
    pair.check(query(predicate))


def test_error_in_a_dictionary_spoils_no_later_chunk(lake):
    source = lake.folder.with_name("codes.parquet")
    lake.run(f"COPY (SELECT if(i = 0, -1, 60 + i % 20)::INTEGER AS id FROM range(8000) r(i)) TO '{source}'")
    layout = by_filters(lake, ["chr(id) = 'A'"], "t")
    lake.run(f"CREATE TABLE t {layout} AS FROM '{source}' LIMIT 300 OFFSET 1", f"INSERT INTO t FROM '{source}'")
    lake.run("DELETE FROM t WHERE id < 0")
    assert lake.run(query("chr(id) = 'A'", "t")).rows == [("415", str(415 * 65))]


@pytest.mark.parametrize("setting", ["default_null_order = 'nulls_first'", "ieee_floating_point_ops = false"])
def test_writes_under_another_setting_keep_the_bits_useful(pair, setting):
    pair.create("trips", trip_rows(), by_filters(pair.lake))
    pair.lake.run(f"SET {setting}")
    pair.run(f"INSERT INTO trips {trip_rows(ROWS)}")
    assert pair.lake.run("OPTIMIZE TABLE trips (MIN_INPUT_FILES = 100)").rows == [("0", "0", "0")]
    pair.lake.restart()
    check_skips(pair)


def test_deep_subqueries_over_a_layout_are_planned(pair):
    pair.create("trips", trip_rows(0, 200), by_filters(pair.lake))
    rows = "SELECT id::DOUBLE AS x FROM trips"
    for _ in range(40):
        rows = f"SELECT x + x AS x FROM ({rows} ORDER BY 1)"
    assert pair.lake.run(f"SELECT count(*) FROM ({rows} LIMIT 1000) WHERE x > 0").value == "199"


def test_many_small_blocks_of_text_fit_into_little_memory(lake):
    texts = ", ".join(f"'t' || id % {3 + k} AS c{k}" for k in range(16))
    layout = by_filters(lake, ["id % 7 = 1"], "t", "block_rows = 256")
    lake.run("SET memory_limit = '400MB'", f"CREATE TABLE t {layout} AS SELECT id, {texts} FROM range(70000) r(id)")
    assert share(lake.run(query("id % 7 = 1", "t"))) < 0.2
