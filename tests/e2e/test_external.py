"""An external reflection: a table that the user maintains stands in for a view, while the two agree."""

from contextlib import suppress

import pytest
from client import SqlError
from sales import BY_REGION

TOTALS = "SELECT region, product, sum(quantity) AS quantity, count(*) AS n FROM sales GROUP BY ALL"
CREATE = "ALTER VIEW totals CREATE EXTERNAL REFLECTION kept USING summary"
REFRESH = "ALTER VIEW totals REFRESH REFLECTIONS"
NEW_SALE = "INSERT INTO sales (region, product, quantity) VALUES ('west', 'pen', 4)"
NEW_TOTAL = "INSERT INTO summary VALUES ('west', 'pen', 4, 1)"


@pytest.fixture
def summarized(shop):
    shop.run(f"CREATE VIEW totals AS {TOTALS}", "CREATE TABLE summary AS FROM totals")
    return shop


def listed(pair):
    (record,) = pair.lake.run("FROM sys.reflections").records
    return record


def test_serves_with_no_files_of_its_own_and_leaves_the_table_when_dropped(summarized):
    lake = summarized.lake
    files = set(lake.folder.rglob("*.parquet"))
    lake.run(CREATE)
    lake.restart()
    summarized.check(BY_REGION, uses=["kept"])
    record = listed(summarized)
    assert (record["type"], record["status"]) == ("EXTERNAL", "CAN_ACCELERATE")
    assert record["external_reflection"].endswith("summary")
    assert set(lake.folder.rglob("*.parquet")) == files
    lake.run("ALTER VIEW totals DROP REFLECTION kept")
    lake.restart()
    summarized.check("FROM summary", uses=[])


@pytest.mark.parametrize(("first", "second"), [(NEW_SALE, NEW_TOTAL), (NEW_TOTAL, NEW_SALE)], ids=["source", "table"])
def test_is_out_of_sync_from_a_change_until_a_refresh_finds_agreement(summarized, first, second):
    summarized.lake.run(CREATE)
    for change in (first, second):
        summarized.run(change)
        assert listed(summarized)["status"] == "OUT_OF_SYNC"
        summarized.check(BY_REGION, uses=[])
    summarized.lake.run(REFRESH)
    assert listed(summarized)["status"] == "CAN_ACCELERATE"
    summarized.check(BY_REGION, uses=["kept"])


def test_refresh_does_not_accept_rows_that_disagree(summarized):
    summarized.lake.run(CREATE)
    summarized.run(NEW_SALE)
    with suppress(SqlError):
        summarized.lake.run(REFRESH)
    assert listed(summarized)["status"] == "OUT_OF_SYNC"
    summarized.check(BY_REGION, uses=[])


@pytest.mark.parametrize(
    ("table", "ending", "cause"),
    [
        ("SELECT * EXCLUDE (quantity) FROM totals", "TRUSTED", "quantity"),
        ("SELECT * REPLACE (quantity::VARCHAR AS quantity) FROM totals", "TRUSTED", "quantity"),
        ("FROM totals WHERE region IS NOT NULL", "", "row"),
        ("FROM totals UNION ALL FROM totals WHERE region = 'north'", "", "row"),
        ("SELECT * REPLACE (n + 1 AS n) FROM totals", "", "row"),
    ],
)
def test_table_that_differs_is_refused(summarized, table, ending, cause):
    summarized.lake.run(f"CREATE OR REPLACE TABLE summary AS {table}")
    summarized.lake.refuses(f"{CREATE} {ending}", cause)
    assert summarized.lake.run("FROM sys.reflections").rows == []


def test_trusted_table_is_believed(summarized):
    answer = summarized.lake.run(NEW_TOTAL, f"{CREATE} TRUSTED", BY_REGION)
    assert ("west", "4", "1") in answer.rows
