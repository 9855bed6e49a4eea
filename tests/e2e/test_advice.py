"""RECOMMEND REFLECTIONS and ACCELERATE WORKLOAD."""

import pytest
from client import literal, shell, stored_files
from oracle import Pair
from orders import FAST, TABLES, by_brand, by_channel, by_city, log_of, one_buyer

ROOMY = "BUDGET '1GB'"


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    with Pair(tmp_path_factory.mktemp("advice") / "lake") as pair:
        for table, query in TABLES.items():
            pair.create(table, query)
        yield pair


@pytest.fixture
def star(loaded):
    """On a branch, so that each test has reflections of its own."""
    loaded.lake.run("USE BRANCH main", "DROP BRANCH IF EXISTS work", "CREATE BRANCH work", "USE BRANCH work")
    return loaded


def note(lake, answer):
    return lake.run(f"SELECT acceleration_note FROM sys.jobs_recent WHERE job_id = '{answer.job['id']}'").value


def accelerate(star, folder, *statements, budget=ROOMY):
    built = star.lake.run(f"ACCELERATE WORKLOAD {log_of(folder, *statements)} {budget}").records
    assert [each["outcome"] for each in built] == ["built"] * len(built)
    return built


def is_served(star, sql):
    return bool(star.check(sql).reflections)


def test_the_history_gives_reflections_that_serve_new_parameters(pair):
    for table, query in TABLES.items():
        pair.create(table, query)
    for template in (by_channel, by_city, by_brand):
        pair.lake.run(template(1), template(2))
    built = pair.lake.run("ACCELERATE WORKLOAD").records
    assert sum(int(each["queries"]) for each in built) == 6
    for each in built:
        assert each["outcome"] == "built"
        assert float(each["before_ms"]) > 0
        assert float(each["measured_gain"]) > 0
    sizes = pair.lake.run("SELECT sum(current_footprint_bytes) FROM sys.reflections").value
    assert int(sizes) == sum(int(each["bytes"]) for each in built)
    assert all(is_served(pair, template(4)) for template in (by_channel, by_city, by_brand))
    again = pair.lake.run("ACCELERATE WORKLOAD")
    assert not again.rows
    assert "would gain" in note(pair.lake, again)


def test_recommended_sql_runs_as_it_is_and_its_estimates_are_near(star, tmp_path):
    log = log_of(tmp_path, by_city(1), by_city(2), by_channel(1), *map(one_buyer, range(30)))
    before = stored_files(star.lake.folder)
    advice = star.lake.run(f"RECOMMEND REFLECTIONS {log} {ROOMY}").records
    assert stored_files(star.lake.folder) == before
    assert {each["kind"] for each in advice} == {"RAW", "AGGREGATION"}
    script = "".join((each["view_sql"] or "") + each["reflection_sql"] for each in advice)
    assert shell(star.lake.folder, stdin=f"USE BRANCH work; {script}").returncode == 0
    for each in advice:
        real = "SELECT record_count, current_footprint_bytes FROM sys.reflections WHERE reflection_name = "
        rows, size = map(int, star.lake.run(real + literal(each["name"])).rows[0])
        assert 0.7 < int(each["estimated_rows"]) / rows < 1.4
        assert 0.4 < int(each["estimated_bytes"]) / size < 2.5
        assert float(each["estimated_gain"]) > 1.5
        assert each["name"] in star.check(each["example_queries"].splitlines()[0].rstrip(";")).reflections


def test_list_is_never_recommended_as_a_measure(lake, tmp_path):
    lake.run("CREATE TABLE t AS SELECT i % 3 AS k, [i] AS l, i AS x FROM range(200000) r(i)")
    log = log_of(tmp_path, *["SELECT k, max(l), sum(x) FROM t GROUP BY k"] * 5)
    assert "l (MAX" not in str(lake.run(f"RECOMMEND REFLECTIONS {log} {ROOMY}").rows)


def test_a_filter_on_many_values_gets_a_narrow_copy_with_a_layout(star, tmp_path):
    (built,) = accelerate(star, tmp_path, *map(one_buyer, range(0, 140, 2)))
    assert built["kind"] == "RAW"
    job = star.check(one_buyer(77), uses=[built["name"]]).job
    assert job["rows_scanned"] < 0.05 * 400000


def test_unlike_filters_get_a_narrow_copy_each(pair, tmp_path):
    columns = ", ".join(f"(hash(i, '{name}') % 1000000)::INTEGER AS {name}" for name in "abcdef")
    pair.create("wide", f"SELECT {columns} FROM range(1000000) r(i)")
    templates = ("SELECT b, c FROM wide WHERE a BETWEEN {} AND {}", "SELECT e, f FROM wide WHERE d BETWEEN {} AND {}")
    log = [template.format(low, low + 50) for template in templates for low in range(0, 1000000, 14000)]
    assert [each["kind"] for each in accelerate(pair, tmp_path, *log)] == ["RAW", "RAW"]
    answers = [pair.check(template.format(333333, 333400)) for template in templates]
    assert answers[0].reflections != answers[1].reflections
    assert all(answer.job["rows_scanned"] < 0.05 * 1000000 for answer in answers)


def test_similar_blocks_share_a_star_that_serves_its_subsets_in_spite_of_orphans(star, tmp_path):
    (built,) = accelerate(star, tmp_path, by_city(1), by_brand(1), "SELECT channel, count(*) FROM orders GROUP BY 1")
    both = "SELECT city, brand, count(*) FROM orders JOIN shops USING (shop_id) JOIN items USING (item_id) GROUP BY ALL"
    padded = "SELECT city, count(*) FROM orders LEFT JOIN shops USING (shop_id) GROUP BY 1"
    for sql in (by_city(3), by_brand(3), both, padded, "SELECT max(price) FROM orders"):
        star.check(sql, uses=[built["name"]])


SHAPES = {
    "a subquery in FROM": "SELECT max(t) FROM (SELECT day, sum(price) t FROM orders WHERE quantity > {n} GROUP BY 1)",
    "a scalar subquery": "SELECT region, (SELECT sum(price) FROM orders WHERE quantity = {n}) FROM regions",
    "IN": "SELECT city FROM shops WHERE shop_id IN (SELECT shop_id FROM orders WHERE quantity = {n})",
    "EXISTS": "SELECT channel, count(*) FROM orders o WHERE quantity = {n}"
    " AND EXISTS (FROM returns r WHERE r.order_id = o.order_id AND cause < quantity) GROUP BY 1",
    "NOT EXISTS": "SELECT count(*) FROM orders o"
    " WHERE quantity > {n} AND NOT EXISTS (FROM returns r WHERE r.order_id = o.order_id)",
    "WITH": "WITH t AS (SELECT channel, sum(price) s FROM orders WHERE quantity < {n} GROUP BY 1)"
    " SELECT a.channel, b.channel FROM t a JOIN t b ON a.s < b.s",
    "UNION": "SELECT sum(price) FROM orders WHERE quantity = {n} UNION ALL SELECT min(price) FROM orders",
    "CASE": "SELECT sum(CASE WHEN quantity = {n} THEN price ELSE 0 END), count(*) FILTER (channel = 'web') FROM orders",
    "ROLLUP": "SELECT channel, quantity, sum(price) FROM orders WHERE quantity > {n} GROUP BY ROLLUP (1, 2)",
    "DISTINCT": "SELECT count(DISTINCT shop_id) FROM orders WHERE quantity = {n}",
    "a window": "SELECT day, sum(sum(price)) OVER (ORDER BY day) FROM orders WHERE quantity = {n} GROUP BY day",
    "a join within OR": "SELECT sum(price) FROM orders o, items i WHERE (o.item_id = i.item_id AND size = {n}"
    " AND channel = 'web') OR (o.item_id = i.item_id AND brand = 'brand {n}')",
    "functions": "SELECT strftime(day, '%Y''s %m'), upper(channel), sum(-price * 1.5), sum(floor(price::DOUBLE))"
    " FROM orders WHERE quantity IN ({n}, 9) GROUP BY ALL",
    "a function that the filter guards": "SELECT max(ln(quantity)) FROM orders WHERE quantity > {n}",
    "a lambda": "SELECT list_transform([quantity], lambda x: x + 1), count(*)"
    " FROM orders WHERE quantity > {n} GROUP BY 1",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_kind_of_block_is_served_with_another_parameter(star, tmp_path, shape):
    sql = SHAPES[shape]
    star.lake.run(f"ACCELERATE WORKLOAD {log_of(tmp_path, sql.format(n=1), sql.format(n=2))} {ROOMY}")
    assert is_served(star, sql.format(n=5))


def test_one_that_cannot_be_built_is_reported_and_leaves_nothing(star, tmp_path):
    sql = "SELECT max(ln(399999 - order_id)) FROM orders WHERE channel = 'app'"
    (failed,) = star.lake.run(f"ACCELERATE WORKLOAD {log_of(tmp_path, sql)}").records
    assert "cannot be built" in failed["outcome"]
    assert "logarithm" in failed["outcome"]
    assert not star.lake.run("FROM duckdb_views() WHERE schema_name = 'recommended_view'").rows


def test_a_join_that_would_fail_on_other_rows_or_add_rows_stays_in_the_query(star, tmp_path):
    star.run(
        "CREATE TABLE notes AS SELECT channel, if(channel = 'web', (order_id % 5)::VARCHAR, 'none') AS ref FROM orders",
        "CREATE TABLE twins AS FROM shops UNION ALL FROM shops WHERE shop_id < 20",
    )
    by_text = "SELECT region, count(*) FROM notes JOIN regions ON ref::INT = region_id WHERE channel = 'web' GROUP BY 1"
    by_twin = "SELECT city, sum(price) FROM orders JOIN twins USING (shop_id) GROUP BY 1"
    advice = star.lake.run(f"RECOMMEND REFLECTIONS {log_of(tmp_path, by_text, by_twin)}").records
    assert [each["view_sql"] for each in advice] == [None, None]
    accelerate(star, tmp_path, by_twin)
    assert is_served(star, by_twin)
    star.run("DROP TABLE notes", "DROP TABLE twins")


def test_advice_on_a_source_belongs_to_the_branch(star, tmp_path):
    (tmp_path / "files").mkdir()
    star.lake.run(f"COPY orders TO {literal(tmp_path / 'files/orders.parquet')}")
    star.lake.run(f"CREATE SOURCE exports TYPE files (path = {literal(tmp_path / 'files')})")
    sql = by_channel(1).replace("orders", "exports.orders")
    (built,) = accelerate(star, tmp_path, sql)
    assert int(built["bytes"]) > 0
    assert star.lake.run(sql).reflections == [built["name"]]
    assert not accelerate(star, tmp_path, sql)
    star.lake.run("DROP SOURCE exports")


def test_names_and_constants_stay_text(star, tmp_path):
    table, text = '"odd ""table""; --"', literal("'); DROP TABLE shops; --")
    star.lake.run(f"""CREATE TABLE {table} AS SELECT channel "select", price "it's", quantity "É 1" FROM orders""")
    sql = f"""SELECT "select" || {text}, sum("it's") FROM {table} WHERE "É 1" = {{}} GROUP BY 1"""
    expected = sorted(star.lake.run(sql.format(3)).rows)
    accelerate(star, tmp_path, sql.format(1))
    answer = star.lake.run(sql.format(3))
    assert (sorted(answer.rows), len(answer.reflections)) == (expected, 1)
    star.check("FROM shops")


def test_a_statement_with_a_placeholder_counts_but_is_not_replayed(star, tmp_path):
    sql = "SELECT channel, sum(price) FROM orders WHERE quantity = {} GROUP BY 1"
    (built,) = accelerate(star, tmp_path, sql.format("?"))
    assert built["measured_gain"] is None
    assert is_served(star, sql.format(4))


def test_only_the_queries_of_a_log_are_run(star, tmp_path):
    others = [
        "DROP TABLE shops",
        "DELETE FROM regions",
        f"COPY orders TO {literal(tmp_path / 'out.csv')}",
        "CREATE BRANCH never",
        "ACCELERATE WORKLOAD",
        "SELECT nonsense FROM nowhere",
        "not even SQL",
    ]
    answer = star.lake.run(f"ACCELERATE WORKLOAD {log_of(tmp_path, by_channel(1), *others)}")
    assert [each["outcome"] for each in answer.records] == ["built"]
    assert "2 did not bind" in note(star.lake, answer)
    star.check("FROM shops JOIN regions USING (region_id)")
    assert not (tmp_path / "out.csv").exists()
    assert len(star.lake.run("SHOW BRANCHES").rows) == 2


@pytest.mark.parametrize(
    ("statements", "budget", "explanation"),
    [
        ([], "", "has no query"),
        (["SELECT 1", "DROP TABLE orders"], "", "has no query"),
        ([FAST, "FROM orders"], "", "would gain"),
        ([by_channel(1)], "BUDGET '1kB'", "budget is too small"),
        ([by_channel(1)] + [f"INSERT INTO orders (order_id) VALUES ({n})" for n in range(50)], "", "refreshes"),
    ],
)
def test_with_nothing_to_do_it_says_why_and_changes_nothing(star, tmp_path, statements, budget, explanation):
    before = stored_files(star.lake.folder)
    for verb in ("RECOMMEND REFLECTIONS", "ACCELERATE WORKLOAD"):
        answer = star.lake.run(f"{verb} {log_of(tmp_path, *statements)} {budget}")
        assert not answer.rows
        assert explanation in note(star.lake, answer)
    assert stored_files(star.lake.folder) == before


@pytest.mark.parametrize("kilobytes", [30, 100, 1500, 2500, 3500])
def test_the_budget_holds_for_real_bytes_over_several_runs(star, tmp_path, kilobytes):
    for statements in (map(one_buyer, range(20)), [by_channel(1)], [by_city(1), by_brand(1)]):
        star.lake.run(f"ACCELERATE WORKLOAD {log_of(tmp_path, *statements)} BUDGET '{kilobytes}kB'")
    size, views = star.lake.run(
        "SELECT sum(current_footprint_bytes), count_if(dataset_name LIKE 'recommended_view.%') FROM sys.reflections"
    ).rows[0]
    assert 0 < int(size) <= kilobytes * 1000
    assert star.lake.run("SELECT count(*) FROM duckdb_views() WHERE schema_name = 'recommended_view'").value == views


def test_the_room_that_real_sizes_leave_is_used(pair, tmp_path):
    """These texts compress far better than any estimate has it."""
    log = []
    for table in ("calls", "mails"):
        pair.create(table, "SELECT hash(i) % 1000000 AS k, repeat('x', 60) || i AS note FROM range(300000) r(i)")
        log += [f"SELECT note FROM {table} WHERE k BETWEEN {low} AND {low + 50}" for low in range(0, 1000000, 50000)]
    roomy = pair.lake.run(f"RECOMMEND REFLECTIONS {log_of(tmp_path, *log)} {ROOMY}").records
    budget = f"BUDGET '{int(0.8 * sum(int(each['estimated_bytes']) for each in roomy))} bytes'"
    assert len(pair.lake.run(f"RECOMMEND REFLECTIONS {log_of(tmp_path, *log)} {budget}").rows) == 1
    built = accelerate(pair, tmp_path, *log, budget=budget)
    assert sorted(each["table_name"] for each in built) == ["main.calls", "main.mails"]


def test_what_a_persons_reflection_serves_gets_no_other(star, tmp_path):
    star.lake.run(
        "ALTER TABLE orders CREATE AGGREGATE REFLECTION own USING DIMENSIONS (channel, day) MEASURES (price, quantity)"
    )
    (each,) = star.lake.run(f"RECOMMEND REFLECTIONS {log_of(tmp_path, by_channel(1), by_brand(1))}").records
    assert each["example_queries"] == by_brand(1) + ";"


def test_recommended_reflections_stay_exact_and_on_their_branch(star, tmp_path):
    accelerate(star, tmp_path, by_city(1), by_brand(1))
    star.oracle.run("BEGIN")
    star.run(
        "INSERT INTO orders VALUES (-1, 3, 5000, '2024-01-01', 1, 1, 1, 'web')", "DELETE FROM shops WHERE shop_id = 8"
    )
    for _ in range(2):
        star.check(by_city(3))
        star.check(by_brand(3))
        star.lake.run("ALTER TABLE orders REFRESH REFLECTIONS")
    assert is_served(star, by_city(3))
    star.oracle.run("ROLLBACK")
    star.lake.run("USE BRANCH main")
    assert not is_served(star, by_city(3))


def test_dremios_function_takes_job_ids(star):
    ids = [star.lake.run(sql).job["id"] for sql in (by_city(1), by_city(2), FAST)]
    call = f"TABLE(SYS.RECOMMEND_REFLECTIONS(ARRAY[{', '.join(map(literal, ids))}]))"
    (each,) = star.lake.run(f"SELECT * FROM {call} WHERE reflection_score > 0").records
    assert each["job_ids"].replace("'", "") == f"[{ids[0]}, {ids[1]}]"
    assert float(each["average_improvement_factor"]) > 1.5
    assert (
        shell(star.lake.folder, stdin=f"USE BRANCH work; {each['view_sql']} {each['reflection_sql']}").returncode == 0
    )
    assert is_served(star, by_city(3))


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("RECOMMEND REFLECTIONS BUDGET 'much'", "not a size"),
        ("RECOMMEND REFLECTIONS BUDGET '-1GB'", "not a size"),
        ("RECOMMEND REFLECTIONS BUDGET 2", "a size in single quotes"),
        ("ACCELERATE WORKLOAD FROM 'no such file'", "no such file"),
        ("ACCELERATE", "WORKLOAD"),
        ("FROM sys.recommend_reflections(ARRAY['none'])", "no job 'none'"),
        ("ALTER LAKE SET AUTONOMOUS", "ON or OFF"),
        ("ALTER LAKE SET AUTONOMOUS ON WINDOW '0 days'", "longer than zero"),
    ],
)
def test_a_mistake_is_named(star, sql, cause):
    star.lake.refuses(sql, cause)


def test_it_refuses_a_transaction(star):
    star.lake.run("BEGIN")
    star.lake.refuses("ACCELERATE WORKLOAD", "transaction")
    star.lake.run("ROLLBACK")
