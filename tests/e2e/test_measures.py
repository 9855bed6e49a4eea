"""Distinct counts, variance, and linear expressions over stored sums."""

import pytest
from sales import SALES

REFLECTIONS = {
    "sketches": "id (APPROXIMATE COUNT DISTINCT), note (APPROX COUNT DISTINCT)",
    "sets": "sold (EXACT COUNT DISTINCT), price (EXACT COUNT DISTINCT)",
    "spreads": "quantity (VARIANCE), large (VARIANCE)",
    "sums": "a, b, price, weight",
}
GROUPINGS = ["GROUP BY region, product, size", "GROUP BY product", "GROUP BY ROLLUP (region)", "", "WHERE region = '?'"]
VARIANCES = ["var_samp", "var_pop", "variance", "stddev", "stddev_samp", "stddev_pop"]


@pytest.fixture(scope="module")
def shop(shared_pair):
    # `large` has a mean that dwarfs its spread, which a plain sum of squares would lose.
    more = "id % 3 AS size, id % 11 AS a, id % 7 - 2 AS b, 1e5 + weight AS large"
    shared_pair.create("sales", f"SELECT *, {more} FROM ({SALES})")
    for name, measures in REFLECTIONS.items():
        shared_pair.lake.run(
            f"ALTER TABLE sales CREATE AGGREGATE REFLECTION {name}"
            f" USING DIMENSIONS (region, product, size) MEASURES ({measures})"
        )
    return shared_pair


@pytest.mark.parametrize("grouping", GROUPINGS)
@pytest.mark.parametrize(
    ("reflection", "aggregates"),
    [
        ("sketches", "approx_count_distinct(id), approx_count_distinct(note) FILTER (size = 1)"),
        ("sets", "count(DISTINCT sold), count(DISTINCT price), count(*)"),
        ("spreads", ", ".join(f"{name}({column})" for name in VARIANCES for column in ("quantity", "large"))),
        ("sums", "sum(a + b), sum(a - b), sum(2 * a), sum(price + 1), sum(price * size), avg(a + b), avg(price * 2)"),
    ],
    ids=list(REFLECTIONS),
)
def test_served_at_any_rollup(shop, reflection, aggregates, grouping):
    shop.check(f"SELECT {aggregates} FROM sales {grouping}", uses=[reflection], rounded=reflection == "spreads")


@pytest.mark.parametrize(
    "aggregate",
    [
        "count(DISTINCT id)",  # A sketch is not exact.
        "var_pop(DISTINCT quantity)",
        "sum(a + price)",  # Leaves out `a` wherever the price is NULL.
        "sum(a * b)",
        "sum(a // 2)",
    ],
)
def test_not_served(shop, aggregate):
    shop.check(f"SELECT region, {aggregate} FROM sales GROUP BY 1", uses=[], rounded="var" in aggregate)


def test_variance_of_text_is_refused(shop):
    shop.lake.refuses("ALTER TABLE sales CREATE AGGREGATE REFLECTION bad USING MEASURES (note (VARIANCE))", "note")
