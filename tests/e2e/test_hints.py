"""Dremio's hints, in a query, in a view and for the session."""

import pytest
from sales import BY_REGION, DAILY, NARROW, SALES

NOTES = "ALTER TABLE sales CREATE RAW REFLECTION notes USING DISPLAY (note)"


def hinted(hint):
    return BY_REGION.replace("SELECT", f"SELECT /*+ {hint} */", 1)


@pytest.fixture(scope="module")
def shop(shared_pair):
    """Unhinted, `daily` beats `narrow`, and `notes` does not match."""
    shared_pair.create("sales", SALES)
    shared_pair.lake.run(DAILY, NARROW, NOTES)
    return shared_pair


@pytest.mark.parametrize(
    ("hint", "uses"),
    [
        ('consider_reflections(narrow, "notes")', ["narrow"]),
        ("consider_reflections(notes)", []),
        ("EXCLUDE_REFLECTIONS(daily)", ["narrow"]),
        ("exclude_reflections(daily, narrow)", []),
        ("choose_reflections(narrow)", ["narrow"]),
        ("choose_reflections(narrow, daily)", ["daily"]),
        ("choose_reflections(notes)", ["daily"]),
        ("consider_reflections(daily, narrow) exclude_reflections(daily)", ["narrow"]),
        ("no_reflections", []),
        ("no_reflections(false)", ["daily"]),
        ("current_iceberg_data_only", ["daily"]),
    ],
)
def test_hint_steers_its_own_query_alone(shop, hint, uses):
    shop.check(hinted(hint), uses=uses)
    shop.check(BY_REGION, uses=["daily"])


def test_hint_takes_an_id(shop):
    narrow = shop.lake.run("SELECT reflection_id FROM sys.reflections WHERE reflection_name = 'narrow'").value
    shop.check(hinted(f'choose_reflections("{narrow}")'), uses=["narrow"])


def test_text_that_only_looks_like_a_hint_is_none(shop):
    shop.check(BY_REGION.replace("count(*)", "'SELECT /*+ no_reflections */' AS text"), uses=["daily"])
    shop.check(BY_REGION.replace("SELECT", "SELECT /* no_reflections */"), uses=["daily"])


def test_view_carries_its_hint(shop):
    shop.run(f"CREATE VIEW steered AS {hinted('exclude_reflections(daily)')}")
    shop.lake.restart()
    shop.check("FROM steered", uses=["narrow"])


@pytest.mark.parametrize(
    ("hint", "value", "uses"),
    [
        ("consider_reflections", "'narrow, notes'", ["narrow"]),
        ("exclude_reflections", "'daily, narrow'", []),
        ("choose_reflections", "'narrow'", ["narrow"]),
        ("no_reflections", "true", []),
    ],
)
def test_session_hint_holds_until_it_is_reset(shop, hint, value, uses):
    shop.lake.run(f'ALTER SESSION SET "reflections.planning.{hint}" = {value}')
    try:
        shop.check(BY_REGION, uses=uses)
    finally:
        shop.lake.run(f'ALTER SESSION RESET "reflections.planning.{hint}"')
    shop.check(BY_REGION, uses=["daily"])


def test_explain_blames_the_hint(shop):
    rows = shop.lake.run(f"EXPLAIN REFLECTIONS {hinted('exclude_reflections(daily)')}").rows
    assert "hint" in {name: reason for name, _, reason in rows}["daily"]
