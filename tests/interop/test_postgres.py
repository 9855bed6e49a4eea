"""A real PostgreSQL server as a source. Its log shows what it was asked."""

import signal
import time
from itertools import count

import pytest
from client import Lake, SqlError, literal, shell
from oracle import Pair

PASSWORD = r"s3cr3t 'q' \ é"
ORDERS = (
    "CREATE TABLE orders AS"
    " SELECT i AS id, 'k' || i % 3 AS kind, 1 AS amount, 'n' || i AS note FROM generate_series(1, 5000) i"
)
NEW_ORDER = "INSERT INTO orders VALUES (0, 'k0', 1, 'new')"
SUMS = "ALTER TABLE shop.orders CREATE AGGREGATE REFLECTION sums USING DIMENSIONS (kind) MEASURES (amount)"
STALE = "ALTER SOURCE shop SET MAX STALENESS '1 hour'"
TOTAL = "SELECT sum(amount) FROM shop.orders"
SAMPLES = r"""VALUES
    (1, 'a', 'a', 'a', 1.25, 1.5, '2024-01-31', '2024-01-31 10:00:00.000001', '2024-01-31 23:30:00+00', true),
    (2, 'B', 'A', 'ab', -0.01, 'NaN', 'infinity', 'infinity', 'infinity', false),
    (-3, 'b', 'é', 'B', 0, '-Infinity', '-infinity', '-infinity', '-infinity', NULL),
    (32767, 'it''s \', 'e', '', 9999999.99, 0.1, '9999-12-31', '0001-01-01', '2024-02-01 00:00:00+00', true),
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)"""
SAMPLE_COLUMNS = (
    "n smallint, word text {}, loose text {}, fixed {}, price numeric(9, 2), x float8, day date, moment timestamp,"
    " instant timestamptz, flag boolean"
)
SETUP = f"""
    CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
    CREATE TABLE samples ({SAMPLE_COLUMNS.format('COLLATE "en-x-icu"', "COLLATE loose", "char(3)")});
    INSERT INTO samples {SAMPLES};
    CREATE DOMAIN money_amount AS numeric(9, 2);
    CREATE DOMAIN fee AS money_amount;
    CREATE TYPE mood AS ENUM ('sad', 'glad');
    CREATE VIEW endless AS SELECT generate_series(1, 1000000000000) AS i;
    CREATE VIEW slow AS SELECT 1 AS i FROM pg_sleep(50);
"""
NUMBERS = count()


def source(postgres, **options):
    """Its password is in the variable SHOP_PASSWORD."""
    usual = {"host": literal(postgres.host), "port": postgres.port, "database": "'shop'", "user": "'bi'"}
    options = usual | {"password": "env('SHOP_PASSWORD')"} | options
    return f"CREATE SOURCE shop TYPE postgres ({', '.join(f'{name} = {value}' for name, value in options.items())})"


def total(lake):
    answer = lake.run(TOTAL)
    return int(answer.value), answer.reflections


def wait_until(condition, seconds=5):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def admin(postgres):
    """Runs statements in the database `shop`, which the user `bi` may read."""
    postgres.sql(f"CREATE ROLE bi LOGIN PASSWORD {literal(PASSWORD)} IN ROLE pg_read_all_data; CREATE DATABASE shop")
    postgres.sql(SETUP, "shop")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHOP_PASSWORD", PASSWORD)
        yield lambda script: postgres.sql(script, "shop")


@pytest.fixture(scope="module")
def shared(postgres, admin, tmp_path_factory):
    with Pair(tmp_path_factory.mktemp("postgres") / "lake") as pair:
        pair.oracle.run(
            f"CREATE SCHEMA shop; CREATE TABLE shop.samples ({SAMPLE_COLUMNS.format('', '', 'text')});"
            f"INSERT INTO shop.samples {SAMPLES}"
        )
        pair.lake.run(source(postgres))
        yield pair


@pytest.fixture
def orders(admin):
    admin(f"DROP TABLE IF EXISTS orders, summary; {ORDERS}")


@pytest.fixture
def shop(postgres, orders, tmp_path):
    with Lake(tmp_path / "lake") as lake:
        lake.run(source(postgres))
        yield lake


@pytest.fixture
def column(admin):
    """Makes a table of one column, with a NULL and those values, and gives a query on it."""

    def column(declared, values):
        table = f"t{next(NUMBERS)}"
        rows = "".join(f", ({literal(value)})" for value in values)
        admin(f"CREATE TABLE {table} (v {declared}); INSERT INTO {table} VALUES (NULL){rows}")
        return f"FROM shop.{table}"

    return column


def is_running(admin, text):
    return bool(admin(f"SELECT 1 FROM pg_stat_activity WHERE usename = 'bi' AND query LIKE '%{text}%'"))


@pytest.mark.parametrize(
    ("declared", "kind", "values"),
    [
        ("boolean", "BOOLEAN", ["true", "false"]),
        ("smallint", "SMALLINT", ["-32768", "32767"]),
        ("integer", "INTEGER", ["-2147483648", "2147483647"]),
        ("bigint", "BIGINT", ["-9223372036854775808", "9223372036854775807"]),
        ("real", "FLOAT", ["0.1", "nan", "inf", "-inf"]),
        ("double precision", "DOUBLE", ["5e-324", "1.7976931348623157e+308", "nan", "-inf"]),
        ("numeric(9, 2)", "DECIMAL(9,2)", ["-9999999.99", "0.01", "0.00", "10000.00"]),
        ("numeric(38, 10)", "DECIMAL(38,10)", ["9" * 28 + "." + "9" * 10, "-0.0000000001"]),
        ("numeric(5)", "DECIMAL(5,0)", ["10000", "0"]),
        ("numeric(50, 1)", "VARCHAR", ["9" * 49 + ".5"]),
        ("numeric", "DOUBLE", ["1.25", "nan", "inf"]),
        ("text", "VARCHAR", ["", "é 🙂", "a\nb\\", "x" * 100_000]),
        ("varchar(3)", "VARCHAR", ["a ", ""]),
        ("date", "DATE", ["0001-01-01", "1999-12-31", "294000-01-01", "infinity", "-infinity"]),
        ("time", "TIME", ["00:00:00", "23:59:59.999999", "24:00:00"]),
        ("timestamp(6)", "TIMESTAMP", ["0001-01-01 00:00:00", "2024-01-31 10:00:00.000001", "infinity", "-infinity"]),
        ("timestamptz", "TIMESTAMP WITH TIME ZONE", ["1969-12-31 23:59:59.5+00", "infinity", "-infinity"]),
        ("interval", "INTERVAL", ["1 year 2 months 3 days 04:05:06.000007", "-3 days"]),
        ("uuid", "UUID", ["ffffffff-0000-4000-8000-000000000001"]),
        ("json", "JSON", ['{"b": 1,  "a": [null]}']),
        ("jsonb", "JSON", ['{"a": "é"}', "null"]),
        ("money_amount", "DECIMAL(9,2)", ["1.25"]),
        ("fee", "VARCHAR", ["1.25"]),
        ("mood", "VARCHAR", ["glad"]),
        ("int4range", "VARCHAR", ["[1,5)"]),
        ("date[]", "VARCHAR", ["{2024-01-31}"]),
    ],
)
def test_value_arrives_as_it_was_written(shared, column, declared, kind, values):
    answer = shared.lake.run(column(declared, values))
    assert (answer.columns, answer.rows) == ([("v", kind)], [(value,) for value in (None, *values)])


@pytest.mark.parametrize(
    ("declared", "kind", "values"),
    [
        ("char(4)", "VARCHAR", {"ab": "ab", "": ""}),
        ("bytea", "BLOB", {r"\x00ff41": r"\x00\xFFA"}),
        ("date", "DATE", {"0044-03-15 BC": "0044-03-15 (BC)"}),
        ("timestamptz", "TIMESTAMP WITH TIME ZONE", {"2024-01-31 01:00+05:30": "2024-01-30 19:30:00+00"}),
        ("bigint[]", "BIGINT[]", {"{9223372036854775807,NULL}": "[9223372036854775807, NULL]", "{}": "[]"}),
        ("boolean[]", "BOOLEAN[]", {"{t,f}": "[true, false]"}),
        ("float8[]", "DOUBLE[]", {"{0.1,NaN,-Infinity}": "[0.1, nan, -inf]"}),
        ("text[]", "VARCHAR[]", {'{"a,b","NULL",NULL,é}': "['a,b', 'NULL', NULL, é]"}),
        ("char(3)[]", "VARCHAR[]", {"{abc}": "[abc]"}),
    ],
)
def test_value_arrives_in_duckdbs_spelling(shared, column, declared, kind, values):
    answer = shared.lake.run(column(declared, values))
    assert (answer.columns, answer.rows) == ([("v", kind)], [(value,) for value in (None, *values.values())])


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("numeric(9, 2)", "NaN"),
        ("integer[]", "{{1,2},{3,4}}"),
        ("timestamp", "294276-12-31"),
        ("interval", "infinity"),
        ("interval", "3000000:00:00"),
    ],
)
def test_value_that_its_type_cannot_hold_is_an_error(shared, column, declared, value):
    shared.lake.refuses(column(declared, [value]), "shop")


@pytest.mark.parametrize("scale", range(14))
def test_decimals_keep_each_digit_at_each_scale(shared, admin, scale):
    admin(
        f"CREATE TABLE digits{scale} AS SELECT v, v::text AS spelled FROM generate_series(-14, 18) power,"
        " unnest(ARRAY[0, 1, -1, 1.0001, 9.999999999, 1.23456789012345, 5.0000000000001]) digits,"
        f" CAST(digits * 10::numeric ^ power AS numeric(34, {scale})) v"
    )
    assert shared.lake.run(f"SELECT count(*) FROM shop.digits{scale} WHERE v::VARCHAR = spelled").value == "231"


@pytest.mark.parametrize("row", [1, 2, 300_000])
def test_error_among_the_rows_gives_no_partial_answer(shared, admin, row):
    admin(f"CREATE VIEW failing{row} AS SELECT 1 / (i - {row}) AS v FROM generate_series(1, 400000) i")
    shared.lake.refuses(f"SELECT count(v) FROM shop.failing{row}", "division by zero")


def test_odd_names_are_quoted(shared, admin):
    table = r""""My Schema"."It's ""odd"" \""""
    admin(f'CREATE SCHEMA "My Schema"; CREATE TABLE {table} AS SELECT 1 AS "select", 2 AS "a.b", 3 AS "X", 4 AS x')
    assert shared.lake.run('SHOW TABLES IN shop."my schema"').rows == [("My Schema", 'It\'s "odd" \\')]
    answer = shared.lake.run(f'FROM shop.{table.lower()} WHERE "select" = 1')
    assert answer.records == [{"select": "1", "a.b": "2", "X": "3", "x_1": "4"}]


def test_tables_that_differ_only_in_case_are_refused(shared, admin):
    admin('CREATE TABLE twin (a int); CREATE TABLE "Twin" (a int)')
    shared.lake.refuses("FROM shop.twin", "case")


def test_partitioned_table_is_one_table(shared, admin):
    admin(
        "CREATE TABLE parted (a int) PARTITION BY LIST (a);"
        "CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1);"
        "CREATE TABLE parted_2 PARTITION OF parted DEFAULT; INSERT INTO parted VALUES (1), (2)"
    )
    assert shared.lake.run("SHOW TABLES IN shop LIKE 'parted%'").rows == [("public", "parted")]
    assert shared.lake.run("SELECT sum(a) FROM shop.public.parted").value == "3"


@pytest.mark.parametrize(
    "condition",
    [
        "n >= 32767",
        "n < 100000",
        "n <> 1",
        "n IN (1, -3, 5) OR n IS NULL",
        "n BETWEEN 0.5 AND 2.5",
        "n IN (SELECT i::SMALLINT FROM range(2) r(i))",
        "word = 'b'",
        "word < 'a'",
        "word BETWEEN 'B' AND 'a'",
        r"word IN ('it''s \', 'B')",
        "word = 'a' || chr(0)",
        "word LIKE 'b%'",
        "word COLLATE NOCASE = 'b'",
        "loose = 'a'",
        "loose <> 'e'",
        "loose NOT IN ('a', 'é')",
        "fixed = 'a'",
        "fixed = 'a  '",
        "price > -0.01",
        "price <= 9999999.99",
        "price = 1.251",
        "x > 1",
        "x = 0.1",
        "day > '2024-01-31'",
        "day <= '9999-12-31'",
        "day = 'infinity'",
        "day > '-infinity'",
        "day >= DATE '0044-03-15 (BC)'",
        "moment > '2024-01-31 10:00:00'",
        "moment < 'infinity'",
        "instant < '2024-02-01 05:30:00+05:30'",
        "flag",
        "flag = false",
        "flag <> true",
        "flag >= false",
        "flag <= true",
        "flag BETWEEN false AND true",
        "flag IN (true, false)",
    ],
)
def test_filter_means_what_it_does_in_duckdb(shared, condition):
    shared.check(f"FROM shop.samples WHERE {condition}")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT loose, count(*) FROM shop.samples GROUP BY ALL ORDER BY ALL",
        "SELECT word FROM shop.samples ORDER BY word LIMIT 2",
        "SELECT a.n, b.n AS m FROM shop.samples a JOIN shop.samples b ON a.word = b.loose ORDER BY ALL",
    ],
)
def test_query_ignores_the_databases_collation(shared, query):
    shared.check(query, ordered=True)


@pytest.mark.parametrize(
    ("condition", "sent"),
    [
        ("n >= 2 AND n < 7", '"n" >= 2 AND "n" < 7'),
        ("word IN ('a', 'b')", "\"word\" IN (E'a', E'b')"),
        ("price >= 1.25", '"price" >= 1.25'),
        ("day = '2024-01-31'", "\"day\" IN (E'2024-01-31')"),
        ("moment >= '2024-01-31 10:00'", "\"moment\" >= E'2024-01-31 10:00:00'"),
    ],
)
def test_server_gets_the_filter_and_only_the_columns_needed(postgres, shared, condition, sent):
    with postgres.logged() as lines:
        shared.check(f"SELECT x FROM shop.samples WHERE {condition}")
    (query,) = {line.partition("SELECT ")[2] for line in lines if "COPY" in line and '"samples"' in line}
    assert sent in query and '"x"' in query
    assert '"loose"' not in query and "*" not in query


def test_reflection_needs_a_staleness_and_the_error_tells_how_to_set_it(shop):
    shop.refuses(SUMS, "SET MAX STALENESS")
    assert shop.run("FROM sys.reflections").rows == []


def test_accelerated_query_sends_nothing(postgres, admin, shop):
    shop.run(STALE, SUMS)
    admin(NEW_ORDER)
    with postgres.logged() as lines:
        answers = [total(shop)]
        shop.restart()
        answers.append(total(shop))
    assert (lines, answers) == ([], [(5000, ["sums"])] * 2)
    with postgres.logged() as lines:
        shop.run("ALTER SOURCE shop REFRESH REFLECTIONS")
    assert any('"orders"' in line for line in lines)
    assert total(shop) == (5001, ["sums"])


def test_reflection_outlives_the_server(postgres, shop):
    shop.run(STALE, SUMS, "CREATE TABLE t AS SELECT 7 AS a")
    with postgres.stopped():
        shop.restart()
        shop.refuses("SELECT max(id) FROM shop.orders", "source shop")
        shop.refuses("ALTER TABLE shop.orders REFRESH REFLECTIONS", "source shop")
        assert total(shop) == (5000, ["sums"])
        assert shop.run("FROM t").value == "7"
        assert shop.run("SELECT count(*) FROM information_schema.tables WHERE table_name = 't'").value == "1"
    assert shop.run("SELECT max(id) FROM shop.orders").value == "5000"


def test_scheduler_renews_a_reflection_that_is_too_old_to_use(admin, shop):
    shop.run(STALE, SUMS, "ALTER SOURCE shop SET MAX STALENESS '1 millisecond'")
    admin(NEW_ORDER)
    assert total(shop) == (5001, [])
    assert "full" in shell("maintain", shop.folder).stdout
    shop.run(STALE)
    assert total(shop) == (5001, ["sums"])


def test_external_reflection_reads_the_derived_table_alone(postgres, admin, shop):
    admin("CREATE TABLE summary AS SELECT kind, count(*) AS n FROM orders GROUP BY kind")
    create = "ALTER VIEW totals CREATE EXTERNAL REFLECTION kept USING shop.public.summary"
    shop.run(STALE, "CREATE VIEW totals AS SELECT kind, count(*) AS n FROM shop.orders GROUP BY ALL")
    shop.refuses(create, "TRUSTED")
    shop.run(f"{create} TRUSTED")
    with postgres.logged() as lines:
        answer = shop.run("SELECT count(*) FROM shop.orders WHERE kind = 'k0'")
    assert (answer.value, answer.reflections) == ("1666", ["kept"])
    assert any('"summary"' in line for line in lines) and not any("orders" in line for line in lines)


def test_transaction_sees_one_snapshot_of_all_tables(admin, shop):
    admin("CREATE TABLE summary AS SELECT count(*) AS n FROM orders")
    both = f"SELECT ({TOTAL}), n FROM shop.summary"
    shop.run("BEGIN", TOTAL)
    admin(f"{NEW_ORDER}; UPDATE summary SET n = n + 1")
    assert shop.run(both).rows == [("5000", "5000")]
    assert shop.run("COMMIT", both).rows == [("5001", "5001")]


def test_next_query_sees_a_change_of_schema(admin, shop):
    shop.run(TOTAL)
    admin("ALTER TABLE orders DROP note, ALTER amount TYPE numeric(5, 1) USING 0.5, ADD paid boolean DEFAULT true")
    assert shop.run("FROM shop.orders WHERE id = 1").rows == [("1", "k1", "0.5", "true")]


def test_idle_shell_keeps_no_transaction_open(admin, shop):
    shop.run(TOTAL)
    wait_until(lambda: admin("SELECT 1 FROM pg_stat_activity WHERE usename = 'bi' AND state <> 'idle'") == [])


def test_write_is_refused(admin, shop):
    shop.refuses("DELETE FROM shop.orders", "write")
    assert admin("SELECT count(*) FROM orders") == [("5000",)]


def test_limit_ends_an_endless_scan(admin, shop):
    start = time.monotonic()
    assert shop.run("FROM shop.endless LIMIT 2").rows == [("1",), ("2",)]
    assert time.monotonic() - start < 5
    wait_until(lambda: not is_running(admin, "endless"))


@pytest.mark.parametrize("view", ["endless", "slow"])
def test_ctrl_c_ends_the_query_on_the_server_too(admin, shop, view):
    shop.send(f"SELECT sum(i) FROM shop.{view};\n")
    wait_until(lambda: is_running(admin, f'COPY%"{view}"'))
    shop.process.send_signal(signal.SIGINT)
    try:
        shop.process.communicate(timeout=5)
    finally:
        shop.process.kill()
    assert shop.process.returncode == 130
    wait_until(lambda: not is_running(admin, view))


def test_server_that_does_not_answer_fails_within_the_timeout(postgres, shop):
    shop.run("DROP SOURCE shop", source(postgres, timeout=2))
    with postgres.hanging():
        start = time.monotonic()
        shop.refuses(TOTAL, "source shop")
        assert time.monotonic() - start < 3.5
    assert total(shop) == (5000, [])


def test_lost_connection_gives_no_partial_answer(admin, shop):
    shop.send("SELECT sum(i) FROM shop.endless;\n")
    wait_until(lambda: is_running(admin, 'COPY%"endless"'))
    admin("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'bi'")
    with pytest.raises(SqlError, match="Source shop"):
        shop.receive()
    assert total(shop) == (5000, [])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"database": "'absent'"}, "absent"),
        ({"user": "'stranger'"}, "authentication"),
        ({"password": "env('NO_SUCH_VARIABLE')"}, "NO_SUCH_VARIABLE"),
        ({"sslmode": "'require'"}, "SSL"),
        ({"port": "'many'"}, "port"),
        ({"colour": "'red'"}, "colour"),
    ],
)
def test_source_that_cannot_be_read_is_not_created(postgres, admin, lake, options, cause):
    lake.refuses(source(postgres, **options), cause)
    assert lake.run("FROM sys.sources").rows == []


def test_password_file_is_private_and_read_each_time(postgres, orders, lake, tmp_path):
    file = tmp_path / "password"
    file.write_text(PASSWORD + "\n")
    file.chmod(0o640)
    create = source(postgres, password=f"file({literal(file)})")
    lake.refuses(create, "chmod 600")
    file.chmod(0o600)
    assert lake.run(create, TOTAL).value == "5000"
    file.write_text("another")
    lake.refuses(TOTAL, "authentication")


@pytest.mark.parametrize("kept_in", ["env", "file"])
def test_password_shows_nowhere(postgres, orders, tmp_path, kept_in):
    (tmp_path / "password").touch(0o600)
    (tmp_path / "password").write_text(PASSWORD)
    password = "env('SHOP_PASSWORD')" if kept_in == "env" else f"file({literal(tmp_path / 'password')})"
    script = [
        source(postgres, password=literal(PASSWORD)),
        source(postgres, password=password, user="'stranger'"),
        source(postgres, password=password, sslmode="'sideways'"),
        source(postgres, password=password),
        *(STALE, SUMS, TOTAL, "EXPLAIN ANALYZE FROM shop.orders"),
        *(f"FROM sys.{table}" for table in ("sources", "reflections", "materializations", "jobs_recent")),
    ]
    run = shell(tmp_path / "lake", "--format", "report", "--keep-going", stdin=";\n".join(script))
    assert ['"error":' in line for line in run.stdout.splitlines()] == [True] * 3 + [False] * 9
    assert "s3cr3t" not in run.stdout + run.stderr
    assert [file for file in (tmp_path / "lake").rglob("*") if file.is_file() and b"s3cr3t" in file.read_bytes()] == []
