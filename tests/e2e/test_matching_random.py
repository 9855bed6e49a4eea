"""Random queries give DuckDB's answers whichever reflection serves them."""

import random
from collections import Counter

import pytest
from sales import DAILY, NARROW

SETUPS = {
    "on the table": [
        DAILY,
        f"{NARROW} PARTITION BY (region) LOCALSORT BY (quantity)",
        "ALTER TABLE sales CREATE AGGREGATE REFLECTION sizes USING DIMENSIONS (quantity, region)"
        " MEASURES (price (SUM, COUNT, MIN, MAX), quantity) PARTITION BY (truncate(5, quantity))",
    ],
    "on views": [
        "CREATE VIEW large AS SELECT *, quantity * price AS total FROM sales WHERE quantity > 5",
        "ALTER VIEW large CREATE RAW REFLECTION large_rows USING DISPLAY (*) PARTITION BY (month(sold))",
        "CREATE VIEW named AS FROM sales WHERE region IN ('north', 'south', '')",
        "ALTER VIEW named CREATE AGGREGATE REFLECTION named_days USING DIMENSIONS (region, product, sold BY DAY)"
        " MEASURES (price (SUM, COUNT, MIN, MAX), quantity (SUM, COUNT, MIN, MAX), weight)",
    ],
}
KEYS = [
    "region",
    "product",
    "quantity",
    "sold::DATE",
    "upper(product)",
    "coalesce(region, product)",
    "region IS NULL",
    "quantity // 4",
    "month(sold)",
    "date_trunc('week', sold)",
    "date_trunc('hour', sold)",
    "strftime(sold, '%Y-%m')",
]
AGGREGATES = [
    *(f"{name}({column})" for name in ("sum", "count", "avg", "min", "max") for column in ("quantity", "price")),
    "count(*)",
    "count(region)",
    "count(sold)",
    "avg(weight)",
    "sum(1)",
    "sum(length(region))",
    "sum(quantity * price)",
    "sum(DISTINCT quantity)",
    "count(DISTINCT product)",
    "count(DISTINCT sold::DATE)",
    "min(region)",
    "max(sold)",
    "sum(price) FILTER (product = 'pen')",
    "sum(CASE WHEN region = 'north' THEN price ELSE 1 END)",
]


def condition(draw):
    compare = draw.choice(["=", "<>", "<", "<=", ">", ">=", ">=", "<"])
    region, other = draw.sample(["'north'", "'south'", "'east'", "''", "'west'", "NULL"], 2)
    day = f"2024-01-{draw.randint(1, 31):02}"
    return draw.choice(
        [
            f"region {draw.choice(['=', '=', '<>', '>', 'IS DISTINCT FROM'])} {region}",
            f"region {draw.choice(['IN', 'NOT IN'])} ({region}, {other})",
            f"{draw.choice(['region', 'product', 'sold', 'quantity'])} IS {draw.choice(['', 'NOT '])}NULL",
            "product ILIKE 'p%'",
            f"quantity {compare} {draw.choice([4, 5, 5.5, 6, 10])}",
            f"sold {compare} TIMESTAMP '{day} {draw.choice(['00:00:00', '00:00:00', '12:00:00', '23:59:59.999999'])}'",
            f"sold::DATE {compare} DATE '{day}'",
            f"date_trunc('month', sold) {compare} DATE '2024-01-01'",
            # DuckDB 1.5.1 folds = and <> with a date inside the month to a constant, which is wrong for NULL.
            f"date_trunc('month', sold) {draw.choice(['<', '<=', '>', '>='])} DATE '{day}'",
        ]
    )


def where(draw):
    forms = ["{}", "{}", "{}", "({} OR {})", "NOT ({})"]
    terms = [draw.choice(forms).format(condition(draw), condition(draw)) for _ in range(draw.randint(0, 2))]
    # At or near the views' own filters, which chance alone would seldom imply.
    terms.append(draw.choice(["true", "true", "quantity > 5", "quantity >= 5", "region IN ('north', 'south', '')"]))
    return " AND ".join(terms)


def query(draw):
    keys = draw.sample(KEYS, draw.randint(0, 2))
    aggregates = draw.sample(AGGREGATES, draw.randint(1, 2))
    source = f"FROM sales WHERE {where(draw)}"
    grouping = draw.choice(["{}", "{}", "{}", "ROLLUP ({})", "CUBE ({})"]).format(", ".join(keys)) if keys else "()"
    grouped = f"SELECT {', '.join(keys + aggregates)} {source} GROUP BY {grouping}"
    return draw.choice(
        [
            *[grouped] * 5,
            f"{grouped} HAVING count(*) > {draw.choice([0, 30, 1000])}",
            f"{grouped} ORDER BY ALL LIMIT 5",
            f"SELECT DISTINCT {draw.choice(KEYS)} {source}",
            f"SELECT id, price {source} AND id % 50 = 0",
            f"SELECT count(*) {source} AND quantity > (SELECT avg(quantity) FROM sales WHERE {where(draw)})",
            f"SELECT region, n, m FROM (SELECT region, count(*) AS n {source} GROUP BY 1) FULL JOIN"
            f" (SELECT region, {aggregates[0]} AS m FROM sales WHERE {where(draw)} GROUP BY 1) USING (region)",
        ]
    )


@pytest.mark.parametrize("setup", SETUPS)
def test_random_queries(shop, seed, setup):
    draw = random.Random(f"{seed} {setup}")
    shop.lake.run(*SETUPS[setup])
    used = Counter(name for _ in range(500) for name in shop.check(query(draw)).reflections)
    # Agreement means little unless every reflection took part.
    for (name,) in shop.lake.run("SELECT reflection_name FROM sys.reflections").rows:
        assert used[name] >= 5, used
