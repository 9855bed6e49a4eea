"""Dremio's COPY INTO loads a source's files into a table: all rows or none."""

import duckdb
import pytest
from client import Lake, literal

FILES = {
    "days/1.csv": "id,name\n1,ann\n",
    "days/2.csv": "NAME;Id;unknown\nbob;2;x\n",
    "days/old/3.csv": "id,name\n3,cy\n",
    "broken/1.csv": "id,name\n1,ann\n",
    "broken/2.csv": "id,name\ntwo,bob\n",
    "mixed/a.csv": "id\n1\n",
    "mixed/b.json": '{"id": 2, "name": "bob", "day": "31.01.2024", "more": [1]}\n',
    "bare.csv": "1,ann\n2,bob\n",
    "strangers.csv": "x,y\n1,2\n",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    duckdb.execute(f"COPY (SELECT 'cy' AS name, 3 AS id, 0 AS more) TO {literal(folder / 'mixed/c.parquet')}")
    return folder


@pytest.fixture(scope="module")
def shared(tmp_path_factory, folder):
    with Lake(tmp_path_factory.mktemp("copy") / "lake") as lake:
        lake.run(f"CREATE SOURCE inbox TYPE files (path = {literal(folder)})")
        yield lake


@pytest.fixture
def lake(shared):
    shared.run("CREATE OR REPLACE TABLE t (id INTEGER, name VARCHAR DEFAULT 'nobody', price DECIMAL(20, 2), day DATE)")
    return shared


@pytest.fixture
def load(lake, folder, tmp_path):
    """The statement that loads a text."""

    def load(text, options=""):
        (folder / f"{tmp_path.name}.csv").write_bytes(text.encode())
        return f"COPY INTO t FROM '@inbox/{tmp_path.name}.csv' {options and f'({options})'}"

    return load


def rows(lake, table="t"):
    """Each without its NULLs."""
    return [row for (row,) in lake.run(f"SELECT concat_ws('|', id, name, price, day) FROM {table} ORDER BY id").rows]


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ("FROM '@inbox/days'", ["1|ann", "2|bob", "3|cy"]),
        ("FROM '@inbox/days/2.csv'", ["2|bob"]),
        ("FROM '@inbox/days/' FILES ('1.csv', 'old/3.csv')", ["1|ann", "3|cy"]),
        (r"FROM '@inbox' REGEX 'days/\d\.csv'", ["1|ann", "2|bob"]),
        ("FROM '@inbox/mixed' FILE_FORMAT 'csv'", ["1|nobody"]),
        ("FROM '@inbox/mixed' FILE_FORMAT 'json'", ["2|bob|2024-01-31"]),
        ("FROM '@inbox/mixed' FILE_FORMAT 'parquet'", ["3|cy"]),
        ("FROM '@inbox/bare.csv'", ["1|ann", "2|bob"]),
        ("(price, name) FROM '@inbox/bare.csv'", ["ann|1.00", "bob|2.00"]),
        ("(id) FROM '@inbox/days/1.csv'", ["1|nobody"]),
        ("(name, id) FROM (SELECT upper(name), id * 10 FROM '@inbox/days') FILES ('2.csv')", ["20|BOB"]),
    ],
)
def test_loads_the_chosen_files(lake, clauses, expected):
    assert lake.run(f"COPY INTO t {clauses}").value == str(len(expected))
    assert rows(lake) == expected


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("id:name\n1:a,b\n", "FIELD_DELIMITER ':'", ["1|a,b"]),
        ("id,name\r\n1,a\r\n", r"RECORD_DELIMITER '\r\n'", ["1|a"]),
        ("id,name\n1,~a,!~b~\n", "QUOTE_CHAR '~', ESCAPE_CHAR '!'", ["1|a,~b"]),
        ("1,a\n2,b\n", "EXTRACT_HEADER 'false'", ["1|a", "2|b"]),
        ("id,name\n9,z\nid,name\n1,a\n", "SKIP_LINES 2, EXTRACT_HEADER 'true'", ["1|a"]),
        ("id,name\n1, a \n", "TRIM_SPACE 'true'", ["1|a"]),
        ("id,name\n1, a \n", "TRIM_SPACE 'false'", ["1| a "]),
        ("id,name\n1,\n", "EMPTY_AS_NULL 'true'", ["1"]),
        ("id,name,price\n1,,\n", "EMPTY_AS_NULL 'false'", ["1|"]),
        ("id,name,price\n1,-,n/a\n2,,3\n", "NULL_IF ('n/a', '-')", ["1", "2|3.00"]),
        ("id,day\n1,01/02/2024\n", "DATE_FORMAT 'DD/MM/YYYY'", ["1|nobody|2024-02-01"]),
        ("id,day\n1,01022024\n", "DATE_FORMAT 'MMDDYYYY'", ["1|nobody|2024-01-02"]),
        ("id;price\n1;1,250\n", "DECIMAL_SEPARATOR ',', ON_ERROR 'abort'", ["1|nobody|1.25"]),
        ("\ufeffPrices;;\r\nID;Price;Day\r\n1;1.234,50;31.01.2024\r\n;;\r\n", "", ["1|nobody|1234.50|2024-01-31"]),
        ("id,name\n1,1.50\n2,01/02/2024\n", "", ["1|1.50", "2|01/02/2024"]),
        ("id,name,price\n007,007,123456789012345678.91\n", "", ["7|007|123456789012345678.91"]),
    ],
)
def test_text_becomes_the_tables_types(lake, load, text, options, expected):
    lake.run(load(text, options))
    assert rows(lake) == expected


def test_timestamp_format_takes_dremios_letters(lake, load):
    lake.run("CREATE OR REPLACE TABLE t (moment TIMESTAMP)")
    lake.run(load("moment\n01/02/2024 17.05.09.250\n", "TIMESTAMP_FORMAT 'DD/MM/YYYY HH24.MI.SS.FFF'"))
    assert lake.run("FROM t").value == "2024-02-01 17:05:09.25"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,day\n1,01/02/2024\n", "ambiguous"),
        ("id,name\n1,a\n2,b,c\n", "fields"),
        ("id,name\n1,a\n99999999999,b\n", "99999999999"),
    ],
)
def test_doubtful_file_loads_nothing(lake, load, text, cause):
    lake.refuses(load(text), cause)
    assert rows(lake) == []


@pytest.mark.parametrize(
    ("clauses", "cause"),
    [
        ("t FROM '@inbox/broken'", "two"),
        ("t FROM '@inbox/strangers.csv'", "none of the table's columns"),
        ("t FROM '@inbox/mixed'", "different formats"),
        ("t FROM '@inbox/absent'", "absent"),
        ("t FROM '@inbox/days' FILES ('3.csv')", "no file 3.csv"),
        ("t FROM '@inbox/../other'", "out of its source"),
        ("t FROM '@outbox'", "outbox"),
        ("t FROM 'days/1.csv'", "@source"),
        ("t FROM '@inbox/days' FILES ('1.csv', '9.csv')", "9.csv"),
        ("t FROM '@inbox/days' REGEX 'nothing'", "no files"),
        ("t FROM '@inbox/days' REGEX '['", "missing ]"),
        ("t FROM '@inbox/days' FILE_FORMAT 'xml'", "xml"),
        ("t FROM '@inbox/days' (ON_ERROR 'continue')", "ON_ERROR"),
        ("t FROM '@inbox/days' (COLOUR 'red')", "colour"),
        ("t FROM '@inbox/days' (TRIM_SPACE 'maybe')", "'true' or 'false'"),
        ("t (height) FROM '@inbox/days'", "height"),
        ("absent FROM '@inbox/days'", "absent"),
        ("inbox.bare FROM '@inbox/bare.csv'", "write"),
    ],
)
def test_bad_statement_loads_nothing(lake, clauses, cause):
    lake.refuses(f"COPY INTO {clauses}", cause)
    assert rows(lake) == []


def test_loads_into_one_branch(lake):
    lake.run("CREATE BRANCH etl", "COPY INTO t AT BRANCH etl FROM '@inbox/days/1.csv'")
    assert (rows(lake), rows(lake, "t AT BRANCH etl")) == ([], ["1|ann"])


def test_is_part_of_its_transaction(lake):
    lake.run("BEGIN", "COPY INTO t FROM '@inbox/days/1.csv'", "COPY INTO t FROM '@inbox/days/2.csv'")
    loaded = rows(lake)
    lake.run("ROLLBACK")
    assert (loaded, rows(lake)) == (["1|ann", "2|bob"], [])


@pytest.mark.parametrize("options", ["EMPTY_AS_NULL false, NULL_IF ('NA')", "NULL_IF ('NA'), EMPTY_AS_NULL false"])
def test_empty_text_stays_beside_null_marks(lake, load, options):
    assert lake.run(load("id,name\n1,\n2,NA\n", options), "SELECT name FROM t ORDER BY id").rows == [("",), (None,)]


@pytest.mark.parametrize("options", ["[1]", "5", "MAP {1: 2}", "NULL::STRUCT(a INTEGER)"])
def test_options_that_are_no_struct_are_refused(lake, options):
    lake.refuses(f"FROM source_files('inbox/bare.csv', options := {options})", "takes a struct")
