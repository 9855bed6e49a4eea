"""Autonomous mode, a round at a time through `mirrorlake maintain`, with a clock that the tests put ahead."""

import subprocess
from pathlib import Path

import pytest
from client import BINARY, TIMEOUT, Lake, environment, preloading
from orders import FAST, TABLES, by_brand, by_channel, by_city, one_buyer

pytestmark = pytest.mark.embedded  # S3 refuses requests from another day.

CLOCK = Path(BINARY).with_name("libclock.so")


class Calendar:
    """A lake, on one day after another. The window is a week."""

    def __init__(self, folder):
        self.folder, self.days = folder, 0

    def run(self, *statements):
        with Lake(self.folder, env=self._environment()) as lake:
            return lake.run(*statements)

    def wait(self, days):
        self.days += days

    def round(self):
        """The new decisions, as pairs of action and reflection."""
        decisions = "SELECT action, reflection_name FROM sys.autonomous_reflections"
        known = len(self.run(decisions).rows)
        self.wait(0.01)
        subprocess.run([BINARY, "maintain", self.folder], env=self._environment(), check=True, timeout=TIMEOUT)
        return self.run(decisions).rows[known:]

    def names(self):
        return {name for (name,) in self.run("SELECT reflection_name FROM sys.reflections").rows}

    def views(self):
        return self.run("SELECT view_name FROM duckdb_views() WHERE schema_name = 'recommended_view'").rows

    def _environment(self):
        return environment() | preloading(CLOCK) | {"CLOCK_AHEAD": str(int(self.days * 86400))}


@pytest.fixture
def star(tmp_path):
    calendar = Calendar(tmp_path / "lake")
    loads = (f"CREATE TABLE {table} AS {query}" for table, query in TABLES.items())
    calendar.run(*loads, "ALTER LAKE SET AUTONOMOUS ON BUDGET '1GB'")
    return calendar


def thrice(template):
    return map(template, range(3))


def created(star):
    ((action, name),) = star.round()
    assert action == "CREATE"
    return name


def test_it_is_off_unless_asked_for(lake, tmp_path):
    assert lake.run("SELECT enabled, budget_bytes FROM sys.autonomy").rows == [("false", None)]
    lake.run(f"CREATE TABLE orders AS {TABLES['orders']}", *thrice(by_channel))
    lake.close()
    assert not Calendar(lake.folder).round()


def test_it_follows_the_workload_and_leaves_a_persons_reflections_alone(star):
    star.run("ALTER TABLE orders CREATE AGGREGATE REFLECTION auto_mine USING DIMENSIONS (buyer)")
    star.run(by_channel(1), by_channel(2))
    assert not star.round()
    star.run(by_channel(3))
    first = created(star)
    assert "3 queries of main.orders" in star.run("SELECT reason FROM sys.autonomous_reflections").value
    assert star.run(by_channel(9)).reflections == [first]
    assert not star.round()

    star.wait(3)
    star.run(*thrice(by_brand))
    second = created(star)
    star.wait(5)
    star.run(by_brand(4))
    assert star.round() == [("RETIRE", first)]
    assert star.names() == {"auto_mine", second}

    star.run(*thrice(by_channel))
    assert not star.round(), "what it has just given up does not come back at once"
    star.wait(7.5)
    star.run(*thrice(by_channel), by_brand(4))
    assert created(star) == first


def test_a_holiday_and_a_prepared_statement_cost_no_reflection(star):
    star.run(*thrice(by_channel))
    name = created(star)
    star.wait(30)
    star.run("INSERT INTO regions VALUES (9, 'new')")
    star.wait(5)
    star.run(FAST)
    assert not star.round()
    star.wait(5)
    assert star.run(f"PREPARE q AS {by_channel('$1::INT')}", "EXECUTE q(4)").reflections == [name]
    assert not star.round()


def test_a_persons_word_is_final(star):
    star.run(*thrice(by_city), *thrice(by_brand), *thrice(one_buyer))
    star.round()
    owners = dict(star.run("SELECT type, (dataset_name, reflection_name) FROM sys.reflections").rows)
    (view, merged), (table, copy) = (owners[kind].strip("()").split(", ") for kind in ("AGGREGATION", "RAW"))
    star.wait(200)
    star.run(f"ALTER VIEW {view} DROP REFLECTION {merged}", f"ALTER TABLE {table} RENAME REFLECTION {copy} TO kept")
    for decisions in ([("YIELD", merged), ("YIELD", copy)], [], []):
        star.run(*thrice(by_city), *thrice(by_brand))
        assert sorted(star.round()) == sorted(decisions)
        star.wait(5)
    assert (star.names(), star.views()) == ({"kept"}, [])


def test_a_lower_budget_retires_what_is_used_least_for_its_size(star):
    star.run(*thrice(by_channel), *thrice(one_buyer))
    (_, small), (_, large) = star.round()
    star.run("ALTER LAKE SET AUTONOMOUS ON BUDGET '1MB'")
    assert star.round() == [("RETIRE", large)]
    assert star.names() == {small}


def test_each_branch_has_its_own_workload(star):
    star.run("CREATE BRANCH dev", "CREATE TAG v1", "USE TAG v1", *thrice(by_channel))
    star.run("USE BRANCH dev", *thrice(by_brand))
    name = created(star)
    assert not star.run(by_brand(4)).reflections
    assert star.run("USE BRANCH dev", by_brand(4)).reflections == [name]


def test_it_lays_out_again_once_skipping_has_drifted(star):
    def by_price(n):
        return f"SELECT order_id, day, buyer FROM orders WHERE price BETWEEN {n * 9} AND {n * 9}.10"

    star.run(*map(one_buyer, range(0, 140, 3)))
    name = created(star)
    star.wait(8)
    star.run(*map(by_price, range(0, 110, 2)))
    assert star.run(by_price(51)).job["rows_scanned"] > 200000
    assert star.round() == [("LAY OUT", name)]
    assert star.run(by_price(51)).job["rows_scanned"] < 40000
    assert not star.round()


def test_mode_is_not_set_within_a_transaction(lake):
    lake.run("BEGIN")
    lake.refuses("ALTER LAKE SET AUTONOMOUS ON", "transaction")
