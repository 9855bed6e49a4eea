"""Each mistake gets one message that names its cause, and leaves the lake as it was."""

import resource
from contextlib import contextmanager

import pytest
from client import Lake, literal, shell, stored_files
from sales import BY_REGION, DAILY, SALES

RAW = "ALTER TABLE sales CREATE RAW REFLECTION r USING"
AGGREGATE = "ALTER TABLE sales CREATE AGGREGATE REFLECTION r USING"
LATE_FAILURE = "SELECT CASE WHEN i < 150000 THEN i ELSE error('late failure') END AS id FROM range(200000) r(i)"


@contextmanager
def unchanged(pair):
    def state():
        listing = "SELECT table_name FROM information_schema.tables UNION ALL SELECT reflection_id FROM sys.reflections"
        return stored_files(pair.lake.folder), sorted(pair.lake.run(listing).rows)

    before = state()
    yield
    assert state() == before
    pair.check(BY_REGION, uses=["daily"])


@pytest.fixture(scope="module")
def stocked(shared_pair):
    shared_pair.create("sales", SALES)
    shared_pair.lake.run(
        DAILY,
        "CREATE TABLE strict (needed INTEGER NOT NULL)",
        "CREATE VIEW failing AS SELECT note::INTEGER AS number FROM sales",
    )
    return shared_pair


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("SELECT colour FROM sales", "colour"),
        ("SELEKT 1", "SELEKT"),
        ("INSERT INTO sales (colour) VALUES (1)", "colour"),
        ("INSERT INTO sales (id) VALUES ('seven')", "seven"),
        ("INSERT INTO strict SELECT nullif(i, 150000) FROM range(200000) r(i)", "needed"),
        (f"INSERT INTO sales (id) {LATE_FAILURE}", "late failure"),
        (f"CREATE TABLE t AS {LATE_FAILURE}", "late failure"),
        (f"CREATE OR REPLACE TABLE sales AS {LATE_FAILURE}", "late failure"),
        ("CREATE TABLE SALES (a INTEGER)", "sales"),
        ("CREATE VIEW sales AS SELECT 1", "sales"),
        ("CREATE TABLE t (twice INTEGER, TWICE INTEGER)", "twice"),
        ("CREATE TABLE nowhere.t (a INTEGER)", "nowhere"),
        ("CREATE TABLE t (a INTEGER) PARTITION BY (colour)", "colour"),
        ("CREATE TABLE t (a INTEGER) LOCALSORT BY (colour)", "colour"),
        ("CREATE TABLE t (born DATE) PARTITION BY (hour(born))", "born"),
        ("CREATE TABLE t (a DATE) PARTITION BY (fortnight(a))", "fortnight"),
        ("CREATE TABLE t (a INTEGER) PARTITION BY (bucket(0, a))", "bucket"),
        ("DROP VIEW sales", "sales"),
        ("ALTER TABLE nothing_here CREATE RAW REFLECTION r USING DISPLAY (a)", "nothing_here"),
        (f"{RAW} DISPLAY (id, colour)", "colour"),
        (f"{RAW} DISPLAY (price, price)", "price"),
        (f"{RAW} DISPLAY (id) PARTITION BY (region)", "region"),
        (f"{RAW} DISPLAY (id) LOCALSORT BY (price)", "price"),
        (f"{RAW} DISPLAY (note) PARTITION BY (month(note))", "note"),
        (f"{RAW} DISPLAY (id) SIDEWAYS", "SIDEWAYS"),
        (f"{AGGREGATE} DIMENSIONS (colour)", "colour"),
        (f"{AGGREGATE} DIMENSIONS (region) MEASURES (colour)", "colour"),
        (f"{AGGREGATE} DIMENSIONS (region) MEASURES (note (SUM))", "note"),
        (f"{AGGREGATE} DIMENSIONS (region) MEASURES (sold (SUM))", "sold"),
        (f"{AGGREGATE} DIMENSIONS (region) MEASURES (price (MEDIAN))", "MEDIAN"),
        ("ALTER TABLE sales CREATE RAW REFLECTION daily USING DISPLAY (id)", "daily"),
        ("ALTER TABLE sales CREATE OR REPLACE RAW REFLECTION daily USING DISPLAY (colour)", "colour"),
        ("ALTER TABLE sales DROP REFLECTION weekly", "weekly"),
        ("ALTER VIEW failing CREATE RAW REFLECTION r USING DISPLAY (number)", "note"),
    ],
)
def test_bad_statement(stocked, statement, cause):
    with unchanged(stocked):
        stocked.lake.refuses(statement, cause)


@pytest.mark.parametrize("statement", ["CREATE TABLE t AS FROM read_parquet({})", "COPY strict FROM {}"])
@pytest.mark.parametrize("content", [None, b"", b"PAR1 but no more than that"], ids=["missing", "empty", "garbage"])
def test_unreadable_file(stocked, tmp_path, statement, content):
    file = tmp_path / "input.parquet"
    if content is not None:
        file.write_bytes(content)
    with unchanged(stocked):
        stocked.lake.refuses(statement.format(literal(file)), file.name)


@pytest.mark.parametrize("route", ["direct", "dots", "link", "existing file"])
def test_sql_may_not_write_inside_the_lake(stocked, tmp_path, route):
    folder = stocked.lake.folder
    (tmp_path / "link").symlink_to(folder)
    target = {
        "direct": folder / "out.csv",
        "dots": folder / ".." / folder.name / "out.csv",
        "link": tmp_path / "link/out.csv",
        "existing file": next(folder.rglob("*.parquet")),
    }[route]
    with unchanged(stocked):
        stocked.lake.refuses(f"COPY (SELECT 1) TO {literal(target)}", target.name)


def test_sql_may_write_beside_the_lake(lake):
    beside = lake.folder.with_name(f"{lake.folder.name}.csv")
    lake.run(f"COPY (SELECT 1 AS a) TO {literal(beside)}")
    assert beside.read_text() == "a\n1\n"


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TABLE t AS SELECT hash(i) FROM range(500000) r(i)",
        "CREATE TABLE t PARTITION BY (p) AS SELECT hash(i), i < 10 AS p FROM range(500000) r(i)",
        "INSERT INTO sales (note) SELECT md5(i::VARCHAR) FROM range(200000) r(i)",
        "ALTER VIEW bulky CREATE RAW REFLECTION r USING DISPLAY (*)",
    ],
)
def test_full_disk(shop, statement):
    shop.lake.run(DAILY, "CREATE VIEW bulky AS SELECT sha256(id::VARCHAR) a, sha256((-id)::VARCHAR) b FROM sales")
    shop.lake.close()
    # With SIGXFSZ still ignored, as Python has it, a write past the limit fails as one to a full disk does.
    shop.lake = Lake(shop.lake.folder, restore_signals=False)
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    with unchanged(shop):
        resource.prlimit(shop.lake.process.pid, resource.RLIMIT_FSIZE, (1 << 20, unlimited[1]))
        shop.lake.refuses(statement, "too large")
    resource.prlimit(shop.lake.process.pid, resource.RLIMIT_FSIZE, unlimited)
    shop.lake.run(statement)


@pytest.mark.parametrize("lake_path", ["papers", "papers/thesis.txt", "papers/thesis.txt/lake"])
def test_path_that_holds_something_else(tmp_path, lake_path):
    thesis = tmp_path / "papers/thesis.txt"
    thesis.parent.mkdir()
    thesis.write_text("years of work")
    result = shell(tmp_path / lake_path, "-c", "CREATE TABLE t (a INTEGER)")
    assert result.returncode == 1
    assert lake_path in result.stderr
    assert list(thesis.parent.iterdir()) == [thesis]
    assert thesis.read_text() == "years of work"
