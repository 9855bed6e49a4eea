"""A reflection serves subsets of its joins, as long as the others keep each fact row exactly once."""

import json

import enriched_sales
import pytest
from enriched_sales import AGGREGATION, RAW, VIEW

BY_ZIP = (
    "SELECT SUM(s.sales_amount) average_sales, l.zip FROM Sales s, Locations l"
    " WHERE s.location_id = l.location_id GROUP BY l.zip"
)
BY_POSITION = "SELECT position, sum(sales_amount) FROM Sales JOIN Employees USING (employee_id) GROUP BY 1"
DUPLICATE = "INSERT INTO Employees VALUES (3, 'intern', 'none')"
ORPHANS = "INSERT INTO Sales VALUES (1, 0, 99, NULL), (2, 0, NULL, NULL)"


@pytest.fixture
def star(pair):
    enriched_sales.create(pair)
    return pair


@pytest.mark.parametrize("reflection", [AGGREGATION, RAW], ids=["aggregation", "raw"])
def test_only_a_job_that_drops_a_join_is_flagged(star, reflection):
    star.lake.run(reflection)
    whole = star.check(f"SELECT AVG(sales_amount), zip, position FROM {VIEW} GROUP BY ALL", uses=["enriched"]).job
    subset = star.check(BY_ZIP, uses=["enriched"]).job
    assert (whole["starflake"], subset["starflake"]) == (False, True)
    assert star.lake.run("SELECT job_id FROM sys.jobs_recent WHERE starflake").value == subset["id"]


@pytest.mark.parametrize(("blemish", "cause"), [(DUPLICATE, "duplicate"), (ORPHANS, "orphan")])
def test_refresh_finds_that_a_join_can_no_longer_be_dropped(star, blemish, cause):
    star.lake.run(AGGREGATION)
    star.run(blemish)
    star.lake.run(f"ALTER VIEW {VIEW} REFRESH REFLECTIONS")
    star.check(BY_ZIP, uses=[])
    ((_, outcome, reason),) = star.lake.run(f"EXPLAIN REFLECTIONS {BY_ZIP}").rows
    assert outcome == "CONSIDERED"
    assert cause in reason and "employees" in reason.lower()
    star.check(BY_POSITION, uses=["enriched"])


def test_join_analysis_counts_each_join(star):
    star.run(DUPLICATE, ORPHANS)
    analysis = json.loads(star.lake.run(AGGREGATION, "SELECT join_analysis FROM sys.materializations").value)
    counts = {
        join["table"].lower().removeprefix("main."): (join["unmatched_rows"], join["duplicated_rows"])
        for join in analysis
    }
    repeated = int(star.oracle.answer("SELECT count(*) FROM Sales WHERE employee_id = 3").value)
    assert (counts["locations"], counts["employees"]) == ((0, 0), (2, repeated))
