"""Which queries a reflection serves. Each kind of rewrite has near misses, which must go to the table."""

import pytest
from oracle import Pair
from sales import DAILY, NARROW, SALES

VIEW = (
    "CREATE VIEW large AS SELECT id, upper(region) AS area, product, quantity, quantity * price AS total"
    " FROM sales WHERE quantity > 5 AND product IN ('pen', 'Pad')"
)
REFLECTIONS = {
    "narrow": NARROW,
    "daily": DAILY,
    "laid_out": "ALTER TABLE sales CREATE RAW REFLECTION laid_out USING DISPLAY (id, region, sold)"
    " LOCALSORT BY (id) PARTITION BY (region, month(sold))",
    "view_rows": "ALTER VIEW large CREATE RAW REFLECTION view_rows USING DISPLAY (*)",
    "view_totals": "ALTER VIEW large CREATE AGGREGATE REFLECTION view_totals USING DIMENSIONS (area, product)"
    " MEASURES (total (SUM, COUNT))",
}
LARGE = "FROM sales WHERE quantity > 5 AND product IN ('pen', 'Pad')"

SERVED = {
    "narrow": [
        "SELECT price, region FROM sales",
        "SELECT upper(s.region), quantity * 2 + 1 FROM sales s WHERE price BETWEEN 10 AND 11",
        "SELECT region, median(quantity), count(DISTINCT price) FROM sales GROUP BY ALL",
        "SELECT id, rank() OVER (PARTITION BY region ORDER BY price) FROM sales WHERE id < 50",
        "WITH few AS (SELECT id, price FROM lake.main.sales WHERE quantity IS NULL) FROM few WHERE id < 99",
    ],
    "laid_out": [
        "SELECT id, region FROM sales WHERE sold > TIMESTAMP '2024-01-31 20:00'",
        "SELECT region, count(sold), max(id) FROM sales WHERE region IS NULL OR region = '' GROUP BY ALL",
    ],
    "daily": [
        "SELECT region, product, sold::DATE, sum(quantity), count(*) FROM sales GROUP BY ALL",
        "SELECT region, sum(price), count(price), min(quantity), max(quantity) FROM sales GROUP BY region",
        "SELECT count(*), sum(weight) FROM sales",
        "SELECT product, avg(quantity), avg(price), avg(weight) FROM sales GROUP BY product",
        "SELECT count(*), count(price), sum(price), avg(price) FROM sales WHERE region = 'nowhere'",
        "SELECT upper(region) || length(product), sum(quantity) FROM sales GROUP BY 1",
        "SELECT date_trunc('month', sold), sum(price) FROM sales GROUP BY 1",
        "SELECT year(sold), dayofweek(sold), count(*) FROM sales GROUP BY ALL",
        "SELECT region, count(DISTINCT product), max(product), sum(price) FROM sales GROUP BY region",
        "SELECT DISTINCT region, product FROM sales",
        "SELECT product, sum(price) FROM sales WHERE region LIKE '%th' OR product IS NULL GROUP BY 1",
        "SELECT sum(price) FROM sales WHERE sold >= TIMESTAMP '2024-01-01' AND sold < '2024-01-15 00:00:00'",
        "SELECT sum(price) FROM sales WHERE sold >= DATE '2024-01-01' - INTERVAL 3 DAY",
        "SELECT sum(price) FROM sales WHERE sold::DATE = '2024-01-05'",
        "SELECT region, sum(price) / count(*) AS r FROM sales GROUP BY 1 HAVING min(quantity) < 0 ORDER BY r LIMIT 2",
        "SELECT region, product, grouping(region), sum(price) FROM sales GROUP BY ROLLUP (region, product)",
        "SELECT sum(price) FILTER (region = 'north'), count(*) FILTER (product = 'pen') FROM sales",
    ],
    "view_rows": [
        "FROM large WHERE id < 200",
        f"SELECT id, quantity * price {LARGE}",
        "SELECT id, upper(region) FROM sales WHERE product = 'pen' AND quantity BETWEEN 18 AND 19",
    ],
    "view_totals": [
        "SELECT area, avg(total) FROM large GROUP BY area",
        f"SELECT upper(region), sum(quantity * price) {LARGE} GROUP BY 1",
        "SELECT sum(quantity * price) FROM sales WHERE 5 < quantity AND product = 'Pad'",
    ],
}
NOT_SERVED = {
    "narrow": [
        "SELECT id, note FROM sales WHERE id < 99",
        "SELECT id FROM sales WHERE note = 'note 3'",
        "SELECT id FROM sales ORDER BY weight, id LIMIT 5",
        "SELECT id, price FROM twin WHERE id < 99",
    ],
    "laid_out": ["SELECT id, price FROM sales WHERE sold > TIMESTAMP '2024-02-07 20:00'"],
    "daily": [
        "SELECT region, product FROM sales",
        "SELECT note, sum(price) FROM sales GROUP BY note",
        "SELECT hour(sold), count(*) FROM sales GROUP BY 1",
        "SELECT min(price) FROM sales WHERE region = 'north'",
        "SELECT region, max(sold) FROM sales GROUP BY 1",
        "SELECT count(DISTINCT sold) FROM sales",
        "SELECT count(DISTINCT quantity) FROM sales",
        "SELECT sum(price * quantity) FROM sales",
        "SELECT sum(price) FROM sales WHERE quantity > 3",
        "SELECT sum(price) FROM sales WHERE sold >= TIMESTAMP '2024-01-01 00:30'",
        "SELECT sum(price) FROM sales WHERE sold > TIMESTAMP '2024-01-01'",
        "SELECT sum(price) FROM sales WHERE sold <= TIMESTAMP '2024-01-01'",
        "SELECT sum(price) FROM sales WHERE sold = TIMESTAMP '2024-01-01'",
    ],
    "view_rows": [
        "SELECT id FROM sales WHERE quantity >= 5 AND product = 'pen'",
        "SELECT id FROM sales WHERE quantity > 18",
        "SELECT id FROM sales WHERE quantity > 18 OR product = 'pen'",
        f"SELECT id, region {LARGE}",
    ],
    "view_totals": [
        "SELECT sum(quantity * price) FROM sales WHERE quantity > 6 AND product = 'pen'",
        "SELECT sum(quantity * price) FROM sales",
        f"SELECT region, sum(quantity * price) {LARGE} GROUP BY 1",
    ],
}


def cases(queries):
    return [(reflection, query) for reflection in queries for query in queries[reflection]]


@pytest.fixture(scope="module")
def with_only(tmp_path_factory):
    """By name, a lake with that reflection alone."""
    pairs = {}
    for name, statement in REFLECTIONS.items():
        pair = pairs[name] = Pair(tmp_path_factory.mktemp(name) / "lake")
        pair.create("sales", SALES)
        pair.run(VIEW, "CREATE TABLE twin AS SELECT * REPLACE (id + 1 AS id) FROM sales")
        pair.lake.run(statement)
    yield pairs
    for pair in pairs.values():
        pair.close()


@pytest.mark.parametrize(("reflection", "query"), cases(SERVED))
def test_served(with_only, reflection, query):
    with_only[reflection].check(query, uses=[reflection])


@pytest.mark.parametrize(("reflection", "query"), cases(NOT_SERVED))
def test_not_served(with_only, reflection, query):
    with_only[reflection].check(query, uses=[])


@pytest.mark.parametrize("query", ["SELECT first(id), last(id) FROM sales", "SELECT max(id - rowid) FROM sales"])
def test_queries_that_see_the_order_of_rows_go_to_the_table(with_only, query):
    with_only["laid_out"].check(query, uses=[])
