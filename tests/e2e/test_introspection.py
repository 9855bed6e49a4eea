"""The system tables, under Dremio's column names, and EXPLAIN."""

import pytest
from client import SqlError
from sales import BY_REGION, DAILY, NARROW

COLUMNS = {
    "reflections": """reflection_id reflection_name type status created_at updated_at dataset_id dataset_name
        dataset_type display_columns dimensions measures partition_columns sort_columns distribution_columns
        external_reflection arrow_cache num_failures last_failure_message refresh_status acceleration_status
        refresh_method record_count current_footprint_bytes total_footprint_bytes last_refresh_duration_millis
        last_refresh_from_table available_until considered_count matched_count accelerated_count""",
    "materializations": """reflection_id materialization_id created expires size_bytes series_id series_ordinal
        init_refresh_job_id join_analysis state failure_msg last_refresh_from_pds last_refresh_finished
        last_refresh_duration_millis""",
    "jobs_recent": """job_id status query_type user_name query queried_datasets scanned_datasets accelerated error_msg
        attempt_count submitted_ts planning_start_ts execution_start_ts final_state_ts submitted_epoch_millis
        planning_start_epoch_millis execution_start_epoch_millis final_state_epoch_millis planner_estimated_cost
        rows_scanned bytes_scanned rows_returned bytes_returned execution_cpu_time_millis queue_name""",
}


def names(text):
    return [name.strip() for name in text.split(",")]


@pytest.mark.parametrize("table", COLUMNS)
def test_system_table_has_dremios_columns(lake, table):
    present = {name for name, _ in lake.run(f"FROM sys.{table}").columns}
    assert set(COLUMNS[table].split()) - present == set()


def test_reflections_and_their_materializations_are_listed(shop):
    shop.lake.run(DAILY, f"{NARROW} PARTITION BY (region) LOCALSORT BY (price, id)")
    daily, narrow = shop.lake.run("FROM sys.reflections ORDER BY reflection_name").records
    groups = shop.oracle.answer("SELECT DISTINCT region, product, sold::DATE FROM sales").rows
    assert (daily["type"], daily["status"], daily["record_count"]) == (
        "AGGREGATION",
        "CAN_ACCELERATE",
        str(len(groups)),
    )
    assert [name.split()[0] for name in names(daily["dimensions"])] == ["region", "product", "sold"]
    assert "sales" in daily["dataset_name"] and "weight" in daily["measures"]
    assert narrow["type"] == "RAW"
    assert names(narrow["display_columns"]) == ["id", "region", "quantity", "price"]
    assert (names(narrow["partition_columns"]), names(narrow["sort_columns"])) == (["region"], ["price", "id"])

    built = shop.lake.run("SELECT reflection_id FROM sys.materializations WHERE state = 'DONE' AND size_bytes > 0")
    assert sorted(built.rows) == sorted([(daily["reflection_id"],), (narrow["reflection_id"],)])


def test_jobs_are_listed_at_once_and_after_a_restart(shop):
    answer = shop.lake.run(DAILY, BY_REGION)
    with pytest.raises(SqlError):
        shop.lake.run("SELECT absent FROM sales")
    for _ in ("same process", "new process"):
        (job,) = shop.lake.run(f"FROM sys.jobs_recent WHERE job_id = '{answer.job['id']}'").records
        assert (job["status"], job["accelerated"], job["query"].strip("; \n")) == ("COMPLETED", "true", BY_REGION)
        assert (int(job["rows_returned"]), int(job["rows_scanned"])) == (len(answer.rows), answer.job["rows_scanned"])
        assert "daily" in job["reflections"]
        assert "absent" in shop.lake.run("SELECT error_msg FROM sys.jobs_recent WHERE status = 'FAILED'").value
        shop.lake.restart()


@pytest.mark.parametrize("explain", ["EXPLAIN", "EXPLAIN ANALYZE"])
def test_explain_names_the_reflection(shop, explain):
    assert "daily" in str(shop.lake.run(DAILY, f"{explain} {BY_REGION}").rows)
    assert "daily" not in str(shop.lake.run(f"{explain} SELECT max(note) FROM sales").rows)


def test_explain_reflections_gives_each_outcome_with_its_reason(shop):
    shop.lake.run(DAILY, NARROW, "ALTER TABLE sales CREATE RAW REFLECTION notes USING DISPLAY (region, note)")
    answer = shop.lake.run(f"EXPLAIN REFLECTIONS {BY_REGION}")
    assert [name for name, _ in answer.columns] == ["reflection", "outcome", "reason"]
    assert {name: outcome for name, outcome, _ in answer.rows} == {
        "daily": "CHOSEN",
        "narrow": "MATCHED",
        "notes": "CONSIDERED",
    }
    assert "quantity" in {name: reason for name, _, reason in answer.rows}["notes"]

    behind = shop.lake.run("INSERT INTO sales (id) VALUES (-1)", f"EXPLAIN REFLECTIONS {BY_REGION}").rows
    assert [(name, "differs" in reason) for name, outcome, reason in behind if outcome == "CHOSEN"] == [("daily", True)]

    stale = shop.lake.run("CREATE OR REPLACE TABLE sales AS FROM sales", f"EXPLAIN REFLECTIONS {BY_REGION}").rows
    assert [(outcome, bool(reason)) for _, outcome, reason in stale] == [("CONSIDERED", True)] * 3


def test_broken_view_hides_no_other_columns(lake):
    lake.run("CREATE TABLE gone (a INTEGER)", "CREATE VIEW v AS FROM gone", "CREATE TABLE kept (b INTEGER)")
    lake.run("DROP TABLE gone")
    lake.restart()
    columns = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'main'"
    assert lake.run(columns).rows == lake.run(columns).rows == [("kept", "b")]
    lake.refuses("FROM v", "gone")


def test_show_tables_keeps_to_the_place_named(lake):
    lake.run("CREATE TABLE ours (a INTEGER)", "ATTACH ':memory:' AS other", "CREATE TABLE other.main.o (a INTEGER)")
    for place, name in (("other.main", "o"), ("other", "o"), ("main", "ours"), ("lake", "ours"), ("lake.main", "ours")):
        assert lake.run(f"SHOW TABLES IN {place}").rows == [("main", name)]
    assert lake.run("CREATE SCHEMA bare", "SHOW TABLES IN bare").rows == []
    assert ("sys", "reflections") in lake.run("SHOW TABLES FROM sys").rows
    for place in ("nowhere", "other.bare", "no.such.main"):
        lake.refuses(f"SHOW TABLES IN {place}", place)


def test_dependencies_reach_other_references(lake):
    lake.run("CREATE TABLE t AS SELECT 1 AS a", "CREATE BRANCH dev", "CREATE VIEW v AS FROM t AT BRANCH dev")
    lake.run("ALTER VIEW v CREATE RAW REFLECTION r USING DISPLAY (*)")
    assert lake.run("SELECT dependency_path FROM sys.reflection_dependencies").value == "main.t"


def test_partitions_that_print_alike_are_listed_apart(lake):
    lake.run("CREATE TABLE t PARTITION BY (c) AS FROM (VALUES ('NULL'), (NULL)) v(c)")
    assert lake.run("SELECT record_count FROM table_partitions('t')").rows == [("1",), ("1",)]


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u2003"])
@pytest.mark.parametrize(
    "sql",
    ["CREATE USER ann PASSWORD 'hunter2hunter2' ROLE reader", "ALTER SESSION SET http_proxy_password = 'hunter2'"],
)
def test_history_holds_no_secret(lake, sql, space):
    lake.run(sql.replace(" ", space))
    assert "hunter2" not in str(lake.run("FROM sys.jobs_recent").rows)
