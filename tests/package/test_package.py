"""The tarball of `make package`, unpacked somewhere else and run with an empty environment."""

import os
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import client
import pytest
import serving
from client import Lake, literal
from servers import HOST, free_ports
from serving import Server

ROOT = Path(__file__).parents[2]
C_LIBRARY = re.compile(r"(ld-linux.*|lib(c|dl|m|nss_.*|pthread|resolv|rt|util))\.so")
SALES = "CREATE TABLE sales AS SELECT range % 3 AS shop, range AS amount FROM range(100000)"
SUMMARY = "ALTER TABLE sales CREATE AGGREGATE REFLECTION by_shop USING DIMENSIONS (shop) MEASURES (amount)"
TOTAL = "SELECT sum(amount) FROM sales"


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    (tarball,) = (ROOT / "dist").glob("mirrorlake-*.tar.gz")
    folder = tmp_path_factory.mktemp("package") / "any folder"
    folder.mkdir()
    output("tar", "-xf", tarball, "--strip-components=1", cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def from_package(home, tmp_path, monkeypatch):
    (tmp_path / "mirrorlake").symlink_to(home / "bin/mirrorlake")
    for module in (client, serving):
        monkeypatch.setattr(module, "BINARY", str(tmp_path / "mirrorlake"))
        monkeypatch.setattr(module, "environment", lambda *_: {"AWS_EC2_METADATA_DISABLED": "true"})


def borrowed_libraries(process, home):
    """Those that it has loaded from neither the package nor the C library."""
    loaded = set(map(Path, re.findall(r" r-xp .*? (/.*)", Path(f"/proc/{process.pid}/maps").read_text())))
    assert home / "lib/mirrorlake/libduckdb.so" in loaded
    return [each for each in loaded if not each.is_relative_to(home) and not C_LIBRARY.match(each.name)]


def test_every_library_that_is_loaded_on_demand_comes_with_it(home, tmp_path, postgres, s3):
    s3.put(f"s3://{s3.bucket}/packaged/rows.csv", "n\n1\n")
    postgres.sql("CREATE TABLE rows AS SELECT 20 AS n")
    with closing(sqlite3.connect(tmp_path / "small.db")) as small:
        small.executescript("CREATE TABLE rows (n INTEGER); INSERT INTO rows VALUES (300)")
    for name, secret in (("secret", s3.secret), ("password", postgres.password)):
        (tmp_path / name).touch(0o600)
        (tmp_path / name).write_text(secret)
    (closed,) = free_ports(1)
    with Lake(tmp_path / "lake") as lake:
        lake.run(
            f"""CREATE SOURCE bucket TYPE files (path = 's3://{s3.bucket}/packaged', endpoint = '{s3.endpoint}',
                key_id = '{s3.key_id}', secret = file('{tmp_path}/secret'))""",
            f"""CREATE SOURCE big TYPE postgres (host = '{postgres.host}', port = {postgres.port},
                database = 'postgres', user = '{postgres.user}', password = file('{tmp_path}/password'))""",
            f"CREATE SOURCE small TYPE sqlite (path = {literal(tmp_path / 'small.db')})",
        )
        parts = '(SELECT n FROM bucket."rows.csv") + (SELECT n FROM big.public.rows) + (SELECT n FROM small.rows)'
        assert lake.run(f"SELECT {parts}").value == "321"
        lake.refuses(f"CREATE ENGINE e TYPE spark (url = 'sc://{HOST}:{closed}')", f"Spark at {HOST}:{closed} failed")
        assert borrowed_libraries(lake.process, home) == []


def test_server_has_its_console(home, tmp_path):
    with Server(tmp_path / "lake") as server:
        assert server.admin.value(SALES, SUMMARY, TOTAL) == "4999950000"
        script = re.search(r'src="(.*?\.js)"', server.anybody.get("/"))[1]
        assert "Reflections" in server.anybody.get(script)
        assert borrowed_libraries(server.process, home) == []


def test_nothing_in_it_leads_back_to_the_checkout(home):
    files = [file for file in home.rglob("*") if file.is_file()]
    assert [file.name for file in files if bytes(ROOT) + b"/" in file.read_bytes()] == []
    assert b"/etc/ssl/certs/ca-certificates.crt" in (home / "lib/mirrorlake/libcurl.so.4").read_bytes()


def test_it_needs_no_newer_glibc_than_the_manual_says(home):
    programs = [file for file in [*home.glob("bin/*"), *home.glob("lib/mirrorlake/*")] if file.suffix != ".a"]
    newest = max(map(int, re.findall(r"GLIBC_2\.(\d+)", output("readelf", "--version-info", *programs))))
    assert f"glibc 2.{newest} or later" in (ROOT / "docs/install.md").read_text()


def test_licences_come_with_it(home):
    folder = home / "share/mirrorlake"
    assert "Apache License" in (folder / "LICENSE").read_text()
    assert "react" in (folder / "console/licenses.md").read_text()
    for name in ("libduckdb", "openssl", "icu", "libgcc", "nlohmann_json", "adbc_driver_sqlite"):
        assert any((folder / "licenses" / name).iterdir())


def test_another_project_builds_against_it(home, tmp_path):
    build = tmp_path / "build"
    output("cp", "-r", ROOT / "examples/embed", tmp_path)
    output("cmake", "-S", tmp_path / "embed", "-B", build, f"-DCMAKE_PREFIX_PATH={home}")
    output("cmake", "--build", build)
    printed = output(build / "embed", tmp_path / "lake", SALES, SUMMARY, TOTAL, env={})
    assert printed.endswith("4999950000\n-- from by_shop\n")


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("s", {"serve", "share"}),
        ("lake --f", {"--file", "--format"}),
        ("lake --format ", {"table", "csv", "json", "report"}),
        ("serve lake --tls", {"--tls-cert", "--tls-key"}),
        ("maintain lake --", {"--help", "--watch"}),
        ("lake -f ", set()),
    ],
)
def test_completion(home, line, offered):
    script = (
        'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _mirrorlake; echo "${COMPREPLY[@]}"',
        home / "share/bash-completion/completions/mirrorlake",
    )
    path = {"PATH": f"{home / 'bin'}:{os.defpath}"}
    assert set(output("bash", "-c", *script, "mirrorlake", *line.split(" "), env=path).split()) == offered
