"""Files are read where they lie, take reflections, and are never answered for with old rows."""

import ctypes
import gzip
import os
import re
import threading
from contextlib import contextmanager

import duckdb
import pytest
from client import Lake, literal, shell
from oracle import Pair
from refreshing import about, job_of, maintain

KINDS = "SELECT kind, sum(amount), count(*) FROM {} GROUP BY ALL"
BY_KIND = KINDS.format("orders")
RAW = "CREATE RAW REFLECTION fast USING DISPLAY (*)"
SUMS = "CREATE AGGREGATE REFLECTION fast USING DIMENSIONS (kind) MEASURES (amount)"
FORMATS = ["csv", "json", "parquet"]


def save(file, query):
    file.parent.mkdir(parents=True, exist_ok=True)
    duckdb.execute(f"COPY ({query}) TO {literal(file)}")


def save_orders(file, first=0, count=3000):
    columns = "i AS id, i % 40 AS shop, 'k' || i % 7 AS kind, i % 100 AS amount"
    save(file, f"SELECT {columns} FROM range({first}, {first + count}) r(i)")


def source(path, options=""):
    return f"CREATE SOURCE exports TYPE files (path = {literal(path)}{options})"


def refresh(lake, anchor="VIEW orders"):
    lake.run(f"ALTER {anchor} REFRESH REFLECTIONS")
    return about(lake, "fast", "last_refresh_decision").partition(": ")[0]


@contextmanager
def opened_in(folder):
    """A set that, after the block, has the names of the files that any process opened."""
    libc, in_open, names = ctypes.CDLL(None), 0x20, set()
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        assert libc.inotify_add_watch(events.fileno(), bytes(folder), in_open) >= 0
        yield names
        log = events.readall() or b""
    names.update(file.name for file in folder.iterdir() if file.name.encode() in log)


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


def with_orders(pair, data, extension="csv", reflection=SUMS):
    """The view `orders` over two files."""
    save_orders(data / f"first.{extension}")
    save_orders(data / f"second.{extension}", 3000)
    pair.run(f"CREATE VIEW orders AS FROM '{data}/*.{extension}'")
    pair.lake.run(f"ALTER VIEW orders {reflection}")
    return pair


@pytest.fixture
def orders(pair, data):
    return with_orders(pair, data)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """Files that need no cleaning, named relative to a pair that has them as the source `exports`."""
    folder = tmp_path_factory.mktemp("clean")
    rows = (
        "SELECT i AS id, i / 4 AS price, 'a \"b\", ' || i AS note, i % 2 = 0 AS paid,"
        " DATE '2024-01-01' + i::INT AS day, TIMESTAMP '2024-01-01 10:00:00' + to_minutes(i) AS moment,"
        " nullif(i % 3, 0) AS sparse FROM range({}, {}) r(i)"
    )
    for extension in FORMATS:
        save(folder / f"{extension}/a.{extension}", rows.format(0, 30))
        save(folder / f"{extension}/b.{extension}", rows.format(30, 50))
        for year, first in ((2023, 0), (2024, 20)):
            save(folder / f"hive_{extension}/year={year}/zone=z{first}/x.{extension}", rows.format(first, first + 20))
    save(folder / "nested.json", "SELECT i, {'a': i, 'b': [i, 2]} AS s, ['x', NULL] AS l FROM range(5) r(i)")
    (folder / "array.json").write_text('[{"a": 1, "b": "x"},\n {"a": 2}]')
    (folder / "dated.json").write_text('{"s": {"day": "31-01-2024"}}')
    (folder / "bare.csv").write_text("1,x\n2,y\n")
    (folder / "piped.csv").write_text("a|b\n1|x\n2|-\n")
    (folder / "zipped.csv.gz").write_bytes(gzip.compress(b"a,b\n1,x\n2,y\n"))
    for name in ("csv/_SUCCESS", "csv/_draft.tsv", "csv/.hidden.tsv", "readme.txt"):
        (folder / name).write_text("junk\n1\n")
    with Pair(tmp_path_factory.mktemp("lake") / "lake") as pair:
        pair.folder = folder
        pair.lake.run(source(folder))
        yield pair


@pytest.mark.parametrize(
    "query",
    [
        *(f"FROM '@/{each}/a.{each}'" for each in FORMATS),
        *(f"FROM read_{each}('@/{each}/*.{each}', filename = true)" for each in FORMATS),
        *(f"SELECT id, filename FROM '@/{each}/*.{each}' WHERE filename LIKE '%/b.%'" for each in FORMATS),
        *(f"FROM '@/hive_{each}/**/*.{each}' WHERE year = 2024 AND id > 25" for each in FORMATS),
        "SELECT count(*) FROM '@/csv/*.csv'",
        "SELECT a.id FROM '@/csv/a.csv'",
        "SELECT read_csv.id FROM read_csv('@/csv/a.csv')",
        "SELECT t.x, t.y, t.note FROM '@/csv/a.csv' t(x, y)",
        "SELECT t FROM read_json_auto('@/array.json') t",
        "FROM read_csv('@/bare.csv') WITH ORDINALITY",
        "FROM '@/csv/a.csv' x JOIN '@/json/a.json' y USING (id) JOIN '@/csv/a.csv' z ON z.id = x.id + 1",
        "FROM read_csv(['@/csv/b.csv', '@/csv/a.csv', '@/csv/b.csv']) LIMIT 60",
        "FROM read_csv('@/csv/a.csv', filename = 'origin', types = {'id': 'SMALLINT', 'price': 'DECIMAL(6, 2)'})",
        "FROM read_csv('@/csv/a.csv', all_varchar = true)",
        "FROM read_csv('@/csv/a.csv', header = false)",
        "FROM read_csv('@/bare.csv', names = ['n', 'letter'])",
        "FROM read_csv('@/bare.csv', columns = {'n': 'DOUBLE', 'letter': 'VARCHAR'})",
        "FROM read_csv('@/piped.csv', delim = '|', nullstr = '-')",
        "FROM read_csv('@/hive_csv/*/*/*.csv', hive_partitioning = false)",
        "FROM read_csv('@/hive_csv/*/*/*.csv', hive_types = {'year': 'SMALLINT'})",
        "FROM read_csv(['@/piped.csv', '@/csv/a.csv'], union_by_name = true)",
        "FROM '@/zipped.csv.gz'",
        "FROM '@/nested.json'",
        "FROM '@/dated.json'",
        "SELECT s.b[1] FROM read_ndjson('@/nested.json') WHERE s.a > 2",
        "FROM read_json('@/array.json', records = false)",
        "FROM read_parquet('@/parquet/*.parquet', file_row_number = true)",
        "SELECT id, file_row_number, file_index FROM '@/parquet/*.parquet' WHERE id > 27",
        "DESCRIBE FROM '@/csv/a.csv'",
        "PIVOT '@/csv/a.csv' ON paid IN (true, false) USING sum(id) GROUP BY sparse",
    ],
)
def test_clean_files_read_as_in_duckdb(clean, query):
    clean.check(query.replace("@", str(clean.folder)), ordered="LIMIT" in query)


@pytest.mark.parametrize(("reader", "text"), [("read_csv", "a,b\n1,x\n"), ("read_json", '{"a": 1, "b": "x"}\n')])
def test_pipe_is_read_once(tmp_path, reader, text):
    run = shell(tmp_path / "lake", "--format", "csv", "-c", f"FROM {reader}('/dev/stdin')", stdin=text)
    assert (run.stdout, run.stderr) == ("a,b\n1,x\n", "")


@pytest.mark.parametrize(
    ("table", "files"),
    [
        ("exports.csv", "csv/*.csv"),
        ("EXPORTS.Main.JSON", "json/*.json"),
        ("exports.hive_parquet", "hive_parquet/**/*.parquet"),
        ("exports.hive_csv", "hive_csv/**/*.csv"),
        ("exports.zipped", "zipped.csv.gz"),
        ("exports.csv.b", "csv/b.csv"),
        ('exports."parquet/a.parquet"', "parquet/a.parquet"),
    ],
)
def test_file_or_folder_is_a_table(clean, table, files):
    actual, expected = clean.lake.run(f"FROM {table}"), clean.oracle.answer(f"FROM '{clean.folder / files}'")
    assert (actual.columns, actual.rows) == (expected.columns, expected.rows)


def test_tables_are_listed_on_request_only(clean):
    names = clean.lake.run("SHOW TABLES IN exports LIKE '%json'").rows
    assert names == [("main", "hive_json"), ("main", "json")]
    assert clean.lake.run("FROM information_schema.tables WHERE table_catalog = 'exports'").rows == []


@pytest.mark.parametrize(
    ("path", "options", "rows"),
    [
        ("csv/a.csv", "", "30"),
        ("json/*.json", "", "50"),
        ("hive_csv", "", "40"),
        ("readme.txt", ", format = 'csv'", "1"),
        ("csv/a.csv", ", header = false", "31"),
    ],
)
def test_table_named_as_the_source_is_the_whole_path(clean, path, options, rows):
    clean.lake.run(f"CREATE OR REPLACE SOURCE whole TYPE files (path = '{clean.folder / path}'{options})")
    assert clean.lake.run("SELECT count(*) FROM whole.whole").value == rows


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("CREATE SOURCE s TYPE tapes (path = '@')", "tapes"),
        ("CREATE SOURCE s TYPE files (format = 'csv')", "path"),
        ("CREATE SOURCE s TYPE files (path = '@/nowhere')", "nowhere"),
        ("CREATE SOURCE s TYPE files (path = '@', colour = 'red')", "colour"),
        ("CREATE SOURCE s TYPE files (path = '@', format = 'xlsx')", "xlsx"),
        ("CREATE SOURCE s TYPE files (path = '@', path = '@')", "path"),
        ("CREATE SOURCE s TYPE files (path = '@') please", "please"),
        ("CREATE SOURCE sys TYPE files (path = '@')", "sys"),
        ("CREATE SOURCE Exports TYPE files (path = '@')", "already"),
        ("DROP SOURCE s", "no source"),
        ("ALTER SOURCE s REFRESH REFLECTIONS", "no source"),
        ("FROM exports.absent", "absent"),
        ("FROM exports.exports", "different formats"),
        ('FROM exports."../other.csv"', "out of its source"),
        ("FROM '@/absent/*.csv'", "absent"),
        ("FROM read_csv('@/piped.csv', types = {'nope': 'INTEGER'})", "nope"),
        ("INSERT INTO exports.bare VALUES (3, 'z')", "write"),
        ("UPDATE exports.piped SET a = 0", "write"),
        ("DELETE FROM exports.bare", "write"),
        ("DROP TABLE exports.bare", "write"),
        ("ALTER TABLE exports.bare ADD COLUMN c INTEGER", "write"),
        ("CREATE TABLE exports.made AS SELECT 1 AS a", "write"),
        ("OPTIMIZE TABLE exports.bare", "source"),
    ],
)
def test_bad_statement_names_its_cause(clean, statement, cause):
    clean.lake.refuses(statement.replace("@", str(clean.folder)), cause)
    assert clean.lake.run("FROM sys.sources WHERE source_name = 's'").rows == []
    assert clean.lake.run("FROM exports.bare").rows == [("1", "x"), ("2", "y")]


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("reflection", [RAW, SUMS], ids=["raw", "aggregation"])
def test_added_file_counts_at_once_and_is_all_that_a_refresh_reads(pair, data, extension, reflection):
    with_orders(pair, data, extension, reflection).check(BY_KIND, uses=["fast"])
    save_orders(data / f"added.{extension}", 6000, 50)
    assert job_of(pair.lake, pair.check(BY_KIND, uses=["fast"]))["compensated"] == "true"
    with opened_in(data) as opened:
        assert refresh(pair.lake) == "incremental"
    assert not {f"first.{extension}", f"second.{extension}"} & opened and f"added.{extension}" in opened
    assert job_of(pair.lake, pair.check(BY_KIND, uses=["fast"]))["compensated"] == "false"
    pair.check("FROM orders", uses=["fast"] if reflection == RAW else [])
    assert refresh(pair.lake) == "no-op"


@pytest.mark.parametrize(
    ("options", "method"),
    [("", "incremental"), (", filename = true", "incremental"), (", union_by_name = true", "full")],
)
def test_added_parquet_files_get_the_tables_types(pair, data, options, method):
    save(data / "year=1/a.parquet", "SELECT 'k' AS kind, 1.5::DOUBLE AS amount FROM range(9000)")
    pair.run(f"CREATE VIEW orders AS FROM read_parquet('{data}/*/*.parquet'{options})")
    pair.lake.run(f"ALTER VIEW orders {SUMS.replace('(kind)', '(kind, year)')}")
    save(data / "year=2/b.parquet", "SELECT 'b' AS kind, 2 AS amount")
    save(data / "year=2/c.parquet", "SELECT 'c' AS kind, 0.25::DOUBLE AS amount")
    pair.check(KINDS.format("orders WHERE year = 2"))
    pair.check(BY_KIND, uses=["fast"] if method == "incremental" else [])
    assert refresh(pair.lake) == method
    pair.check(BY_KIND, uses=["fast"])


def test_added_file_is_not_sniffed_apart_from_the_others(pair, data):
    save(data / "a.csv", "SELECT '02-13-2024' AS kind, 1 AS amount FROM range(9000)")
    pair.run(f"CREATE VIEW orders AS FROM read_csv('{data}/*.csv', columns = {{kind: 'DATE', amount: 'INT'}})")
    pair.lake.run(f"ALTER VIEW orders {SUMS}")
    save(data / "b.csv", "SELECT '01-02-2024' AS kind, 1 AS amount")
    pair.check(BY_KIND)
    assert refresh(pair.lake) == "full"
    pair.check(BY_KIND, uses=["fast"])


@pytest.mark.parametrize("reading", ["read_csv('{}/*.csv', types = {{kind: 'TIMESTAMPTZ'}})", "'{}/*.parquet'"])
def test_reflection_does_not_outlast_the_time_zone_that_its_files_were_read_in(pair, data, reading):
    save(data / "a.parquet", "SELECT TIMESTAMPTZ '2024-01-31 00:00:00+00' AS kind, 1 AS amount")
    for name in ("b.csv", "b.parquet"):
        save(data / name, "SELECT TIMESTAMP '2024-01-31 10:00:00' AS kind, 1 AS amount FROM range(9000)")
    pair.run("SET TimeZone = 'UTC'", f"CREATE VIEW orders AS FROM {reading.format(data)}")
    pair.lake.run(f"ALTER VIEW orders {SUMS}")
    pair.check(BY_KIND, uses=["fast"])
    pair.run("SET TimeZone = 'Asia/Tokyo'")
    pair.check(BY_KIND, uses=[])


@pytest.mark.parametrize(
    ("extension", "texts"),
    [
        ("csv", ["k,v\n1,a\n", "v,k\nb,2\n"]),
        ("csv", ['k,v\n1,"a\\"b"\n', 'k,v\n2,"c:\\\\x"\n']),
        ("json", ['{"v": "abc"}', '{"v": 5}']),
        ("json", ['{"v": ["x"]}', '{"v": []}']),
        ("json", ['{"k": 1, "v": 1}', '{"v": 2}']),
    ],
)
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_order_in_which_files_arrive_does_not_matter(lake, tmp_path, data, extension, texts, order):
    data.mkdir()
    query = f"FROM '{data}/*.{extension}'"
    for number in order:
        (data / f"{number}.{extension}").write_text(texts[number])
        answer = lake.run(query)
    with Lake(tmp_path / "other") as other:
        at_once = other.run(query)
    assert (answer.columns, answer.rows) == (at_once.columns, at_once.rows)


def edit_in_disguise(file):
    before = file.stat()
    file.write_text(file.read_text().replace("k1", "k9"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (file.stat().st_size, file.stat().st_mtime_ns) == (before.st_size, before.st_mtime_ns)


@pytest.mark.parametrize(
    "change",
    [
        edit_in_disguise,
        lambda file: file.write_text(file.read_text() + "1,1,k1,1\n"),
        lambda file: file.unlink(),
        lambda file: file.with_name("third.csv").write_text("id,shop,kind,amount\n1,1,k1,0.5\n"),
    ],
    ids=["same size and time", "appended", "removed", "another type"],
)
def test_other_change_takes_a_full_refresh(orders, data, change):
    orders.check(BY_KIND, uses=["fast"])
    change(data / "second.csv")
    orders.oracle.run(f"CREATE OR REPLACE VIEW orders AS FROM read_csv('{data}/*.csv', union_by_name = true)")
    orders.check(BY_KIND, uses=[])
    assert about(orders.lake, "fast", "is_fresh") == "false"
    assert refresh(orders.lake) == "full"
    orders.check(BY_KIND, uses=["fast"])


def test_files_that_are_all_gone_are_not_answered_for(orders, data):
    for file in data.iterdir():
        file.unlink()
    orders.lake.refuses(BY_KIND, data)


@pytest.mark.parametrize("extension", FORMATS)
def test_unchanged_files_are_not_opened_even_by_a_new_process(pair, data, extension):
    with_orders(pair, data, extension)
    with opened_in(data) as opened:
        before = pair.lake.run(BY_KIND)
        pair.lake.restart()
        after = pair.lake.run("DESCRIBE orders", BY_KIND)
    assert (opened, before.reflections, after.reflections) == (set(), ["fast"], ["fast"])


def test_planner_knows_that_a_large_file_is_large(lake, data):
    save_orders(data / "large.csv", count=100_000)
    plan = lake.run(f"EXPLAIN FROM '{data}/large.csv'").rows[0][1]
    assert 10_000 < int(re.findall(r"~([\d,]+) rows", plan)[-1].replace(",", "")) < 1_000_000


def test_query_need_not_name_the_view(orders, data):
    orders.check(KINDS.format(f"read_csv('{data}/*.csv')"), uses=["fast"])
    orders.check(KINDS.format(f"read_csv('{data}/*.csv', nullstr = 'k1')"), uses=[])
    orders.check(KINDS.format(f"'{data}/first.csv'"), uses=[])


def test_new_hive_partition_refreshes_incrementally(pair, data):
    save_orders(data / "orders/year=2023/part.csv")
    pair.oracle.run(f"CREATE SCHEMA exports; CREATE VIEW exports.orders AS FROM '{data}/orders/*/*.csv'")
    pair.lake.run(source(data), f"ALTER TABLE exports.orders {RAW} PARTITION BY (year) LOCALSORT BY (amount)")
    save_orders(data / "orders/year=2024/part.csv", 3000, 50)
    pair.check("SELECT year, sum(amount) FROM exports.orders GROUP BY ALL", uses=["fast"])
    pair.lake.run("ALTER SOURCE exports REFRESH REFLECTIONS")
    assert about(pair.lake, "fast", "refresh_method", "@exports") == "INCREMENTAL"
    assert pair.check("FROM exports.orders WHERE year = 2024", uses=["fast"]).job["rows_scanned"] == 50


@pytest.mark.parametrize("in_files", [["orders"], ["shops"], ["orders", "shops"]], ids=" and ".join)
def test_starflake_has_files_on_either_side(pair, data, in_files):
    save_orders(data / "orders/first.csv")
    save(data / "shops/first.csv", "SELECT i AS shop, 's' || i % 3 AS size FROM range(40) r(i)")
    for name in ("orders", "shops"):
        pair.run(f"CREATE {'VIEW' if name in in_files else 'TABLE'} {name} AS FROM '{data / name}/*.csv'")
    pair.run("CREATE VIEW star AS FROM orders JOIN shops USING (shop)")
    pair.lake.run("ALTER VIEW star CREATE AGGREGATE REFLECTION fast USING DIMENSIONS (kind, size) MEASURES (amount)")
    assert pair.check(BY_KIND, uses=["fast"]).job["starflake"]
    # An order without a shop, or a shop twice: either way the join no longer keeps each order once.
    unwelcome = {"orders": "id,shop,kind,amount\n1,99,k1,5\n", "shops": "shop,size\n1,s9\n"}
    (data / in_files[-1] / "second.csv").write_text(unwelcome[in_files[-1]])
    pair.check(BY_KIND)
    pair.check(KINDS.format("star"))
    assert refresh(pair.lake, "VIEW star") == "incremental"
    pair.check(BY_KIND, uses=[])
    pair.check(KINDS.format("star"), uses=["fast"])


def test_layout_is_learned_from_queries_on_the_files(pair, data):
    save_orders(data / "first.csv", count=8000)
    pair.run(f"CREATE VIEW orders AS FROM '{data}/*.csv'")
    queries = [f"SELECT sum(id) FROM orders WHERE kind = 'k{number}'" for number in range(7)]
    pair.lake.run(*queries, f"ALTER VIEW orders {RAW} LAYOUT BY WORKLOAD WITH (block_rows = 256)")
    assert pair.check(queries[3], uses=["fast"]).job["rows_scanned"] < 2000


def test_external_reflection_goes_out_of_sync_with_the_files(pair, data):
    save_orders(data / "first.csv")
    pair.run(
        f"CREATE VIEW orders AS FROM '{data}/*.csv'",
        "CREATE VIEW totals AS SELECT kind, sum(amount)::BIGINT AS amount FROM orders GROUP BY ALL",
        "CREATE TABLE summary AS FROM totals",
    )
    pair.lake.run("ALTER VIEW totals CREATE EXTERNAL REFLECTION kept USING summary")
    pair.check("FROM totals", uses=["kept"])
    save_orders(data / "second.csv", 3000, 50)
    pair.check("FROM totals", uses=[])
    assert about(pair.lake, "kept", "status") == "OUT_OF_SYNC"


@pytest.mark.parametrize(
    "definition",
    ["FROM 'data/*.csv'", 'FROM "data/first.csv"', "FROM read_csv(['./data/first.csv'])", "FROM exports.first"],
)
def test_relative_path_means_the_folder_in_which_it_was_written(tmp_path, data, definition):
    save_orders(data / "first.csv")
    save_orders(tmp_path / "elsewhere/data/first.csv", count=5)
    with Lake(tmp_path / "lake", cwd=tmp_path) as lake:
        lake.run(source("data"), f"CREATE VIEW orders AS {definition}", f"ALTER VIEW orders {SUMS}")
    with Lake(tmp_path / "lake", cwd=tmp_path / "elsewhere") as lake:
        answer = lake.run("SELECT count(*) FROM orders")
        assert (answer.value, answer.reflections) == ("3000", ["fast"])
        assert lake.run("SELECT max(id) FROM orders").value == "2999"
        assert lake.run("SELECT count(*) FROM 'data/*.csv'").value == "5"


def test_file_that_changes_during_a_build_fails_it(orders, data):
    built = orders.lake.run("SELECT materialization_id FROM sys.materializations").value
    save_orders(data / "second.csv", 3000, 100_000)
    done = threading.Event()

    def append():
        with (data / "second.csv").open("ab", buffering=0) as file:
            while not done.wait(0.001):
                file.write(b"1,1,k1,1\n")

    writer = threading.Thread(target=append)
    writer.start()
    try:
        orders.lake.refuses("ALTER VIEW orders REFRESH REFLECTIONS", "second.csv changed")
    finally:
        done.set()
        writer.join()
    assert orders.lake.run("SELECT materialization_id FROM sys.materializations").value == built
    assert refresh(orders.lake) == "full"
    orders.check(BY_KIND, uses=["fast"])


def test_scheduler_follows_the_files(orders, data):
    assert maintain(orders.lake) == {}
    save_orders(data / "third.csv", 6000, 50)
    assert maintain(orders.lake) == {"fast": "incremental"}
    (data / "first.csv").unlink()
    assert maintain(orders.lake) == {"fast": "full"}
    orders.check(BY_KIND, uses=["fast"])


def test_prepared_statement_sees_each_change(orders, data):
    orders.lake.run("PREPARE counted AS SELECT count(*) FROM orders WHERE kind <> $1")

    def counted():
        answer = orders.lake.run("EXECUTE counted('none')")
        return answer.value, answer.reflections

    assert counted() == ("6000", ["fast"])
    save_orders(data / "third.csv", 6000, 50)
    assert counted() == ("6050", ["fast"])
    (data / "first.csv").unlink()
    assert counted() == ("3050", [])


def test_prepared_statement_takes_the_path_as_a_parameter(clean):
    clean.lake.run("PREPARE counted AS SELECT count(*) FROM read_csv($1)")
    counts = [clean.lake.run(f"EXECUTE counted('{clean.folder}/csv/{name}.csv')").value for name in "ab"]
    assert counts == ["30", "20"]


def test_reflection_on_a_view_belongs_to_its_branch(orders):
    orders.lake.run("CREATE BRANCH dev", "USE BRANCH dev")
    orders.check(BY_KIND, uses=[])


COUNT = "SELECT count(*) FROM exports.orders"


@pytest.fixture
def exports(lake, data):
    save_orders(data / "orders/first.csv")
    lake.run(source(data), f"ALTER TABLE exports.orders {SUMS}")
    return lake


def count(lake):
    answer = lake.run(COUNT)
    return int(answer.value), answer.reflections


def test_source_and_its_reflections_serve_every_process_and_branch(exports, data):
    exports.run("CREATE BRANCH dev", "VACUUM CATALOG OLDER_THAN '2999-01-01'")
    exports.restart()
    exports.run("USE BRANCH dev")
    assert count(exports) == (3000, ["fast"])
    assert about(exports, "fast", "status", "@exports") == "CAN_ACCELERATE"
    assert exports.run("SELECT source_name, type, options['path'] FROM sys.sources").rows == [
        ("exports", "files", str(data))
    ]


def test_replaced_source_keeps_its_reflections_and_not_their_rows(exports, tmp_path):
    save_orders(tmp_path / "moved/orders.csv", count=2000)
    exports.run(source(tmp_path / "moved").replace("SOURCE", "SOURCE IF NOT EXISTS", 1))
    assert count(exports) == (3000, ["fast"])
    exports.run(source(tmp_path / "moved").replace("CREATE", "CREATE OR REPLACE", 1))
    assert count(exports) == (2000, [])
    exports.run("ALTER TABLE exports.orders REFRESH REFLECTIONS")
    assert count(exports) == (2000, ["fast"])


def test_dropped_source_takes_its_reflections_and_leaves_its_files(exports, data):
    with Lake(exports.folder) as other:
        other.run("DROP SOURCE exports", "DROP SOURCE IF EXISTS exports")
    exports.refuses(COUNT, "exports")
    assert exports.run("FROM sys.reflections").rows == []
    exports.run(source(data))
    assert count(exports) == (3000, [])


def test_source_and_schema_cannot_share_a_name(exports, data):
    exports.refuses("CREATE SCHEMA exports", "source")
    exports.run("DROP SOURCE exports", "CREATE SCHEMA exports")
    exports.refuses(source(data), "schema")


def test_schema_of_a_source_may_have_the_name_of_another(exports, data, tmp_path):
    (tmp_path / "other/exports").mkdir(parents=True)
    (tmp_path / "other/exports/t.csv").write_text("n\n7\n")
    exports.run(f"CREATE SOURCE other TYPE files (path = {literal(tmp_path / 'other')})")
    assert exports.run("FROM other.exports.t").value == "7"
    exports.refuses(source(data).replace("CREATE SOURCE", "CREATE OR REPLACE SOURCE IF NOT EXISTS"), "together")


def test_use_enters_and_leaves_a_source(exports):
    exports.run("CREATE TABLE orders AS SELECT 1 AS id")
    assert exports.run("USE exports", "SELECT count(*) FROM orders").value == "3000"
    assert exports.run("USE lake", "SELECT count(*) FROM orders").value == "1"


def test_policy_of_a_source_counts_for_tables_that_have_none(exports, data):
    exports.run("ALTER SOURCE exports SET REFRESH NEVER")
    save_orders(data / "orders/second.csv", 3000, 50)
    assert maintain(exports) == {}
    exports.run("ALTER TABLE exports.orders SET REFRESH ON CHANGE")
    assert maintain(exports) == {"fast": "incremental"}


def test_each_statement_of_a_transaction_sees_the_files_as_they_are(exports, data):
    direct = f"SELECT id, amount FROM '{data}/orders/*.csv'"
    exports.run("BEGIN", COUNT, direct)
    save(data / "orders/first.csv", "SELECT 2.5 AS amount, 'k0' AS kind, 7 AS id")
    assert count(exports) == (1, [])
    assert exports.run(direct).rows == exports.run("SELECT id, amount FROM exports.orders").rows == [("7", "2.5")]


def test_missing_folder_harms_no_other_query(exports, data):
    data.rename(data.with_name("away"))
    exports.restart()
    exports.refuses(COUNT, "orders")
    assert exports.run("CREATE TABLE t AS SELECT 7 AS a", "SELECT sum(a) FROM t").value == "7"
    assert about(exports, "fast", "is_fresh", "@exports") == "false"
