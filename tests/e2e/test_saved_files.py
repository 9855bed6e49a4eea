"""Files as people save them give the right values, or a message that names the cause."""

import gzip
import json

import pytest
from client import SqlError

CLEAN = "day,item,units,price\n2024-01-31,pen,3,1234.5\n2024-02-01,café,12,-1.5\n"
COLUMNS = [("day", "DATE"), ("item", "VARCHAR"), ("units", "BIGINT"), ("price", "DOUBLE")]
ROWS = [("2024-01-31", "pen", "3", "1234.5"), ("2024-02-01", "café", "12", "-1.5")]
SEMICOLONS = CLEAN.replace(",", ";")
HEADER, FIRST, SECOND = CLEAN.splitlines(keepends=True)


@pytest.fixture
def lake(shared_pair):
    return shared_pair.lake


@pytest.fixture
def saved(tmp_path):
    """Saves texts as files, and gives a query on them."""

    def saved(*texts, options="", extension="csv"):
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.{extension}").write_bytes(text.encode() if isinstance(text, str) else text)
        return f"FROM read_{extension}('{tmp_path}/*.{extension}'{options and ', '}{options})"

    return saved


def column_of(values):
    return "id;value\n" + "".join(f"{number};{value}\n" for number, value in enumerate(values))


def values_in(lake, query):
    answer = lake.run(f"SELECT value {query}")
    return answer.columns[0][1], [value for (value,) in answer.rows]


SPELLINGS = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": "Sales report\n\n" + CLEAN,
    "title with a comma": "Sales, by day\n" + CLEAN,
    "title from a sheet": "Sales report,,,\nJanuary,,,\n,,,\n" + CLEAN,
    "title of two cells": "Report:,Sales,,\n,,,\n" + CLEAN,
    "blank lines": f"\n{HEADER}\n{FIRST}\n\n{SECOND}\n",
    "rows of empty fields": f"{HEADER}{FIRST},,,\n{SECOND},,,\n",
    "delimiter at each end": CLEAN.replace("\n", ",\n"),
    "delimiter at the end of data rows": HEADER + (FIRST + SECOND).replace("\n", ",\n"),
    "spaces after delimiters": CLEAN.replace(",", ", "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "German sheet": "\ufeffUmsatz;;;\r\n;;;\r\nday;item;units;price\r\n"
    "31.01.2024;pen;3;1.234,50\r\n01.02.2024;café;12;-1,50\r\n;;;\r\n",
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_gives_the_clean_table(lake, saved, text):
    answer = lake.run(saved(text))
    assert (answer.columns, answer.rows) == (COLUMNS, ROWS)


@pytest.mark.parametrize(
    ("text", "options", "names", "rows"),
    [
        ("column1,column2\nann,x\nbob,y\n", "", "column1 column2", [("ann", "x"), ("bob", "y")]),
        ("column0,column1,column2\na,b,c\nd,e,f\n", "header = true", "column0 column1 column2", ["abc", "def"]),
        ("id,column1\n1,\n2,\n", "", "id column1", [("1", None), ("2", None)]),
        ("column1,column2\n1,2\n \n3,4\n", "", "column1 column2", ["12", "34"]),
        ("a\tb\tc\n1\t2\t3\n  \n4\t5\t6\n", r"delim = '\t'", "a b c", ["123", "456"]),
        ("a,b\n1,2\nn/a,n/a\n,\n3,4\n", "nullstr = 'n/a'", "a b", ["12", (None, None), "34"]),
        ("a,b\n1,x\nn/a,\n-,-\n", "nullstr = ['n/a', '-']", "a b", ["1x", (None, ""), (None, None)]),
    ],
)
def test_data_that_looks_like_padding_is_kept(lake, saved, text, options, names, rows):
    answer = lake.run(saved(text, options=options))
    assert ([name for name, _ in answer.columns], answer.rows) == (names.split(), [tuple(row) for row in rows])


def test_file_of_only_blanks_adds_nothing(lake, saved, tmp_path):
    assert lake.run(saved("\n", CLEAN, "\ufeff \r\n")).rows == ROWS
    for name, text in (("a", CLEAN), ("b", "")):
        (tmp_path / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode()))
    assert lake.run(f"FROM '{tmp_path}/*.csv.gz'").rows == ROWS


@pytest.mark.parametrize("text", ["value\n01/02/2024 10:00\n", "day,value\n01/31/2024,01/02/2024 10:00\n"])
def test_given_timestamp_format_outranks_all_evidence(lake, saved, text):
    query = saved(text, options="timestampformat = '%d/%m/%Y %H:%M'")
    assert values_in(lake, query) == ("TIMESTAMP", ["2024-02-01 10:00:00"])


@pytest.mark.parametrize(
    ("written", "kind", "option", "expected"),
    [
        (["31-01-24", "2024-01-05"], "DATE", "dateformat = '%d-%m-%y'", ["2024-01-31", "2024-01-05"]),
        (["1.234", "007", "1,5"], "DOUBLE", "decimal_separator = ','", ["1234.0", "7.0", "1.5"]),
    ],
)
def test_given_format_holds_beside_an_odd_value(lake, saved, written, kind, option, expected):
    query = saved(column_of(written), options=f"types = {{'value': '{kind}'}}, {option}")
    assert values_in(lake, query) == (kind, expected)


def test_day_is_never_taken_for_a_year(lake, saved):
    lake.refuses(saved(column_of(["31-01-24", "2024-01-05"]), options="types = {'value': 'DATE'}"), "31-01-24")
    nested = saved('{"s": {"d": "31-01-24"}}\n{"s": {"d": "15-02-24"}}\n', extension="json")
    assert lake.run(f"SELECT min(year(s.d)) > 2000 {nested}").value == "true"


def test_each_file_is_read_in_its_own_way(lake, saved):
    answer = lake.run(saved(CLEAN, "PRICE;Units;Item;DAY\n2,5;1;ink;13/02/2024\n", HEADER, "", "Title\n" + CLEAN))
    assert answer.columns == COLUMNS
    assert sorted(answer.rows) == sorted([*ROWS, ("2024-02-13", "ink", "1", "2.5"), *ROWS])


@pytest.mark.parametrize(
    ("written", "kind", "expected"),
    [
        (["1,5", "-20,25", "3"], "DOUBLE", ["1.5", "-20.25", "3.0"]),
        (["1.234,5", "1.000"], "DOUBLE", ["1234.5", "1000.0"]),
        (["1,234.5", "1,000"], "DOUBLE", ["1234.5", "1000.0"]),
        (["1,234,567", "1,000"], "BIGINT", ["1234567", "1000"]),
        (["1 234,5", "1\u00a0000,0"], "DOUBLE", ["1234.5", "1000.0"]),
        (["1'234.5", "2"], "DOUBLE", ["1234.5", "2.0"]),
        (["(1.50)", "1.50-", "2.25"], "DOUBLE", ["-1.5", "-1.5", "2.25"]),
        (["0,125", "1,250"], "DOUBLE", ["0.125", "1.25"]),
        (["31/01/2024", "01/02/2024"], "DATE", ["2024-01-31", "2024-02-01"]),
        (["1/31/24", "1/2/24"], "DATE", ["2024-01-31", "2024-01-02"]),
        (["31.01.2024", ""], "DATE", ["2024-01-31", None]),
        (["31.01.24", "01.02.24"], "DATE", ["2024-01-31", "2024-02-01"]),
        (["31/01/24"], "DATE", ["2024-01-31"]),
        (["31 Jan 2024", "1 Feb 2024"], "DATE", ["2024-01-31", "2024-02-01"]),
        (["January 31, 2024"], "DATE", ["2024-01-31"]),
        (["31/01/2024 17:05", "01/02/2024"], "TIMESTAMP", ["2024-01-31 17:05:00", "2024-02-01 00:00:00"]),
        (["1/31/2024 5:05:09 PM"], "TIMESTAMP", ["2024-01-31 17:05:09"]),
        (["2024-01-31", "2024-02-01 08:30:00"], "TIMESTAMP", ["2024-01-31 00:00:00", "2024-02-01 08:30:00"]),
    ],
)
def test_spelling_gives_the_value(lake, saved, written, kind, expected):
    assert values_in(lake, saved(column_of(written))) == (kind, expected)


@pytest.mark.parametrize(
    "written",
    [
        ["1", "n/a"],
        ["007", "12"],
        ["12345678901234567890123", "1"],
        ["2024-01-31", "soon"],
        ["31/01/2024", "01/31/2024"],
        ["1,5", "2.25"],
    ],
)
def test_column_that_no_type_holds_is_text_as_it_stands(lake, saved, written):
    assert values_in(lake, saved(column_of(written))) == ("VARCHAR", written)


@pytest.mark.parametrize(
    ("written", "option", "expected"),
    [
        ("1,234", "decimal_separator = ','", ("DOUBLE", ["1.234"])),
        ("1,234", "decimal_separator = '.'", ("BIGINT", ["1234"])),
        ("1.234", "decimal_separator = ','", ("BIGINT", ["1234"])),
        ("01/02/2024", "dateformat = '%d/%m/%Y'", ("DATE", ["2024-02-01"])),
        ("01/02/2024", "dateformat = '%m/%d/%Y'", ("DATE", ["2024-01-02"])),
    ],
)
def test_ambiguous_value_needs_the_option_that_the_message_names(lake, saved, written, option, expected):
    for cause in (written, option):
        lake.refuses(saved(column_of([written])), cause)
    assert values_in(lake, saved(column_of([written]), options=option)) == expected


@pytest.mark.parametrize("delimiter", [";", "\t"], ids=["semicolon", "tab"])
def test_another_column_settles_the_doubt(lake, saved, delimiter):
    answer = lake.run(saved("a;b;c;d;e\n1,234;1.234;2,5;01/02/2024;13/02/2024\n".replace(";", delimiter)))
    assert answer.rows == [("1.234", "1234", "2.5", "2024-02-01", "2024-02-13")]


def test_semicolons_need_no_header(lake, saved):
    assert lake.run(saved("31.01.2024;1,5\n01.02.2024;2,5\n")).rows == [("2024-01-31", "1.5"), ("2024-02-01", "2.5")]


@pytest.mark.parametrize("first", ["1", "q"])
def test_header_with_blank_cells_is_no_title(lake, saved, first):
    answer = lake.run(saved(f"id,,,name\n{first},a,b,c\n2,d,e,g\n"))
    assert answer.rows == [(first, "a", "b", "c"), ("2", "d", "e", "g")]


def test_header_that_is_mostly_filled_is_no_title(lake, saved):
    assert len(lake.run(saved("name,note,\nann,x,\nbob,y,z\ncy,1,2\n")).rows) == 3


def test_first_row_that_may_be_a_title_or_a_header_is_refused(lake, saved):
    text = "name,\nann,x\nbob,y\n"
    lake.refuses(saved(text), "skip = 1 or skip = 0")
    assert len(lake.run(saved(text, options="skip = 0")).rows) == 2


def test_json_array_may_follow_a_byte_order_mark(lake, saved):
    assert lake.run(saved('\ufeff[{"a": 1}, {"a": 2}]', extension="json")).rows == [("1",), ("2",)]


@pytest.mark.parametrize("field", ['"5" pipe"', '"x"y', '"x'])
def test_field_that_is_badly_enclosed_loses_nothing(lake, saved, field):
    """The file is refused, or its fields are taken as they stand."""
    try:
        assert lake.run(saved(f"a,b\n1,{field}\n2,y\n3,z\n")).rows == [("1", field), ("2", "y"), ("3", "z")]
    except SqlError as error:
        assert "quote" in str(error).partition("\nLINE ")[0].lower()


def test_apostrophe_is_no_quote(lake, saved):
    assert values_in(lake, saved("value,n\n'tis,1\nrockin',2\n")) == ("VARCHAR", ["'tis", "rockin'"])


def test_hash_starts_no_comment(lake, saved):
    assert values_in(lake, saved("value,n\n#1,x\n2,y\n")) == ("VARCHAR", ["#1", "2"])


def test_comma_among_commas_is_no_decimal_mark(lake, saved):
    assert values_in(lake, saved('id,value\n1,"1,5"\n2,"2,25"\n')) == ("VARCHAR", ["1,5", "2,25"])


def test_mark_for_null_is_an_option(lake, saved):
    query = saved(column_of(["1", "n/a"]), options="nullstr = 'n/a'")
    assert values_in(lake, query) == ("BIGINT", ["1", None])


def test_empty_row_of_a_single_column_is_null(lake, saved):
    assert values_in(lake, saved("value\n1\n\n2\n")) == ("BIGINT", ["1", None, "2"])


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_other_encoding_must_be_named(lake, saved, encoding):
    lake.refuses(saved(CLEAN.encode(encoding)), "encoding")
    assert lake.run(saved(CLEAN.encode(encoding), options=f"encoding = '{encoding}'")).rows == ROWS


@pytest.mark.parametrize("row", ["2024-03-01,ink,1", "2024-03-01,ink,1,2,5"], ids=["fewer", "more"])
@pytest.mark.parametrize("position", [0, 1, 2, 3000])
def test_row_of_another_width_is_refused(lake, saved, row, position):
    query = saved(HEADER + FIRST * position + row + "\n" + SECOND * (position != 2))
    lake.refuses(query, f"Line {position + 2} of")


def test_extra_field_after_an_empty_one_is_refused(lake, saved):
    lake.refuses(saved("a,b\n1,2,,9\n3,4\n"), "Line 2 of")


@pytest.mark.parametrize("last", ["Total,,15,1233", ",TOTAL:,15,1233\n,,,"])
def test_row_of_totals_is_refused(lake, saved, last):
    lake.refuses(saved(f"{CLEAN}{last}\n"), "totals")


def test_column_that_only_some_files_have_takes_union_by_name(lake, saved):
    texts = ("a,b\n1,x\n", "a,c\n2,y\n")
    lake.refuses(saved(*texts), "union_by_name")
    assert lake.run(saved(*texts, options="union_by_name = true")).rows == [("1", "x", None), ("2", None, "y")]


def test_first_parquet_file_tells_the_columns(shared_pair, tmp_path):
    wide, narrow = tmp_path / "wide.parquet", tmp_path / "narrow.parquet"
    shared_pair.lake.run(f"COPY (SELECT 1 AS a, 2 AS b) TO '{wide}'", f"COPY (SELECT 3 AS a) TO '{narrow}'")
    shared_pair.lake.refuses(f"FROM read_parquet(['{wide}', '{narrow}'])", "union_by_name")
    shared_pair.check(f"FROM read_parquet(['{wide}', '{narrow}'], union_by_name = true)")
    shared_pair.check(f"FROM read_parquet(['{narrow}', '{wide}'])")


@pytest.mark.parametrize("text", ["", "\n\n"])
def test_file_without_rows_or_header_is_refused(lake, saved, text):
    lake.refuses(saved(text), "is empty")


def test_option_that_steers_guessing_leaves_the_file_to_duckdb(shared_pair, saved):
    answer = shared_pair.check(saved("a;b\n1,5;x\n;\nTotal;y\n", options="auto_detect = true, delim = ';'"))
    assert len(answer.rows) == 3


def test_json_gets_dates_and_null_for_a_missing_key(lake, saved):
    answer = lake.run(saved('{"day": "31.01.2024", "n": "1,5"}\n', '{"day": "01.02.2024", "m": 2}\n', extension="json"))
    assert answer.columns == [("day", "DATE"), ("n", "VARCHAR"), ("m", "BIGINT")]
    assert answer.rows == [("2024-01-31", "1,5", None), ("2024-02-01", None, "2")]


def test_ambiguous_date_in_json_is_refused(lake, saved):
    lake.refuses(saved('{"day": "01-02-2024"}\n', extension="json"), "dateformat")


@pytest.mark.parametrize(("usual", "late"), [("7", "7.5"), ("2024-01-31", "2024-01-31 08:30:00"), ("7", "007")])
def test_last_row_of_a_small_file_counts_for_the_type(lake, saved, usual, late):
    query = saved(column_of([usual] * 30_000 + [late]))
    assert lake.run(f"SELECT value {query} WHERE id = 30000").value == late


@pytest.mark.parametrize(
    ("extension", "usual", "late"),
    [("csv", 7, 7.5), ("csv", "2024-01-31", "2024-01-31 08:30:00"), ("json", 7, 7.5)],
)
def test_value_beyond_the_sample_is_never_bent_to_fit(lake, saved, extension, usual, late):
    def row(value, padding):
        return f"{value},{padding}\n" if extension == "csv" else json.dumps({"value": value, "pad": padding}) + "\n"

    head = "value,pad\n" if extension == "csv" else ""
    text = head + row(usual, "x") * 25_000 + row(usual, "x" * 10_000) * 3400 + row(late, "last")
    lake.refuses(f"SELECT max(value) {saved(text, extension=extension)}", "sample_size")
    assert lake.run(f"SELECT max(value) {saved(extension=extension, options='sample_size = -1')}").value == str(late)


@pytest.mark.parametrize(
    ("middle", "end"), [("", ""), (",\r\n", ""), (" , \r\n", ""), ("", '"",""'), ("\r\n", ",\r\n\r\n")]
)
def test_blank_row_beyond_the_sample_is_dropped(lake, saved, middle, end):
    half = f"1,{'x' * 100}\r\n" * 170_000
    assert lake.run(f"SELECT count(*) {saved(f'id,text\r\n{half}{middle}{half}{end}')}").value == "340000"


@pytest.mark.parametrize("is_zipped", [False, True])
def test_row_of_totals_beyond_the_sample_is_refused(lake, tmp_path, is_zipped):
    def query(name, last):
        text = b"id,text\n" + b"a,%b\n" % (b"x" * 100) * 340_000 + last
        path = tmp_path / (name + ".gz" * is_zipped)
        path.write_bytes(gzip.compress(text, compresslevel=0) if is_zipped else text)
        return f"SELECT count(*) FROM '{path}'"

    lake.refuses(query("totals.csv", b'"Total",9\n,\n'), "totals")
    assert lake.run(query("quoted.csv", b'b,"two lines\nTotal,9"\n')).value == "340001"


def test_column_that_is_also_a_hive_key(lake, tmp_path):
    (tmp_path / "day=2024-01-31").mkdir()
    (tmp_path / "day=2024-01-31/0.csv").write_text("day,n\n31/01/2024,1\n,\n")
    assert lake.run(f"FROM '{tmp_path}/*/*.csv'").rows == [("2024-01-31", "1")]


def test_markdown_fence_is_refused(lake, saved):
    lake.refuses(saved(f"```csv\n{CLEAN}```\n"), "Markdown")
