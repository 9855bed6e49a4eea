"""Several processes, each with a folder of its own, on one lake in PostgreSQL and S3."""

import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from checks import failure
from client import Lake, shell
from pyarrow import flight
from refreshing import CUBE, OF_STAR, STAR, VACUUM, about, refresh
from serving import HttpError, Rest, Server, until


@pytest.fixture
def place(sharing):
    return sharing.new_place()


@pytest.fixture
def folders(sharing, place, tmp_path):
    return sharing.share(tmp_path / "one", *place), sharing.share(tmp_path / "other", place[0])


@pytest.fixture
def shells(folders):
    with Lake(folders[0]) as one, Lake(folders[1]) as other:
        yield one, other


@pytest.fixture
def servers(folders):
    with ExitStack() as stack:
        one = stack.enter_context(Server(folders[0]))
        yield one, stack.enter_context(Server(folders[1], password=one.password))


def data_files(s3, storage):
    return {name for name in s3.listing(storage) if name.endswith(".parquet")}


def test_commit_is_seen_by_the_next_query(shells):
    one, other = shells
    one.run(*STAR, CUBE)
    for number in range(20):
        writer, reader = shells[number % 2], shells[1 - number % 2]
        writer.run(f"INSERT INTO facts VALUES (-1, 1, 1, {number})")
        assert reader.run("SELECT count(*) FROM facts WHERE id = -1").value == str(number + 1)
    assert refresh(other, "facts", "cube") == "incremental"
    assert one.run(OF_STAR).reflections == ["cube"]
    assert [file for folder in (one.folder, other.folder) for file in folder.rglob("*.parquet")] == []


def test_writers_lose_nothing(shells):
    shells[0].run("CREATE TABLE t (writer INTEGER, n INTEGER)")

    def write(writer):
        for n in range(15):
            shells[writer].run(f"INSERT INTO t VALUES ({writer}, {n})")

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(2)))
    assert shells[1].run("SELECT count(*), count(DISTINCT (writer, n)) FROM t").rows == [("30", "30")]


def test_vacuum_spares_what_another_machine_uses(shells, s3, place):
    one, other = shells
    one.run("CREATE TABLE old AS FROM range(1000)", "CREATE TABLE new (i INTEGER)")
    one.run("BEGIN", "INSERT INTO new VALUES (7)")
    other.run("DROP TABLE old", VACUUM)
    assert one.run("SELECT sum(range) FROM old").value == "499500"
    one.run("COMMIT")
    assert other.run("FROM new").value == "7"
    until(lambda: other.run(VACUUM) and len(data_files(s3, place[1])) == 1)


def test_lost_connection_commits_nothing_that_a_vacuum_may_have_taken(shells, postgres):
    one, other = shells
    one.run("CREATE TABLE t AS SELECT 1 AS i", "BEGIN", "INSERT INTO t VALUES (2)")
    postgres.sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'mirrorlake'")
    other.run(VACUUM)
    one.refuses("COMMIT", "was lost, so nothing was committed")
    assert one.run("INSERT INTO t VALUES (3)", "SELECT sum(i) FROM t").value == "4"


def test_outage_is_an_error_and_passes(servers, postgres):
    servers[0].sql("CREATE TABLE t AS SELECT 1 AS i")
    with postgres.stopped():
        with pytest.raises(HttpError, match=r"503.*cannot reach its catalog") as refusal:
            servers[0].sql("FROM t")
        assert "postgresql://" not in str(refusal.value)
        time.sleep(1.5)  # For the servers' chores to meet it.
    servers[1].sql("INSERT INTO t VALUES (2)")
    assert servers[0].admin.value("SELECT sum(i) FROM t") == "3"


def test_token_and_jobs_are_shared(servers):
    one, other = servers
    for name in ("a" + "é" * 200, "admin\0"):
        with pytest.raises(HttpError, match="401"):
            one.log_in(name, one.password)
    reader = one.user("ann", "reader")
    elsewhere = Rest(other.url, reader.token)
    assert elsewhere.value("SELECT 41 + 1") == "42"
    until(lambda: one.admin.rows("SELECT user_name FROM sys.jobs_recent WHERE query = 'SELECT 41 + 1'") == [("ann",)])
    reader.call("DELETE", "/apiv2/login")
    with pytest.raises(HttpError, match="401"):
        elsewhere.sql("SELECT 1")


def test_flight_session_does_not_go_on_elsewhere(servers):
    options = flight.FlightCallOptions(headers=[(b"authorization", f"Bearer {servers[0].admin.token}".encode())])

    def run(server, sql):
        with flight.FlightClient(server.flight_url) as client:
            info = client.get_flight_info(flight.FlightDescriptor.for_command(sql), options)
            return client.do_get(info.endpoints[0].ticket, options).read_all().to_pylist()

    run(servers[0], "CREATE BRANCH dev")
    assert run(servers[1], "SELECT 1 AS i") == [{"i": 1}]
    run(servers[0], "USE BRANCH dev")
    with pytest.raises(flight.FlightUnauthenticatedError, match="session is on another server"):
        run(servers[1], "CREATE TABLE meant_for_dev (i INTEGER)")


def test_each_refresh_runs_once(servers):
    one, other = servers
    one.sql(*STAR, CUBE)
    for number in range(3):
        servers[number % 2].sql("INSERT INTO facts VALUES (-1, 1, 1, 1)")
        until(lambda: other.admin.value("SELECT is_fresh FROM sys.reflections") == "true")
    refreshes = "SELECT count(*) FROM sys.jobs_recent WHERE query LIKE 'REFRESH REFLECTION%'"
    until(lambda: one.admin.value(refreshes) == other.admin.value(refreshes) != "2")
    assert one.admin.value(refreshes) == "3"


def test_killed_server_loses_nothing(folders):
    with Server(folders[0]) as survivor:
        survivor.sql(*STAR, CUBE)
        doomed, confirmed = Server(folders[1], password=survivor.password), 0
        threading.Timer(1.5, doomed.process.kill).start()
        with suppress(OSError):
            while True:
                doomed.sql(f"INSERT INTO facts SELECT -1, 1, 1, {confirmed} FROM range(100)")
                confirmed += 1
        doomed.process.communicate()
        survivor.sql(VACUUM)
        assert confirmed > 0
        assert int(survivor.admin.value("SELECT count(*) FROM facts WHERE id = -1")) / 100 in (confirmed, confirmed + 1)
        until(lambda: survivor.admin.value("SELECT is_fresh FROM sys.reflections") == "true")
        assert sorted(survivor.admin.rows(OF_STAR)) == sorted(
            survivor.admin.rows("SET use_reflections = false", OF_STAR)
        )


def test_cache_serves_without_s3_and_is_bounded(sharing, place, tmp_path, s3):
    total = "SELECT sum(h) FROM t"
    with Lake(sharing.share(tmp_path / "large", *place)) as lake:
        lake.run("CREATE TABLE t AS SELECT (hash(i) >> 1)::BIGINT AS h FROM range(1500000) r(i)")
        lake.restart()
        expected = lake.run(total).value
        with s3.hanging():
            lake.restart()
            assert lake.run(total).value == expected
        for piece in (lake.folder / "cache").iterdir():
            piece.write_bytes(b"x" + piece.read_bytes()[1:])
        lake.restart()
        assert lake.run(total).value == expected
    with Lake(sharing.share(tmp_path / "small", place[0], None, "--cache-size", "4MB")) as lake:
        assert lake.run(total).value == expected
        assert 2e6 < sum(piece.stat().st_size for piece in (lake.folder / "cache").iterdir()) <= 4e6


def test_move_keeps_all(sharing, place, tmp_path):
    looks = [
        "SHOW LOGS",
        "SHOW BRANCHES",
        "SELECT sum(amount) FROM facts AT TAG v1",
        "SELECT sum(amount) FROM facts AT BRANCH dev",
        "SELECT reflection_id, is_fresh FROM sys.reflections",
        "FROM sys.refresh_policies",
        "FROM sys.users",
        "SELECT query FROM sys.jobs_recent WHERE query LIKE 'CREATE%'",
        f"{OF_STAR} ORDER BY ALL",
    ]
    with Lake(tmp_path / "lake") as lake:
        lake.run(*STAR, CUBE, "CREATE TAG v1", "CREATE BRANCH dev", "DELETE FROM facts AT BRANCH dev WHERE id % 9 = 0")
        lake.run("ALTER TABLE facts SET REFRESH NEVER", "CREATE USER ann PASSWORD 'ann-secret' ROLE reader")
        before = [lake.run(sql).rows for sql in looks]
        assert "is in use" in sharing.run(lake.folder, *place).stderr
    sharing.share(tmp_path / "lake", *place)
    shutil.rmtree(tmp_path / "lake")
    with Lake(sharing.share(tmp_path / "elsewhere", place[0])) as lake:
        assert [lake.run(sql).rows for sql in looks] == before
        lake.run("MERGE BRANCH dev", VACUUM)
        assert refresh(lake, "facts", "cube") == "incremental"
        assert about(lake, "cube", "status") == "CAN_ACCELERATE"
        assert lake.run("SELECT sum(amount) FROM facts").rows == before[3]


def test_shared_folder_as_storage(sharing, place, tmp_path):
    with Lake(sharing.share(tmp_path / "lake", place[0], tmp_path / "files")) as lake:
        assert lake.run("CREATE TABLE t AS SELECT 5", "FROM t").value == "5"
    (tmp_path / "files").rename(tmp_path / "unmounted")
    assert "Is it mounted?" in shell(lake.folder, "-c", "CREATE TABLE u AS SELECT 1").stderr


def test_mistakes_change_nothing(sharing, folders, place, tmp_path, s3, monkeypatch):
    catalog, storage = place
    empty, unused = sharing.new_place()
    shell(tmp_path / "embedded", "-c", "CREATE TABLE t AS SELECT 1")
    for arguments, cause in [
        (("new", empty), "--storage must say"),
        (("embedded", empty, storage), "is not empty"),
        (("embedded", catalog), "hold a lake"),
        (("new", catalog, unused), f"keeps its files in {storage}"),
        (("one", empty, unused), "already links"),
        (("new", empty, "gs://bucket"), "s3://bucket/prefix"),
        (("new", empty.replace("@", ":hunter2@"), unused), "must not hold a password"),
        (("new", empty + "_missing", unused), "does not exist"),
    ]:
        run = sharing.run(tmp_path / arguments[0], *arguments[1:])
        assert (run.returncode, cause in run.stderr, "hunter2" in run.stderr) == (1, True, False), run.stderr
    assert shell(tmp_path / "embedded", "-c", "FROM t").returncode == 0
    with Lake(folders[0]) as lake:
        assert "inside the lake" in failure(lake, f"COPY (SELECT 1) TO '{storage}/tables/x.csv'")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "AWS_SECRET_ACCESS_KEY" in shell(folders[0], "-c", "SELECT 1").stderr


def test_newer_format_is_refused(folders, postgres, place):
    postgres.sql("UPDATE mirrorlake.lake SET format_version = 99", database=place[0].rpartition("/")[2])
    assert "format version 99, from a newer" in shell(folders[0], "-c", "SELECT 1").stderr
