"""Who gets in, and what each role may do."""

import base64
import os
import subprocess

import contract
import pytest
from adbc_driver_flightsql import dbapi
from calling import ENDLESS, Plain, adbc, authorized, ended, fails_with, fetch, refused, submit
from client import Lake, shell
from pyarrow import flight
from serving import Rest, until


def is_logged_out(rest):
    return fails_with(401, rest, "/api/v1/me")


@pytest.mark.parametrize("token", [None, "f" * 64])
def test_all_calls_but_two_need_a_login(server, token):
    stranger = Rest(server.url, token, contract.check)
    for method, template in set(contract.OPERATIONS) - {("GET", "/health"), ("POST", "/apiv2/login")}:
        with refused(401):
            stranger.call(method, template.format(id="x", path="lake"))
    with flight.FlightClient(server.flight_url) as client:
        options = authorized(f"Bearer {token}") if token else None
        with pytest.raises(flight.FlightUnauthenticatedError):
            client.get_flight_info(flight.FlightDescriptor.for_command("SELECT 1"), options)
        with pytest.raises(flight.FlightUnauthenticatedError):
            client.list_actions(options)


def test_only_metrics_take_a_password(server):
    basic = {"Authorization": "Basic " + base64.b64encode(f"admin:{server.password}".encode()).decode()}
    assert "mirrorlake_statements_running" in server.anybody.call("GET", "/metrics", headers=basic)
    with refused(401):
        server.anybody.call("GET", "/api/v1/me", headers=basic)


@pytest.mark.embedded
def test_first_password_is_shown_once_and_stored_hashed(start):
    first = start()
    first.user("ann", "reader")
    first.stop()
    again = start(password=first.password)
    assert "password" not in "".join(again.greeting)
    assert again.admin.rows("FROM sys.users") == [("admin", "admin"), ("ann", "reader")]
    assert not is_logged_out(Rest(again.url, first.admin.token))
    stored = {file: file.read_bytes() for file in first.folder.iterdir() if file.is_file()}
    secrets = [first.password, first.admin.token, "ann-secret"]
    assert not any(secret.encode() in each for each in stored.values() for secret in secrets)
    assert {file.stat().st_mode & 0o777 for file, each in stored.items() if b"$argon2id$" in each} == {0o600}


@pytest.mark.parametrize(
    "change", ["ALTER USER {} SET PASSWORD 'another one'", "ALTER USER {} ROLE reader", "DROP USER {}"]
)
def test_token_ends_when_its_user_changes(server, change):
    user = server.user("changing", "writer")
    with Lake(server.folder) as lake:
        lake.run(change.format("changing"))
        assert is_logged_out(user)
        lake.run("DROP USER IF EXISTS changing")


def test_token_ends_with_logout(server):
    other = server.log_in("admin", server.password)
    other.call("DELETE", "/apiv2/login")
    assert (is_logged_out(other), is_logged_out(server.admin)) == (True, False)


def test_token_expires(start):
    admin = start("--max-token-time", 1).admin
    assert until(lambda: is_logged_out(admin))


def test_failures_are_throttled_across_protocols(start):
    server = start()
    server.user("ann", "reader")
    for name in ("ann", "nobody"):
        for _ in range(4):
            with refused(401, "user name or the password"):
                server.log_in(name, "guess")
    with flight.FlightClient(server.flight_url) as client, pytest.raises(flight.FlightUnauthenticatedError):
        client.authenticate_basic_token("ANN", "guess")
    with refused(429, "minute"):
        server.log_in("ann", "ann-secret")
    assert server.log_in("admin", server.password).token


WRITES = [
    "INSERT INTO sales (id) VALUES (1)",
    "UPDATE sales SET id = 0",
    "DELETE FROM sales",
    "TRUNCATE sales",
    "MERGE INTO sales USING (SELECT 1 AS id) USING (id) WHEN MATCHED THEN DELETE",
    "WITH one AS (SELECT 1) INSERT INTO sales (id) FROM one",
    "EXPLAIN ANALYZE DELETE FROM sales",
    "PREPARE p AS DELETE FROM sales; EXECUTE p",
    "BEGIN; DELETE FROM sales; COMMIT",
    "CREATE TABLE t (n INTEGER)",
    "CREATE VIEW v AS SELECT 1",
    "CREATE MACRO m() AS 1",
    "CREATE SCHEMA s",
    "CREATE TYPE e AS ENUM ('a')",
    "ALTER TABLE sales ADD COLUMN more INTEGER DEFAULT 1",
    "ALTER TABLE sales RENAME TO other",
    "COMMENT ON TABLE sales IS 'x'",
    "DROP TABLE sales",
    "ALTER TABLE sales CREATE RAW REFLECTION r USING DISPLAY (id)",
    "ALTER TABLE sales DROP REFLECTION daily",
    "ALTER TABLE sales DISABLE REFLECTION daily",
    "ALTER TABLE sales REFRESH REFLECTIONS",
    "ALTER TABLE sales SET MAX STALENESS '1 day'",
    "CREATE BRANCH b",
    "CREATE TAG t IN lake",
    "MERGE BRANCH main INTO main",
    "OPTIMIZE TABLE sales",
    "VACUUM CATALOG lake",
]


@pytest.fixture(scope="module")
def reader(server):
    return server.user("rita", "reader")


@pytest.mark.parametrize("sql", WRITES)
def test_reader_cannot_write(admin, reader, sql):
    before = admin.rows("SHOW BRANCHES")
    with refused(403, "rita is a reader"):
        reader.sql(sql)
    assert admin.rows("SHOW BRANCHES") == before


def test_reader_can_look_and_keep_temporary_tables(server, reader):
    for sql in ("SHOW LOG", "SHOW TABLES", "USE BRANCH main", "EXPLAIN REFLECTIONS FROM sales", "SUMMARIZE sales"):
        assert reader.rows(sql)
    assert (
        reader.value("CREATE TEMP TABLE t AS FROM sales", "DELETE FROM t WHERE id > 0", "SELECT count(*) FROM t") == "1"
    )
    (daily,) = reader.get("/api/v3/reflection")["data"]
    for method, body in (("DELETE", None), ("PUT", daily)):
        with refused(403):
            reader.call(method, f"/api/v3/reflection/{daily['id']}", body)
    with adbc(server, "rita") as connection, pytest.raises(dbapi.Error, match="rita is a reader"):
        fetch(connection, "DELETE FROM sales")


def test_only_admins_manage_users_and_sources(server, tmp_path):
    writer = server.user("walt", "writer")
    server.sql(f"CREATE SOURCE folder TYPE files (path = '{tmp_path}')")
    for sql in (
        "CREATE USER x PASSWORD 'long enough' ROLE reader",
        "ALTER USER walt ROLE admin",
        "ALTER USER admin PASSWORD 'long enough'",
        "DROP USER admin",
        f"CREATE SOURCE other TYPE files (path = '{tmp_path}')",
        "ALTER SOURCE folder SET MAX STALENESS '1 day'",
        "DROP SOURCE folder",
    ):
        with refused(403, "Only admins"):
            writer.sql(sql)
    assert writer.rows("FROM sys.users") == [("walt", "writer")]
    assert writer.rows("FROM sys.sources") == [("folder", "files", "{}")]
    writer.sql("ALTER USER walt PASSWORD 'a new one: é'")
    with flight.FlightClient(server.flight_url) as client:
        assert client.authenticate_basic_token("walt", "a new one: é")


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("DROP USER admin", "themselves"),
        ("ALTER USER admin ROLE reader", "themselves"),
        ("CREATE USER admin PASSWORD 'long enough' ROLE reader", "already"),
        ("CREATE USER x PASSWORD 'short' ROLE reader", "8 to"),
        ("CREATE USER x PASSWORD 'long enough' ROLE king", "roles are"),
        ("CREATE USER x PASSWORD 'long enough'", "ROLE"),
        ("CREATE USER \"a:b\" PASSWORD 'long enough' ROLE reader", "colon"),
        ("DROP USER x", "no user"),
    ],
)
def test_wrong_user_statement(admin, sql, cause):
    with refused(400, cause):
        admin.sql(sql)


def test_users_see_only_their_own_jobs(server, reader):
    admin = server.admin
    done, endless = submit(admin, "SELECT 'private'"), submit(admin, ENDLESS)
    ended(admin, done)
    own = reader.sql("SELECT 1")["job"]["id"]
    calls = (("GET", "v3/job/{}"), ("GET", "v3/job/{}/results"), ("POST", "v3/job/{}/cancel"), ("GET", "v1/jobs/{}"))
    for job in (done, endless):
        for method, path in calls:
            with refused(404):
                reader.call(method, "/api/" + path.format(job))
    assert {job["user"] for job in reader.get("/api/v1/jobs")["data"]} == {"rita"}
    assert reader.get("/api/v1/jobs?user=admin")["data"] == []
    assert reader.rows("SELECT user_name FROM sys.jobs UNION SELECT user_name FROM sys.jobs_recent") == [("rita",)]
    assert admin.get(f"/api/v1/jobs/{own}")["job"]["user"] == "rita"
    admin.post(f"/api/v3/job/{endless}/cancel")
    with Plain(server) as plain, pytest.raises(KeyError):
        plain.open(plain.start("SELECT 'private'"), authorized(f"Bearer {reader.token}")).read_all()


def test_passwords_never_reach_the_history(start):
    server = start()
    other = server.user("second", "admin")
    jobs = []
    for sql in (
        "CREATE USER a PASSWORD 'hunter-two' ROLE reader",
        "/* again */ CREATE USER a PASSWORD 'hunter-two' ROLE reader",
        "alter user a set password 'hunter-two'",
        "CREATE USER b 'hunter-two'",
        'CREATE USER b IDENTIFIED BY "hunter-two"',
        "CRAETE USER b PASSWORD 'hunter-two'",
        "CREATE USRE b PASSWORD 'hunter-two'",
        "CREATE USER b PASSWORD 'hunter-two",
        "SELECT 1 CREATE USER b PASSWORD 'hunter-two'",
    ):
        jobs.append(submit(server.admin, sql))
        ended(server.admin, jobs[-1])
    server.sql("SELECT 1; ALTER USER a PASSWORD 'hunter-two'; SELECT 2")
    assert "hunter" not in str([other.get(f"/api/v3/job/{job}") for job in jobs])
    server.stop()
    assert not any(b"hunter" in file.read_bytes() for file in server.folder.rglob("*") if file.is_file())


@pytest.mark.parametrize("path", ["/", "/health", "/api/v1/me"])
def test_host_and_origin(server, admin, path):
    for headers in (
        {"Host": "rebound.example"},
        {"Host": "localhost.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
    ):
        with refused(403):
            admin.call("GET", path, headers=headers)
    for headers in ({"Origin": server.url}, {"Host": "localhost:9047"}):
        assert admin.call("GET", path, headers=headers)


def test_allowed_host(start):
    headers = {"Host": "Lake.example", "Origin": "https://lake.example"}
    assert start("--allow-host", "lake.example").admin.call("GET", "/health", headers=headers)


def test_console_files_lead_nowhere_else(server):
    for path in ("/../../../bin/mirrorlake", "/%2e%2e/%2e%2e/%2e%2e/bin/mirrorlake", f"/{server.folder}/users.db"):
        with refused(404):
            server.anybody.get(path)


def test_no_plain_text_beyond_loopback(tmp_path):
    refusal = shell("serve", tmp_path / "lake", "--host", "0.0.0.0")
    assert (refusal.returncode, os.listdir(tmp_path)) == (2, [])
    assert "--allow-plain-text" in refusal.stderr


@pytest.mark.parametrize("taken", ["--port", "--flight-port"])
def test_port_in_use(server, tmp_path, taken):
    ports = {"--port": 0, "--flight-port": 0}
    ports[taken] = (server.url if taken == "--port" else server.flight_url).rpartition(":")[2]
    refusal = shell("serve", tmp_path / "lake", *(each for pair in ports.items() for each in pair))
    assert (refusal.returncode, refusal.stdout) == (1, "")
    assert "in use" in refusal.stderr


def test_tls(start, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
    ]
    subprocess.run(["openssl", *request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    assert "its key" in shell("serve", tmp_path / "lake", "--tls-cert", key, "--tls-key", key).stderr
    server = start("--tls-cert", certificate, "--tls-key", key, certificate=certificate)
    assert server.admin.value("SELECT count(*) FROM range(100000000) t(i) WHERE hash(i) = 1") == "0"
    with Plain(server, tls_root_certs=certificate.read_bytes()) as plain:
        assert plain.value("SELECT 2") == 2
    with pytest.raises(OSError):
        Rest(server.url.replace("https", "http")).get("/health")
