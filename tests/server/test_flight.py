"""Flight SQL through ADBC, and plain Flight through pyarrow."""

import base64
import threading
from datetime import date
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from adbc_driver_flightsql import dbapi
from calling import ENDLESS, UNBOUNDED, Plain, adbc, authorized, ended, fetch, running
from oracle import Oracle
from pyarrow import flight
from sales import BY_REGION, SALES
from serving import until


@pytest.fixture
def connection(server):
    with adbc(server) as connection:
        yield connection


@pytest.fixture
def plain(server):
    with Plain(server) as plain:
        yield plain


@pytest.fixture(scope="module")
def duck():
    oracle = Oracle()
    oracle.run(f"CREATE TABLE sales AS {SALES}")
    return oracle.connection


def latest_job(server):
    return server.admin.get("/api/v1/jobs?type=FLIGHT&limit=1")["data"][0]


def test_into_pandas(server, connection, duck):
    sql = BY_REGION + " ORDER BY 1"
    with connection.cursor() as cursor:
        cursor.execute(sql)
        pd.testing.assert_frame_equal(cursor.fetch_df(), duck.sql(sql).to_arrow_table().to_pandas())
    assert latest_job(server)["reflections"] == ["daily"]


@pytest.mark.parametrize(
    "sql",
    [
        "FROM sales",
        "SELECT (price - 50)::DECIMAL(15, 2), -1::DECIMAL(18, 0) FROM sales",
        "FROM sales LIMIT 0",
        "PIVOT sales ON product USING count(*) GROUP BY region ORDER BY 1",
    ],
)
def test_rows_are_duckdbs(connection, plain, duck, sql):
    expected = duck.sql(sql).to_arrow_table()
    with connection.cursor() as cursor:
        cursor.execute(sql)
        assert cursor.fetch_arrow_table().equals(expected)
    assert plain.table(sql).equals(expected)


def test_every_type_is_duckdbs(plain, duck):
    # NaN does not equal itself.
    sql = "SELECT * EXCLUDE (double_array) FROM test_all_types()"
    assert plain.table(sql).equals(duck.sql(sql).to_arrow_table())


def test_parameters(server, connection, duck):
    sql = "SELECT count(*), sum(price) FROM sales WHERE region = ? AND sold::DATE >= ?"
    with connection.cursor() as cursor:
        assert cursor.adbc_prepare(sql).types == [pa.string(), pa.date32()]
        for values in (("'; --", date(2024, 1, 1)), (None, None), ("", date(2000, 1, 1)), ("north", date(2024, 1, 1))):
            cursor.execute(sql, values)
            assert cursor.fetchall() == duck.execute(sql, values).fetchall()
        assert latest_job(server)["reflections"] == ["daily"]
        assert cursor.adbc_execute_schema(BY_REGION).names == ["region", "sum(quantity)", "count_star()"]
    assert fetch(connection, "SELECT $2, $1", (Decimal("1.50"), [1, 2])) == [([1, 2], Decimal("1.50"))]
    with pytest.raises(dbapi.Error, match="parameter"):
        fetch(connection, sql, ("north",))


def test_updates(server, connection):
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE stock (id INTEGER, name VARCHAR, n INTEGER DEFAULT 0)")
        cursor.executemany("INSERT INTO stock (name, id) VALUES (?, ?)", [(f"n{i}", i) for i in range(5000)])
        assert cursor.rowcount == 5000
        assert server.admin.value("SELECT count(*) FROM table_files('stock')") == "1"
        cursor.executemany("UPDATE stock SET n = ? WHERE id < ?", [(1, 10), (2, 5)])
        assert cursor.rowcount == 15
        with pytest.raises(dbapi.Error, match="Conversion"):
            cursor.executemany("UPDATE stock SET n = ?::INTEGER", [("9",), ("nine",)])
    assert fetch(connection, "SELECT sum(n), max(name) FROM stock") == [(15, "n999")]


def test_ingest(connection):
    table = pa.table(
        {"id": range(100000), "odd name": pa.array(["a", None] * 50000).dictionary_encode(), "l": [[1]] * 100000}
    )
    with connection.cursor() as cursor:
        assert cursor.adbc_ingest('in "gest"', table) == 100000
        with pytest.raises(dbapi.Error, match="already exists"):
            cursor.adbc_ingest('in "gest"', table)
        cursor.adbc_ingest('in "gest"', table.slice(1, 3).select(["odd name", "id"]), mode="append")
        counts = 'SELECT count(*), count("odd name"), sum(id), count(l) FROM "in ""gest"""'
        assert fetch(connection, counts) == [(100003, 50001, 4999950006, 100000)]
        cursor.adbc_ingest('in "gest"', table.slice(0, 1), mode="replace")
        assert fetch(connection, counts) == [(1, 1, 0, 1)]
        for _ in range(2):
            cursor.adbc_ingest("twice", table.slice(0, 2), mode="create_append", db_schema_name="main")
        cursor.adbc_ingest("scratch", table.slice(0, 5), temporary=True)
        assert fetch(connection, "SELECT count(*) FROM twice, temp.scratch") == [(20,)]
        with pytest.raises(dbapi.Error, match="does not exist"):
            cursor.adbc_ingest("absent", table, mode="append")


CODED = pa.dictionary(pa.int8(), pa.string())
LAYOUTS = {
    "dictionary in a list": pa.array([["a", None, "c"]] * 20000, pa.list_(CODED)),
    "dictionary in a struct": pa.array([{"s": ["a", None]}, None] * 5000, pa.struct({"s": pa.large_list(CODED)})),
    "dictionary in a map": pa.array([[("k", None), ("l", "v")]] * 5000, pa.map_(pa.string(), CODED)),
    "list view with gaps": pa.array([["a"], ["b"], None, ["c"]], pa.list_view(pa.string())).take([3, 0, 2]),
    "overlapping list views": pa.ListViewArray.from_arrays([0] * 3000, [3] * 3000, pa.array(["a", "b", "c"])),
    "string view": pa.array(["longer than twelve bytes", None], pa.string_view()),
    "half float": pa.array([1.5, None]).cast(pa.float16()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_ingest_of_any_layout(connection, layout):
    with connection.cursor() as cursor:
        cursor.adbc_ingest("laid_out", pa.table({"v": LAYOUTS[layout]}), mode="replace")
        cursor.execute("FROM laid_out")
        assert cursor.fetch_arrow_table()["v"].to_pylist() == LAYOUTS[layout].to_pylist()


def test_ingest_names_the_column_that_it_cannot_take(connection):
    with connection.cursor() as cursor, pytest.raises(dbapi.Error, match="Column hundreds"):
        cursor.adbc_ingest("never", pa.table({"hundreds": pa.array([None], pa.decimal128(5, -2))}))


def test_nothing_escapes_a_transaction(server):
    server.sql("CREATE TABLE tight (n INTEGER)")
    with adbc(server, autocommit=False) as connection, connection.cursor() as cursor:
        fetch(connection, "EXPLAIN (ANALYZE) INSERT INTO tight VALUES (9)")
        connection.rollback()
        with pytest.raises(dbapi.Error, match="negative"):
            cursor.executemany("INSERT INTO tight SELECT 5 FROM range(1) LIMIT ?", [(1,), (-1,)])
        with pytest.raises(dbapi.Error, match="rolled back"):
            connection.commit()
    assert server.admin.rows("FROM tight") == []


def test_ingest_that_is_broken_off_changes_nothing(server, connection):
    batch = pa.record_batch({"n": range(1000)})

    def batches():
        yield from [batch] * 50
        raise ValueError("the file ends here")

    with connection.cursor() as cursor, pytest.raises(dbapi.Error):
        cursor.adbc_ingest("half", pa.RecordBatchReader.from_batches(batch.schema, batches()))
    assert fetch(connection, "SELECT count(*) FROM information_schema.tables WHERE table_name = 'half'") == [(0,)]


def test_transactions(server):
    server.sql("CREATE TABLE ledger (n INTEGER)")
    with adbc(server, autocommit=False) as connection, connection.cursor() as cursor:
        assert fetch(connection, "FROM ledger") == []
        server.sql("INSERT INTO ledger VALUES (1)")
        assert fetch(connection, "FROM ledger") == [(1,)], "a transaction that has only read sees new rows"
        fetch(connection, "CREATE TAG before_writing")
        for end, total in ((connection.rollback, "1"), (connection.commit, "111")):
            cursor.execute("INSERT INTO ledger VALUES (?)", (10,))
            cursor.adbc_ingest("ledger", pa.table({"n": [100]}), mode="append")
            assert fetch(connection, "SELECT sum(n) FROM ledger") == [(111,)]
            assert server.admin.value("SELECT sum(n) FROM ledger") == "1"
            end()
            assert server.admin.value("SELECT sum(n) FROM ledger") == total
        cursor.execute("DELETE FROM ledger")
        with pytest.raises(dbapi.Error, match="boom"):
            fetch(connection, "SELECT error('boom')")
        with pytest.raises(dbapi.Error, match="rolled back"):
            connection.commit()
    assert server.admin.value("SELECT count(*) FROM ledger") == "3"


def test_closing_a_cursor_early_keeps_the_transaction(server):
    with adbc(server, autocommit=False) as connection:
        fetch(connection, "CREATE TABLE kept AS SELECT 1")
        with connection.cursor() as cursor:
            cursor.execute(UNBOUNDED)
            assert cursor.fetchone() == (0,)
        connection.commit()
    assert server.admin.value("FROM kept") == "1"


def test_each_client_has_its_own_state(server, connection):
    for sql in ("CREATE BRANCH mine", "USE BRANCH mine", "CREATE SCHEMA s", "CREATE TABLE s.t AS SELECT 1 AS n"):
        fetch(connection, sql)
    fetch(connection, "SET default_order = 'DESC'")
    connection.adbc_current_db_schema = "s"
    assert (connection.adbc_current_catalog, connection.adbc_current_db_schema) == ("lake", "s")
    assert fetch(connection, "FROM t") == [(1,)]
    assert fetch(connection, "FROM range(2) ORDER BY 1") == [(1,), (0,)]
    with adbc(server) as other:
        assert fetch(other, "FROM range(2) ORDER BY 1") == [(0,), (1,)]
        with pytest.raises(dbapi.Error, match="does not exist"):
            fetch(other, "FROM s.t")


def test_metadata(server, connection):
    server.sql(
        "CREATE SCHEMA meta", "CREATE TABLE meta.a_b (x INTEGER, y VARCHAR)", "CREATE VIEW meta.aXb AS SELECT 1 AS one"
    )

    def tables(**filters):
        (catalog,) = (
            connection.adbc_get_objects(catalog_filter="lake", db_schema_filter="me%", **filters).read_all().to_pylist()
        )
        (schema,) = catalog["catalog_db_schemas"]
        return {
            table["table_name"]: [column["column_name"] for column in table["table_columns"]]
            for table in schema["db_schema_tables"]
        }

    assert tables() == tables(table_name_filter="a_b") == {"a_b": ["x", "y"], "aXb": ["one"]}
    assert list(tables(table_types_filter=["VIEW"])) == ["aXb"]
    assert connection.adbc_get_table_schema("a_b", db_schema_filter="meta").types == [pa.int32(), pa.string()]
    assert connection.adbc_get_table_types() == ["TABLE", "VIEW"]
    assert connection.adbc_get_info()["vendor_name"] == "Mirrorlake"


def test_adbc_cancel(server, connection):
    with connection.cursor() as cursor:
        canceller = threading.Thread(target=lambda: until(lambda: running(server.admin)) and cursor.adbc_cancel())
        canceller.start()
        with pytest.raises(Exception, match=r"(?i)cancel"):
            cursor.execute(ENDLESS)
            cursor.fetchall()
        canceller.join()
    assert fetch(connection, "SELECT 1") == [(1,)]
    assert server.admin.get("/api/v1/jobs?search=hash(i)&limit=1")["data"][0]["status"] == "CANCELED"


def test_cancel_flight_info(plain):
    info = plain.start(ENDLESS)
    message = info.serialize()
    # A CancelFlightInfoRequest: field 1, with a length of two bytes.
    request = bytes([0x0A, len(message) & 0x7F | 0x80, len(message) >> 7]) + message
    list(plain.client.do_action(flight.Action("CancelFlightInfo", request), plain.options))
    with pytest.raises(flight.FlightServerError, match="Cancelled by admin"):
        plain.open(info).read_all()


def test_result_is_streamed(server, plain):
    info = plain.start(UNBOUNDED)
    reader = plain.open(info)
    assert reader.read_chunk().data[0][0].as_py() == 0
    reader.cancel()
    assert ended(server.admin, info.app_metadata.decode())["jobState"] == "CANCELED"


def test_results_can_be_read_in_any_order(plain):
    counts = (5_000_000, 3, 4_000_000)
    infos = [plain.start(f"FROM range({count})") for count in counts]
    assert [plain.open(info).read_all().num_rows for info in reversed(infos)] == list(reversed(counts))
    with pytest.raises(KeyError, match="has been used"):
        plain.open(infos[0]).read_all()


def test_long_values_fit_the_default_message_size(connection):
    with connection.cursor() as cursor:
        cursor.execute("SELECT repeat('x', 20000) || i FROM range(3000) t(i)")
        sizes = [(batch.num_rows, batch.nbytes) for batch in cursor.fetch_record_batch()]
    assert sum(rows for rows, _ in sizes) == 3000
    assert max(size for _, size in sizes) < 4 << 20


def test_failure_in_mid_stream_is_an_error(plain):
    with pytest.raises(pa.ArrowInvalid, match="too far"):
        plain.table("SELECT if(i < 9000000, i, error('too far')) FROM range(10000000) t(i)")
    with pytest.raises(pa.ArrowInvalid, match="é" * 100):
        plain.table("SELECT error(repeat('é', 100000))")
    assert plain.value("SELECT 1") == 1


def test_our_own_statements_have_typed_columns(plain):
    assert plain.table("CREATE BRANCH typed").schema.types == [pa.bool_(), pa.string()]
    assert "typed" in plain.table("SHOW BRANCHES")["refName"].to_pylist()
    described = plain.client.get_schema(flight.FlightDescriptor.for_command("SHOW BRANCHES"), plain.options)
    assert described.schema.names == ["type", "refName", "commitHash"]


@pytest.mark.parametrize("sql", ["OPTIMIZE TABLE sales", "VACUUM CATALOG DRY RUN", "MERGE BRANCH main INTO main"])
def test_own_statement_is_described_as_it_answers(server, sql):
    with Plain(server) as plain:
        described = plain.client.get_schema(flight.FlightDescriptor.for_command(sql), plain.options)
        assert described.schema == plain.start(sql).schema


def test_dremios_headers(server):
    server.sql('CREATE SCHEMA "by header"', 'CREATE TABLE "by header".t AS SELECT 5')
    with Plain(server, headers=[(b"schema", b'lake."by header"'), (b"routing_tag", b"any")]) as plain:
        assert plain.value("\nFROM t") == 5
        basic = "Basic " + base64.b64encode(f"admin:{server.password}".encode()).decode()
        for authorization in (basic, f"Bearer {server.admin.token}"):
            assert plain.start("SELECT 1 AS n", authorized(authorization)).schema.names == ["n"]
