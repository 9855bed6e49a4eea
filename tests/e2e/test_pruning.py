"""The scan skips the blocks and files that cannot hold a row of the answer."""

import pytest

BLOCK = 65536
SORTED_BLOCK = 8192
ROWS = 6 * BLOCK
# All columns but `scattered` and `kind` grow with `id`.
READINGS = f"""
SELECT i AS id, i * 7919 % {ROWS} AS scattered, i % 4 AS kind, printf('k%07d', i) AS label, i / 2 AS level,
       (i * 0.01)::DECIMAL(12, 2) AS amount, TIMESTAMP '2024-01-01' + to_seconds(i) AS taken,
       CASE WHEN i >= {BLOCK} THEN i END AS late
FROM range({ROWS}) r(i)
"""


@pytest.fixture(scope="module")
def tables(shared_pair):
    shared_pair.create("plain", READINGS)
    shared_pair.create("sorted", "SELECT id, scattered FROM plain", "LOCALSORT BY (scattered)")
    shared_pair.create(
        "parted", "SELECT id, kind, scattered FROM plain", "PARTITION BY (kind) LOCALSORT BY (scattered)"
    )
    shared_pair.create("wanted", "SELECT * FROM (VALUES (70000::BIGINT, 'a'), (70010, 'a'), (390000, 'b')) v(id, tag)")
    return shared_pair


# A limit allows one block more than the least, as a range may straddle two.
@pytest.mark.parametrize(
    ("table", "predicate", "limit"),
    [
        ("plain", "id = 100000", BLOCK),
        ("plain", "id BETWEEN 65000 AND 66000", 2 * BLOCK),
        ("plain", "id IN (5, 390000)", 2 * BLOCK),
        ("plain", "id < 5 OR id > 390000", 2 * BLOCK),
        ("plain", "id > 390000 AND scattered % 2 = 0", 2 * BLOCK),
        ("plain", "label = 'k0200000'", BLOCK),
        ("plain", "label LIKE 'k02000%'", 2 * BLOCK),
        ("plain", "level < 10", BLOCK),
        ("plain", "amount >= 3900.5", 2 * BLOCK),
        ("plain", "taken < DATE '2024-01-02'", 3 * BLOCK),
        ("plain", "late IS NULL", 2 * BLOCK),
        ("sorted", "scattered = 123456", SORTED_BLOCK),
        ("sorted", "scattered BETWEEN 8000 AND 9000", 2 * SORTED_BLOCK),
        ("parted", "kind = 2", ROWS // 4),
        ("parted", "kind IN (0, 3)", ROWS // 2),
        ("parted", "kind = 2 AND scattered < 1000", SORTED_BLOCK),
    ],
)
def test_filter_skips_blocks_cold_and_cached(tables, table, predicate, limit):
    tables.lake.restart()
    cold, cached = (tables.check(f"SELECT count(*), sum(id) FROM {table} WHERE {predicate}") for _ in range(2))
    assert int(cold.rows[0][0]) <= cold.job["rows_scanned"] <= limit
    assert cached.job["rows_scanned"] == cold.job["rows_scanned"]
    assert cached.job["rows_total"] == cold.job["rows_total"] == ROWS


@pytest.mark.parametrize("predicate", ["true", "scattered % 1000 = 7", "kind = 1"])
def test_rows_count_as_scanned_before_any_filter(tables, predicate):
    job = tables.check(f"SELECT sum(id) FROM plain WHERE {predicate}").job
    assert job["rows_scanned"] == job["rows_total"] == ROWS


def test_filter_beyond_all_bounds_scans_nothing(tables):
    assert tables.check("SELECT sum(id) FROM plain WHERE id < 0").job["rows_scanned"] == 0


def test_counts_add_up_over_scans(tables):
    job = tables.check("SELECT sum(id) FROM (SELECT id FROM plain UNION ALL SELECT id FROM sorted)").job
    assert job["rows_scanned"] == job["rows_total"] == 2 * ROWS


def test_join_filter_skips_blocks_at_run_time(tables):
    job = tables.check("SELECT label FROM plain JOIN wanted USING (id) WHERE tag = 'a'").job
    assert job["rows_scanned"] <= BLOCK + 3
    assert job["rows_total"] == ROWS + 3


def test_table_larger_than_the_memory_limit_is_scanned_again_and_again(pair):
    pair.create("wide", "SELECT i, repeat(md5(i::VARCHAR), 4) AS text FROM range(1000000) r(i)")
    pair.lake.restart()
    pair.lake.run("SET threads = 2", "SET memory_limit = '100MB'")
    for digit in "ab":
        pair.check(f"SELECT sum(i), max(text) FROM wide WHERE text LIKE '%{digit}0%'")
