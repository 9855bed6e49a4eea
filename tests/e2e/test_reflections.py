"""A reflection's life: creation, choice, staleness, refresh, and what the lake tells about it."""

import pytest
from client import Lake, shell
from refreshing import job_of
from sales import BY_REGION, DAILY, NARROW

REFRESH = "ALTER TABLE sales REFRESH REFLECTIONS"
REGIONAL = "ALTER TABLE sales CREATE AGGREGATE REFLECTION regional USING DIMENSIONS (region) MEASURES (quantity)"


def test_create_restart_drop(shop):
    shop.check(BY_REGION, uses=[])
    shop.lake.run(DAILY)
    shop.check(BY_REGION, uses=["daily"])
    shop.lake.restart()
    shop.check(BY_REGION, uses=["daily"])
    shop.lake.run("ALTER TABLE sales DROP REFLECTION daily", "ALTER TABLE sales DROP REFLECTION IF EXISTS daily")
    shop.check(BY_REGION, uses=[])


def test_acceleration_is_switched_by_kind(shop):
    shop.lake.run(DAILY, NARROW)
    for action, uses in [
        ("DISABLE AGGREGATE", ["narrow"]),
        ("DISABLE RAW", []),
        ("ENABLE AGGREGATE", ["daily"]),
    ]:
        shop.lake.run(f"ALTER DATASET sales {action} ACCELERATION")
        shop.check(BY_REGION, uses=uses)
    statuses = shop.lake.run("SELECT reflection_name, status FROM sys.reflections").rows
    assert dict(statuses) == {"daily": "CAN_ACCELERATE", "narrow": "DISABLED"}


def test_use_reflections_holds_for_one_connection(shop):
    shop.lake.run(DAILY, "SET use_reflections = false")
    shop.check(BY_REGION, uses=[])
    with Lake(shop.lake.folder) as other:
        assert other.run(BY_REGION).reflections == ["daily"]
    shop.lake.run("SET use_reflections = true")
    shop.check(BY_REGION, uses=["daily"])


def test_existing_reflection_is_kept_or_replaced_as_told(shop):
    built = "SELECT materialization_id FROM sys.materializations"
    first = shop.lake.run(NARROW, built).rows
    other = "ALTER TABLE sales CREATE {} RAW REFLECTION {} narrow USING DISPLAY (note)"
    shop.lake.run(other.format("", "IF NOT EXISTS"), NARROW.replace("CREATE", "CREATE OR REPLACE"))
    assert shop.lake.run(built).rows == first
    shop.lake.run(other.format("OR REPLACE", ""))
    shop.check(BY_REGION, uses=[])
    shop.check("SELECT max(note) FROM sales WHERE note LIKE '%3'", uses=["narrow"])


def test_reflection_of_an_empty_table(shop):
    shop.run("CREATE OR REPLACE TABLE sales AS FROM sales LIMIT 0")
    shop.lake.run(DAILY, NARROW)
    shop.check("SELECT count(*), sum(price), avg(quantity) FROM sales")
    shop.check(BY_REGION)


def test_statements_that_write_are_accelerated_too(shop):
    shop.lake.run(DAILY)
    for statement in (f"CREATE TABLE totals AS {BY_REGION}", f"INSERT INTO totals {BY_REGION}"):
        shop.oracle.run(statement)
        assert shop.lake.run(statement).reflections == ["daily"]
    shop.check("FROM totals")


@pytest.mark.parametrize("order", [1, -1], ids=["smallest last", "smallest first"])
def test_smallest_reflection_that_serves_wins(shop, order):
    shop.lake.run(*[NARROW, DAILY, REGIONAL][::order])
    shop.check(BY_REGION, uses=["regional"])
    shop.check("SELECT region, sum(price) FROM sales GROUP BY 1", uses=["daily"])
    shop.check("SELECT region, min(price) FROM sales GROUP BY 1", uses=["narrow"])


def test_cost_counts_what_is_left_after_pruning(pair):
    pair.create("t", "SELECT i * 7919 % 100000 AS a, i * 104729 % 100000 AS b, i % 8 AS c FROM range(100000) r(i)")
    for name, layout in [("by_a", "LOCALSORT BY (a)"), ("by_b", "LOCALSORT BY (b)"), ("by_c", "PARTITION BY (c)")]:
        pair.lake.run(f"ALTER TABLE t CREATE RAW REFLECTION {name} USING DISPLAY (a, b, c) {layout}")
    for column in "abc":
        job = pair.check(f"FROM t WHERE {column} = 5", uses=[f"by_{column}"]).job
        assert job["rows_scanned"] <= job["rows_total"] / 8


def test_table_that_prunes_better_beats_a_raw_reflection_but_loses_a_tie(pair):
    pair.create("t", "SELECT i AS a, i * 7919 % 100000 AS b FROM range(100000) r(i)", "LOCALSORT BY (a)")
    pair.lake.run("ALTER TABLE t CREATE RAW REFLECTION by_b USING DISPLAY (a, b) LOCALSORT BY (b)")
    pair.check("FROM t WHERE a = 5", uses=[])
    pair.check("SELECT sum(a * b) FROM t", uses=["by_b"])


def test_a_join_keeps_a_tables_order_unless_a_reordered_copy_reads_less(pair):
    pair.create("t", "SELECT i AS a, i * 7919 % 500000 AS b FROM range(500000) r(i)")
    pair.create("keys", "SELECT i AS a FROM range(20, 30) r(i)")
    pair.lake.run("ALTER TABLE t CREATE RAW REFLECTION by_b USING DISPLAY (a, b) LOCALSORT BY (b)")
    assert pair.check("SELECT b FROM t JOIN keys USING (a)", uses=[]).job["rows_scanned"] < 250000
    pair.check("SELECT b FROM t JOIN keys USING (a) WHERE b < 1000", uses=["by_b"])


def test_changed_input_is_seen_before_and_after_a_refresh(shop):
    shop.lake.run(DAILY, NARROW)
    shop.run("CREATE TABLE unrelated AS SELECT 1")
    shop.check(BY_REGION, uses=["daily"])
    shop.run("INSERT INTO sales (id, region, quantity) VALUES (-1, 'west', 4)")
    shop.check(BY_REGION, uses=["daily"])
    shop.lake.run(REFRESH)
    shop.check(BY_REGION, uses=["daily"])
    shop.check("SELECT id, region FROM sales WHERE id < 3", uses=["narrow"])


def test_change_and_refresh_by_another_process_are_seen(shop):
    insert = "INSERT INTO sales (region, quantity) VALUES ('west', 4)"
    shop.lake.run(DAILY)
    shop.check(BY_REGION, uses=["daily"])
    with Lake(shop.lake.folder) as other:
        other.run(insert)
        shop.oracle.run(insert)
        behind = shop.check(BY_REGION, uses=["daily"])
        other.run(REFRESH)
        answers = [behind, shop.check(BY_REGION, uses=["daily"])]
    assert [job_of(shop.lake, answer)["compensated"] for answer in answers] == ["true", "false"]


def test_uncommitted_rows_are_seen_until_rollback(shop):
    shop.lake.run(DAILY)
    shop.run("BEGIN", "INSERT INTO sales (region, quantity) VALUES ('west', 4)")
    shop.check(BY_REGION, uses=["daily"])
    shop.run("ROLLBACK")
    shop.check(BY_REGION, uses=["daily"])


def test_prepared_statement_stays_fresh(shop):
    shop.lake.run(DAILY)
    shop.run("PREPARE total AS SELECT sum(quantity) AS total FROM sales WHERE region = $1")
    before = shop.lake.run("EXECUTE total('east')")
    assert before.reflections == ["daily"]
    shop.run("INSERT INTO sales (region, quantity) VALUES ('east', 4)")
    assert int(shop.lake.run("EXECUTE total('east')").value) == int(before.value) + 4


@pytest.mark.parametrize(
    "change",
    [
        "CREATE OR REPLACE TABLE sales AS FROM sales WHERE id < 500",
        "CREATE OR REPLACE VIEW inner_view AS FROM sales WHERE quantity > 9",
        "CREATE OR REPLACE MACRO taxed(x) AS x * 3",
        "SET TimeZone = 'Asia/Tokyo'",
    ],
)
def test_whatever_changes_a_views_values_stops_its_reflection(shop, change):
    query = "SELECT day, sum(gross) FROM outer_view GROUP BY day"
    shop.run(
        "CREATE MACRO taxed(x) AS x * 2",
        "CREATE VIEW inner_view AS FROM sales WHERE quantity > 0",
        "CREATE VIEW outer_view AS SELECT timezone('UTC', sold)::DATE AS day, taxed(price) AS gross FROM inner_view",
    )
    shop.lake.run("ALTER VIEW outer_view CREATE AGGREGATE REFLECTION r USING DIMENSIONS (day) MEASURES (gross)")
    shop.check(query, uses=["r"])
    shop.run(change)
    shop.check(query, uses=[])


def test_dropping_a_table_drops_its_reflections(shop):
    shop.lake.run(DAILY)
    shop.run("CREATE TABLE spare AS FROM sales LIMIT 9", "DROP TABLE sales", "CREATE TABLE sales AS FROM spare")
    shop.check(BY_REGION, uses=[])
    assert shop.lake.run("FROM sys.reflections").rows == []


@pytest.mark.parametrize("function", ["random", "now"])
def test_volatile_column_is_never_served_and_creation_says_so(shop, function):
    shop.lake.run(f"CREATE VIEW v AS SELECT id, {function}() AS fickle FROM sales")
    created = shell(shop.lake.folder, "-c", "ALTER VIEW v CREATE RAW REFLECTION r USING DISPLAY (id, fickle)")
    assert created.returncode == 0
    assert function in created.stderr or "fickle" in created.stderr
    first, second = (shop.lake.run("SELECT fickle FROM v WHERE id = 7").value for _ in range(2))
    assert first != second


def test_volatile_filter_is_never_served(shop):
    shop.lake.run(
        "CREATE VIEW v AS SELECT id FROM sales WHERE random() < 0.5",
        "ALTER VIEW v CREATE RAW REFLECTION r USING DISPLAY (id)",
    )
    first, second = (shop.lake.run("SELECT sum(hash(id)) FROM v") for _ in range(2))
    assert first.value != second.value
    assert first.reflections == []


def test_ordinary_reflection_is_created_without_a_notice(shop):
    created = shell(shop.lake.folder, "-c", DAILY)
    assert (created.returncode, created.stderr) == (0, "")


def test_current_date_is_an_input(shop):
    # These zones are 25 hours apart, so they never share a date.
    query = "SELECT age, count(*) FROM v GROUP BY age"
    shop.run(
        "SET TimeZone = 'Pacific/Kiritimati'", "CREATE VIEW v AS SELECT current_date - sold::DATE AS age FROM sales"
    )
    shop.lake.run("ALTER VIEW v CREATE AGGREGATE REFLECTION r USING DIMENSIONS (age)")
    shop.check(query, uses=["r"])
    shop.run("SET TimeZone = 'Pacific/Pago_Pago'")
    shop.check(query, uses=[])


def test_one_reflection_is_renamed_or_disabled(shop):
    lake = shop.lake
    lake.run(DAILY, NARROW, "ALTER TABLE sales RENAME REFLECTION daily TO sums")
    shop.check(BY_REGION, uses=["sums"])
    lake.run("ALTER TABLE sales DISABLE REFLECTION sums")
    shop.check(BY_REGION, uses=["narrow"])
    lake.refuses("ALTER TABLE sales RENAME REFLECTION sums TO Narrow", "already has")
    lake.refuses("ALTER TABLE sales ENABLE REFLECTION daily", "no reflection named daily")
    lake.run(
        "CREATE TABLE odd (reflection INTEGER)", "ALTER TABLE odd RENAME reflection TO plain", "SELECT plain FROM odd"
    )
