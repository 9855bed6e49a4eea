"""The shell in scripts: arguments, formats, exit status, and pipes."""

import csv
import io
import json

import pytest
from client import shell

MIXED = "SELECT * FROM (VALUES (1, 'a,\"b\"' || chr(10) || 'é'), (22, NULL)) v(n, text)"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "not/there/yet"


def reports(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def first_values(result):
    return [report["rows"][0][0] if "rows" in report else "error" for report in reports(result)]


def test_report_is_one_line_for_every_statement(folder):
    script = f"CREATE TABLE t AS {MIXED}; SET threads = 1; FROM t; FROM t WHERE false; DROP TABLE t"
    result = shell(folder, "--format", "report", "-c", script)
    assert (result.returncode, result.stderr) == (0, "")
    _, _, full, empty, _ = everything = reports(result)
    assert (
        full["columns"] == empty["columns"] == [{"name": "n", "type": "INTEGER"}, {"name": "text", "type": "VARCHAR"}]
    )
    assert (full["rows"], empty["rows"]) == ([["1", 'a,"b"\né'], ["22", None]], [])
    assert full["job"].items() >= {"starflake": False, "rows_scanned": 2, "rows_total": 2}.items()
    assert full["job"]["reflections"] == [] and full["job"]["elapsed_ms"] > 0
    assert len({report["job"]["id"] for report in everything}) == 5


def test_report_escapes_control_characters(lake):
    assert lake.run("SELECT chr(0) || chr(31) || '\\' || chr(8232)").value == "\0\x1f\\\u2028"


def test_csv(folder):
    output = shell(folder, "--format", "csv", "-c", MIXED).stdout
    assert list(csv.reader(io.StringIO(output))) == [["n", "text"], ["1", 'a,"b"\né'], ["22", ""]]


def test_json(folder):
    output = shell(folder, "--format", "json", "-c", MIXED).stdout
    assert json.loads(output) == [{"n": 1, "text": 'a,"b"\né'}, {"n": 22, "text": None}]
    twins = shell(folder, "--format", "json", "-c", "SELECT 1 AS id, 2 AS id;\u00a0").stdout
    assert json.loads(twins) == [{"id": 1, "id_1": 2}]


@pytest.mark.parametrize("arguments", [[], ["--format", "table"]], ids=["default", "named"])
def test_table_is_aligned(folder, arguments):
    query = "SELECT * FROM (VALUES ('é', 'mark1'), ('much longer', 'mark2')) v(word, mark0)"
    lines = shell(folder, *arguments, "-c", query).stdout.splitlines()
    offsets = [line.index("mark") for line in lines if "mark" in line]
    assert len(offsets) == 3 and offsets[1] == offsets[2]


def test_commands_and_files_run_in_the_order_given(folder, tmp_path):
    script = tmp_path / "script.sql"
    script.write_text("-- a comment\nSELECT 2;\n\nSELECT\n3")
    result = shell(folder, "--format", "report", "-c", "SELECT 1", "-f", script, "-c", "SELECT 4", stdin="SELECT 5;")
    assert first_values(result) == ["1", "2", "3", "4"]


def test_only_real_semicolons_end_a_statement(folder):
    script = "SELECT ';''' AS \"a;b\"; -- not; this\n;; SELECT /* nor /* ; */ ; */ $x$;$x$; SELECT e'\\';'; -- end"
    result = shell(folder, "--format", "report", stdin=script)
    assert (result.returncode, first_values(result)) == (0, [";'", ";", "';"])


@pytest.mark.parametrize("source", ["-c", "-f", "pipe"])
@pytest.mark.parametrize(("flags", "expected"), [([], ["1", "error"]), (["--keep-going"], ["1", "error", "3"])])
def test_error_ends_with_status_1(folder, tmp_path, source, flags, expected):
    script = "SELECT 1; SELECT absent; SELECT 3;"
    (tmp_path / "script.sql").write_text(script)
    arguments = {"-c": ["-c", script], "-f": ["-f", tmp_path / "script.sql"], "pipe": []}[source]
    result = shell(folder, "--format", "report", *flags, *arguments, stdin=script)
    assert (result.returncode, first_values(result)) == (1, expected)


@pytest.mark.parametrize("output_format", ["table", "csv", "json"])
def test_errors_go_to_standard_error(folder, output_format):
    result = shell(folder, "--format", output_format, "-c", "SELECT absent")
    assert (result.returncode, result.stdout) == (1, "")
    assert "absent" in result.stderr


def test_error_after_many_rows_is_still_one_report(lake):
    lake.refuses("SELECT CASE WHEN i < 300000 THEN i ELSE error('too far') END FROM range(400000) r(i)", "too far")
    assert lake.run("SELECT 1").value == "1"


def test_unfinished_string_at_the_end_of_input_is_an_error(folder):
    result = shell(folder, "--format", "report", stdin="SELECT 1; SELECT 'open;")
    assert (result.returncode, first_values(result)) == (1, ["1", "error"])


@pytest.mark.parametrize(
    "arguments", [["--format", "yaml"], ["--sideways"], ["-f", "no-such-script.sql"], ["--ref", "no-such-branch"]]
)
def test_bad_argument_is_named(folder, arguments):
    result = shell(folder, *arguments, stdin="SELECT 1;")
    assert result.returncode > 0
    assert arguments[-1] in result.stderr


def test_help_lists_the_options():
    result = shell("--help")
    assert result.returncode == 0
    assert all(option in result.stdout for option in ("--format", "--keep-going", "--ref"))


def test_pipe_is_answered_as_soon_as_the_semicolon_arrives(lake):
    lake.send("SELECT 1; SELECT 'half;")
    assert lake.receive().value == "1"
    lake.send(" and half';")
    assert lake.receive().value == "half; and half"
