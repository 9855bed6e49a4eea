"""What a workload may hold, and what the user is told about it."""

import pytest
from client import shell, stored_files
from trips import IN_OSLO, LATE, UNDERPAID, by_filters, check_skips, clause, layout_of, query, trip_rows

STATEMENTS = {
    "create": "CREATE TABLE copy {} AS FROM trips",
    "optimize": "OPTIMIZE TABLE trips {}",
    "reflect": "ALTER TABLE trips CREATE RAW REFLECTION r USING DISPLAY (*) {}",
}


@pytest.fixture(scope="module")
def unchanged(shared_pair):
    """A lake where every statement is refused."""
    shared_pair.lake.run(f"CREATE TABLE trips AS {trip_rows(0, 200)}", "CREATE TABLE other AS SELECT 1 AS a")
    return shared_pair.lake


@pytest.fixture
def plain(pair):
    pair.create("trips", trip_rows())
    return pair


def check_refused(lake, sql, cause):
    before = stored_files(lake.folder)
    lake.refuses(sql, cause)
    assert stored_files(lake.folder) == before


def notices(lake, sql):
    run = shell(lake.folder, "-c", sql)
    assert run.returncode == 0, run.stderr
    return run.stderr


@pytest.mark.parametrize("statement", STATEMENTS.values(), ids=STATEMENTS)
@pytest.mark.parametrize(
    ("workload", "cause"),
    [
        ([], "workload is empty"),
        (["", "-- a remark\n", "/* and ; another */"], "workload is empty"),
        (["FROM trips", "FROM other WHERE a = 1", "SELECT 1"], "no usable filter"),
        ([query("random() < 0.1"), query("true"), query("id IN (FROM other)")], "no usable filter"),
        ([query("nope = 1"), "FROM trips"], "1 did not bind"),
        ([query("nope = 1")], '"nope" not found'),
        (["SELEC 1"], "syntax error"),
        (["FROM trips WHERE note = 'open"], "unterminated"),
    ],
)
def test_useless_workload_is_refused(unchanged, statement, workload, cause):
    check_refused(unchanged, statement.format(clause(unchanged, workload)), cause)


@pytest.mark.parametrize("statement", STATEMENTS.values(), ids=STATEMENTS)
@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("", "the job history has no query"),
        ("FROM '{folder}/nope.sql'", "nope.sql"),
        ("FROM '{folder}'", "is a directory"),
        ("FROM queries.sql", "single quotes"),
        ("WITH ()", "method, features or block_rows"),
        ("WITH (size = 1)", "method, features or block_rows"),
        ("WITH (method = 'zorder')", "'tree' or 'warp'"),
        ("WITH (features = 0)", "from 1 to 4096"),
        ("WITH (features = 4097)", "from 1 to 4096"),
        ("WITH (features = 257, method = 'warp')", "at most 256"),
        ("WITH (features = 3, features = 4)", "twice"),
        ("WITH (block_rows = 15)", "from 16 to 1048576"),
        ("WITH (block_rows = 1048577)", "from 16 to 1048576"),
        ("WITH (block_rows = 99999999999999999999)", "a number"),
    ],
)
def test_bad_clause_is_refused(unchanged, statement, rest, cause):
    check_refused(unchanged, statement.format("LAYOUT BY WORKLOAD " + rest.format(folder=unchanged.folder)), cause)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("CREATE TABLE copy (id INTEGER) {}", "CREATE TABLE ... AS"),
        ("CREATE TEMP TABLE copy {} AS FROM trips", "temporary"),
        ("CREATE TABLE copy LOCALSORT BY (id) {} AS FROM trips", "only one"),
        ("ALTER TABLE trips CREATE RAW REFLECTION r USING DISPLAY (*) {} LOCALSORT BY (id)", "only one"),
        ("ALTER TABLE trips CREATE RAW REFLECTION r USING DISPLAY (id) {}", "no usable filter"),
        ("CREATE TABLE copy {} AS SELECT *, if(id = 199, error('bad row'), 0) AS x FROM trips", "bad row"),
        ("OPTIMIZE TABLE nope {}", "nope"),
    ],
)
def test_clause_out_of_place_is_refused(unchanged, statement, cause):
    layout = clause(unchanged, [query(LATE), query(LATE, "copy")])
    check_refused(unchanged, statement.format(layout), cause)


@pytest.mark.parametrize("statement", STATEMENTS.values(), ids=STATEMENTS)
def test_statements_that_do_not_bind_are_counted_and_passed_over(plain, statement):
    workload = [query("nope = 1"), query(LATE), "FROM gone", "SELEC 1", query(LATE), "SELECT 42"]
    notice = notices(plain.lake, statement.format(clause(plain.lake, workload)))
    assert all(part in notice for part in ("Of 6 statements", " 2 filter", " 3 did not bind", '"nope"')), notice
    assert float(layout_of(plain.lake)["share_scanned_now"]) < 0.1


def test_too_few_rows_to_learn_from_are_reported(lake):
    assert "too few" in notices(lake, f"CREATE TABLE trips {by_filters(lake)} AS {trip_rows(0, 0)}")


def test_nothing_in_a_workload_is_run(plain, tmp_path):
    lake, out = plain.lake, tmp_path / "out"
    out.mkdir()
    lake.run("CREATE BRANCH dev", "CREATE TEMP SEQUENCE numbers", "SET VARIABLE v = 1")
    workload = [
        query(IN_OSLO),
        f"DELETE FROM trips WHERE {LATE}",
        f"UPDATE trips SET fare = 0 WHERE {UNDERPAID}",
        "INSERT INTO trips FROM trips",
        "DROP TABLE trips",
        "CREATE TABLE made AS FROM trips",
        "PIVOT trips ON city",
        "DROP BRANCH dev",
        "USE BRANCH dev",
        "BEGIN",
        "SET VARIABLE v = 2",
        "SET TimeZone = 'Asia/Tokyo'",
        "PREPARE q AS DELETE FROM trips",
        "EXECUTE q",
        "EXPLAIN ANALYZE DELETE FROM trips",
        "WITH gone AS (DELETE FROM trips RETURNING id) FROM gone",
        "FROM query('DELETE FROM trips')",
        query("id = nextval('numbers')"),
        "FROM trips LIMIT nextval('numbers')",
        "FROM enable_profiling()",
        "FROM enable_logging()",
        f"COPY trips TO '{out}/trips.csv'",
        f"ATTACH '{out}/other.db'",
        f"EXPORT DATABASE '{out}/all'",
    ]
    state = [
        "SHOW BRANCHES",
        "SHOW ALL TABLES",
        "SELECT getvariable('v'), last_value FROM duckdb_sequences()",
        "SELECT name, value FROM duckdb_settings()",
        "SELECT name FROM duckdb_prepared_statements()",
    ]
    before = [lake.run(sql).rows for sql in state]
    lake.run(STATEMENTS["reflect"].format(clause(lake, workload)))
    assert [lake.run(sql).rows for sql in state] == before
    assert not list(out.iterdir())
    check_skips(plain, [IN_OSLO], uses=["r"])
    plain.check("SELECT count(*), sum(hash(trips)) FROM trips")


def test_history_counts_only_the_queries_that_succeeded(plain):
    lake = plain.lake
    lake.run(query(LATE), query(LATE), f"EXPLAIN {query(IN_OSLO)}", "FROM sys.jobs_recent WHERE status = 'FAILED'")
    lake.refuses(f"SELECT error('no') FROM trips WHERE {UNDERPAID}", "no")
    lake.restart()
    lake.run("OPTIMIZE TABLE trips LAYOUT BY WORKLOAD WITH (block_rows = 64)")
    assert [layout_of(lake)[name] for name in ("queries", "features")] == ["2", "1"]


def test_history_is_bound_in_the_schema_that_it_ran_in(pair):
    pair.run("CREATE SCHEMA fleet", f"CREATE TABLE fleet.trips AS {trip_rows()}", "USE fleet", query(LATE), "USE main")
    pair.lake.run("OPTIMIZE TABLE fleet.trips LAYOUT BY WORKLOAD WITH (block_rows = 64)")
    check_skips(pair, [LATE], "fleet.trips")


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{query(LATE)};\r\n{query(IN_OSLO)};\r\n",
        f"-- Don't; stop\n{query(LATE)};;\n/* ; */ {query(IN_OSLO)} -- no semicolon",
        f"SELECT ';' AS \"é;\" FROM lake.main.TRIPS WHERE {LATE}; ({query(IN_OSLO)})",
    ],
    ids=["Windows", "remarks", "quotes"],
)
def test_file_is_split_into_its_statements(plain, tmp_path, text):
    (tmp_path / "it's.sql").write_bytes(text.encode())
    sql = f"OPTIMIZE TABLE trips LAYOUT BY WORKLOAD FROM '{tmp_path}/it''s.sql' WITH (block_rows = 64)"
    assert "did not bind" not in notices(plain.lake, sql)
    check_skips(plain, [LATE, IN_OSLO])


def test_long_log_is_mined_and_a_rare_shape_in_it_is_not_lost(plain):
    log = [f"SELECT {n} FROM trips WHERE driver = {n % 23} AND fare >= {n % 7}" for n in range(95000)]
    log[::19] = [query(LATE)] * 5000
    log += ["FROM gone"] * 5000
    notice = notices(plain.lake, f"OPTIMIZE TABLE trips {clause(plain.lake, log, 'block_rows = 16')}")
    assert all(part in notice for part in ("Of 100000 statements", " 95000 filter", " 5000 did not bind")), notice
    check_skips(plain, ["driver = 7 AND fare >= 3", LATE], most=0.15)


def test_filters_beyond_the_most_subjects_are_still_answered(plain):
    filters = [f"hash(id, {n}) % 50 = 0" for n in range(70)]
    plain.lake.run(f"OPTIMIZE TABLE trips {by_filters(plain.lake, filters + [LATE] * 9)}")
    check_skips(plain, [LATE])
    for predicate in filters[::7]:
        plain.check(query(predicate))
