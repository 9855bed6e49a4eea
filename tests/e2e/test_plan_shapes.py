"""Reflections on joins serve any part of a plan, and no size of query defeats the matcher."""

import enriched_sales
import pytest
from comparison import difference
from enriched_sales import AGGREGATION, VIEW

JOINS = "Employees e JOIN Sales s USING (employee_id) JOIN Locations l USING (location_id)"
BY_ZIP = f"SELECT zip, sum(sales_amount) AS total FROM {JOINS} GROUP BY zip"


@pytest.fixture(scope="module")
def star(shared_pair):
    enriched_sales.create(shared_pair)
    shared_pair.create("badges", "SELECT i % 9 AS employee_id, 'badge ' || i % 4 AS badge FROM range(12) t(i)")
    shared_pair.lake.run(AGGREGATION)
    return shared_pair


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT AVG(sales_amount) average_sales, region_name, position FROM {VIEW} GROUP BY region_name, position",
        f"SELECT badge, avg(sales_amount), count(*) FROM {JOINS} JOIN badges USING (employee_id) GROUP BY badge",
        f"WITH z AS ({BY_ZIP}) SELECT a.zip, b.zip AS beaten FROM z a JOIN z b ON a.total > b.total",
        f"SELECT badge, (SELECT count(*) FROM {JOINS} WHERE s.employee_id = b.employee_id) AS n FROM badges b",
        f"FROM badges WHERE employee_id IN (SELECT employee_id FROM {JOINS} GROUP BY 1 HAVING count(*) > 2857)",
        f"{BY_ZIP} EXCEPT SELECT zip, sum(sales_amount) FROM {VIEW} WHERE region_name = 'east' GROUP BY zip",
        f"SELECT zip, rank() OVER (ORDER BY sum(sales_amount)) FROM {JOINS} GROUP BY zip",
    ],
    ids=["view", "further join", "cte", "correlated", "in", "set operation", "window"],
)
def test_served_anywhere_in_a_plan(star, query):
    star.check(query, uses=["enriched"])


def test_prepared_statement_is_matched_for_each_argument(star):
    query = f"SELECT zip, sum(sales_amount) FROM {JOINS} WHERE tx_timestamp >= $1 GROUP BY zip"
    star.lake.run(f"PREPARE since AS {query}")
    for moment, uses in [("03-02", ["enriched"]), ("03-02 09:30", []), ("03-03", ["enriched"])]:
        argument = f"TIMESTAMP '2024-{moment}'"
        actual = star.lake.run(f"EXECUTE since({argument})")
        assert difference(actual, star.oracle.answer(query.replace("$1", argument))) is None
        assert actual.reflections == uses


def test_one_query_reads_several_reflections(star):
    star.create("returns", "SELECT '9400' || i % 4 AS zip, i AS amount FROM range(5000) t(i)")
    star.lake.run("ALTER TABLE returns CREATE AGGREGATE REFLECTION returned USING DIMENSIONS (zip) MEASURES (amount)")
    returned = "SELECT zip, sum(amount) AS lost FROM returns GROUP BY zip"
    star.check(f"FROM ({BY_ZIP}) FULL JOIN ({returned}) USING (zip)", uses=["enriched", "returned"])


def test_in_list_of_ten_thousand_items(star):
    items = ", ".join(map(str, range(3, 20003, 2)))
    star.check(f"SELECT zip, count(*) FROM {JOINS} WHERE s.location_id IN ({items}) GROUP BY zip")
    star.run(f"CREATE VIEW listed AS FROM Sales WHERE location_id IN ({items})")
    star.lake.run("ALTER VIEW listed CREATE RAW REFLECTION listed_rows USING DISPLAY (location_id, sales_amount)")
    for changed in (items, items.removeprefix("3, "), f"{items}, 4"):
        star.check(f"SELECT median(sales_amount), count(*) FROM Sales WHERE location_id IN ({changed})")


def test_join_of_thirty_tables(pair):
    """All are the same table, so there are 30! ways to pair them with the view's."""

    def chain(length, last="next"):
        links = ["next"] * (length - 2) + [last]
        return "hops h0" + "".join(f" JOIN hops h{n + 1} ON h{n}.{link} = h{n + 1}.id" for n, link in enumerate(links))

    pair.create("hops", "SELECT i AS id, (i * 7 + 1) % 50 AS next, i // 2 AS half FROM range(50) t(i)")
    pair.run(f"CREATE VIEW walks AS SELECT h0.id AS origin, h29.id AS goal FROM {chain(30)}")
    pair.lake.run("ALTER VIEW walks CREATE RAW REFLECTION walked USING DISPLAY (*)")
    pair.check("FROM walks")
    for source in (chain(30), chain(30, last="half"), chain(31)):
        pair.check(f"SELECT h0.id, h29.id AS goal FROM {source}")
    pair.check(f"SELECT h0.id, h14.id AS goal FROM {chain(15)}")
