"""A damaged materialization never fails or changes a query; a damaged table gives an error, not a crash."""

import pytest
from client import Lake, SqlError, stored_files
from sales import BY_REGION, DAILY


def truncate(file):
    file.write_bytes(file.read_bytes()[:40])


def overwrite_pages(file):
    """Leaves the Parquet footer whole, so that the damage shows only while the query runs."""
    content = file.read_bytes()
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    file.write_bytes(content[:4] + b"\xff" * (footer - 4) + content[footer:])


DAMAGE = {
    "data deleted": (".parquet", lambda file: file.unlink()),
    "data truncated": (".parquet", truncate),
    "pages overwritten": (".parquet", overwrite_pages),
    "manifests truncated": (".avro", truncate),
    "metadata truncated": (".json", truncate),
}


def damage(files, kind):
    suffix, spoil = DAMAGE[kind]
    victims = [file for file in files if file.suffix == suffix]
    assert victims
    for file in victims:
        spoil(file)


def build_and_damage(lake, kind):
    before = stored_files(lake.folder)
    lake.run(DAILY)
    lake.close()
    damage(stored_files(lake.folder).keys() - before.keys(), kind)


@pytest.mark.parametrize("kind", DAMAGE)
def test_query_falls_back_to_the_table_until_a_refresh(shop, kind):
    build_and_damage(shop.lake, kind)
    shop.lake = Lake(shop.lake.folder, strict=False)
    shop.check(BY_REGION, uses=[])
    shop.check(BY_REGION, uses=[])
    shop.lake.run("ALTER TABLE sales REFRESH REFLECTIONS")
    shop.check(BY_REGION, uses=["daily"])


def test_strict_mode_turns_the_fallback_into_a_failure(shop):
    build_and_damage(shop.lake, "data truncated")
    shop.lake.restart()
    with pytest.raises(SqlError):
        shop.lake.run(BY_REGION)


@pytest.mark.parametrize("kind", DAMAGE)
def test_damaged_table_gives_an_error_that_names_the_file(lake, kind):
    lake.run("CREATE TABLE sound AS SELECT 42")
    before = stored_files(lake.folder)
    lake.run("CREATE TABLE broken AS FROM range(1000)")
    lake.close()
    damage(stored_files(lake.folder).keys() - before.keys(), kind)
    lake.restart()
    lake.refuses("FROM broken", DAMAGE[kind][0])
    assert lake.run("FROM sound").value == "42"
