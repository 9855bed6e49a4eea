"""Whichever write, sync or removal fails, the lake reopens wholly old or wholly new, and as the statement said.

The library in tests/faults strikes the calls in turn. Set MIRRORLAKE_FAULTS=all to leave out none, in any mode.
"""

import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest
from client import BINARY, TIMEOUT, Lake, SqlError, environment, preloading, shell, stored_files

LIBRARY = Path(BINARY).with_name("libfaults.so")
IS_THOROUGH = os.environ.get("MIRRORLAKE_FAULTS") == "all"
MODES = ["once", "onwards", "kill"]
NEVER = 10**9
WORKERS = len(os.sched_getaffinity(0))
VACUUM = "VACUUM CATALOG OLDER_THAN '2999-01-01'"
SETUP = [
    "CREATE TABLE t AS SELECT i AS id, i % 3 AS k FROM range(30) r(i)",
    "ALTER TABLE t CREATE AGGREGATE REFLECTION sums USING DIMENSIONS (k) MEASURES (id (SUM))",
    "CREATE TABLE u AS SELECT 1 AS a",
    "ALTER TABLE u CREATE RAW REFLECTION replaced USING DISPLAY (a)",
    "CREATE OR REPLACE TABLE u AS SELECT 1 AS a",
    "CREATE TABLE laid {layout} AS FROM t",
    "CREATE TABLE v AS FROM t",
    "ALTER TABLE v CREATE RAW REFLECTION copy USING DISPLAY (*)",
    "UPDATE v SET k = 9 WHERE id = 7",
    "CREATE BRANCH dev",
    "INSERT INTO t AT BRANCH dev VALUES (50, 0)",
    "DELETE FROM t WHERE id = 7",
]
CHANGES = {
    "create table": "CREATE TABLE fresh AS FROM t",
    "insert": "INSERT INTO t VALUES (40, 1)",
    "update": "UPDATE t SET k = 9 WHERE id < 5",
    "delete": "DELETE FROM t WHERE id < 5",
    "merge into": "MERGE INTO t USING (VALUES (1), (60)) s(id) ON t.id = s.id"
    " WHEN MATCHED THEN UPDATE SET k = 9 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 8)",
    "add column": "ALTER TABLE t ADD COLUMN c DOUBLE DEFAULT floor(random()) + 5",
    "transaction": "BEGIN; INSERT INTO u VALUES (2); DELETE FROM t WHERE id = 2; COMMIT",
    "merge branch": "MERGE BRANCH dev",
    "create branch": "CREATE BRANCH other",
    "drop branch": "DROP BRANCH dev",
    "create reflection": "ALTER TABLE t CREATE AGGREGATE REFLECTION more USING DIMENSIONS (k) MEASURES (id (SUM, MAX))",
    "full refresh": "ALTER TABLE u REFRESH REFLECTIONS",
    "incremental refresh of groups": "ALTER TABLE t REFRESH REFLECTIONS",
    "incremental refresh of rows": "ALTER TABLE v REFRESH REFLECTIONS",
    "set policy": "ALTER TABLE t SET REFRESH NEVER",
    "optimize": "OPTIMIZE TABLE t (MIN_INPUT_FILES = 1)",
    "create laid-out table": "CREATE TABLE fresh {layout} AS FROM t",
    "insert into laid-out table": "INSERT INTO laid VALUES (40, 1)",
    "lay out": "OPTIMIZE TABLE t {layout}",
    "rollback table": "ROLLBACK TABLE t TO SNAPSHOT '{snapshot}'",
    "vacuum": VACUUM,
}
SUMS = "SELECT k, sum(id) FROM t GROUP BY k"


def run_with_fault(folder, sql, mode="once", at=NEVER, options=()):
    """The calls that the process made, what became of the script, and a line about both for a failing test."""
    trace = folder.with_suffix(".trace")
    trace.write_text("")
    faults = {"FAULT_FOLDER": folder, "FAULT_TRACE": trace, "FAULT_AT": str(at), "FAULT_MODE": mode}
    command = [BINARY, folder, "--format", "report", *options, "-c", sql]
    variables = environment() | faults | preloading(LIBRARY)
    run = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=TIMEOUT)
    calls = [tuple(line.split(" ", 1)) for line in trace.read_text().splitlines()]
    reports = [json.loads(line) for line in run.stdout.splitlines()]
    errors = "".join(line for line in run.stderr.splitlines(keepends=True) if not line.startswith("Notice:"))
    errors += "".join(report["error"]["message"] for report in reports if "error" in report)
    if errors:
        outcome = "in doubt" if "may or may not have been saved" in errors else "failed"
    else:
        outcome = "acknowledged" if len(reports) == sql.count(";") + 1 else "killed"
    story = f"{mode} at call {at} {calls[at - 1 : at]}: {outcome}. {errors}"
    assert at == NEVER or len(calls) >= at, "no fault was met"
    assert run.returncode == (-signal.SIGKILL if mode == "kill" else 1 if errors else 0), story
    assert not errors or (str(folder) in errors and "INTERNAL" not in errors), story
    return calls, outcome, story


def answers(lake, queries):
    def answer(sql):
        try:
            found = lake.run(sql)
        except SqlError as error:
            assert "does not exist" in str(error) or "has expired" in str(error)
            return None
        return sorted(found.rows, key=str), found.reflections

    return {sql: answer(sql) for sql in queries}


@dataclass
class Trial:
    calls: list  # Pairs of kind and path.
    outcome: str
    story: str
    files: set  # Just after the process ended.
    state: dict  # As the next process sees it.
    aftermath: dict  # After more writes and a VACUUM.


class Origin:
    """A closed lake, and trials on copies of it."""

    def __init__(self, folder):
        self.folder = folder
        workload = folder.with_name("workload.sql")
        workload.write_text("FROM t WHERE id % 2 = 0")
        self.layout = f"LAYOUT BY WORKLOAD FROM '{workload}' WITH (block_rows = 16)"
        with Lake(folder) as lake:
            self.commit = lake.run(SETUP[0], "SHOW LOG").rows[0][0]
            self.snapshot = lake.run("SELECT snapshot_id FROM TABLE(table_history('t'))").value
            lake.run(*(sql.format(layout=self.layout) for sql in SETUP[1:]))

    def look(self, lake):
        branches = [name for _, name, _ in lake.run("SHOW BRANCHES").rows]
        queries = [
            *(f"FROM t AT BRANCH {name}" for name in branches),
            f'FROM t AT COMMIT "{self.commit}"',
            "FROM u",
            "FROM laid WHERE id % 2 = 0",
            "SELECT dataset_name, blocks, files_without_bits FROM sys.layouts",
            "FROM fresh" if ("fresh",) in lake.run("SHOW TABLES").rows else "SELECT 'no more tables'",
            SUMS,
            "SELECT /*+ choose_reflections(copy) */ * FROM v",
            "SELECT reflection_name, is_fresh, refresh_method FROM sys.reflections",
            "FROM sys.refresh_policies",
            "SELECT content, record_count FROM TABLE(table_files('t'))",
        ]
        return answers(lake, queries) | {"commits": len(lake.run("SHOW LOG").rows)}

    def trial(self, sql, mode="once", at=NEVER, options=()):
        folder = shutil.copytree(self.folder, self.folder.with_name(f"{mode} {at}"))
        sql = sql.format(snapshot=self.snapshot, layout=self.layout)
        calls, outcome, story = run_with_fault(folder, sql, mode, at, options)
        files = {str(path.relative_to(folder)) for path in folder.glob("*/**/*")}
        try:
            with Lake(folder) as lake:
                state = self.look(lake)
                lake.run("INSERT INTO t (id, k) VALUES (99, 0)", VACUUM)
                aftermath = answers(lake, ["FROM t", "FROM u", SUMS])
        except SqlError as error:
            error.add_note(story)
            raise
        aftermath["files"] = len(stored_files(folder))
        shutil.rmtree(folder)
        return Trial(calls, outcome, story, files, state, aftermath)


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    return Origin(tmp_path_factory.mktemp("faults") / "lake")


def unsynced(trial):
    """What a power cut could lose of the tables' files and folders that the process made."""
    pending = set()
    for kind, path in trial.calls:
        if kind == "sync":
            pending -= {each for each in pending if each[0] == path}
        elif path in trial.files and kind != "remove":
            pending.add((str(Path(path).parent) if kind == "create" else path, path))
    return pending


def strikes(change, calls, seed):
    """By default each call of a statement fails once, and the other modes take a share of them."""
    numbers = range(1, len(calls) + 1)
    if IS_THOROUGH or change == "insert":
        return [(mode, at) for mode in MODES for at in numbers]
    # These open and close the lake, whatever the statement.
    numbers = [at for at in numbers if calls[at - 1][1] not in ("catalog.db", "catalog.db-shm")]
    # The first sync of the log starts it, and the last is for closing.
    commits = [at for at in numbers if calls[at - 1] == ("sync", "catalog.db-wal")][1:-1]
    return [("once", at) for at in numbers] + [
        (mode, at)
        for turn, mode in enumerate(MODES[1:], seed)
        for at in numbers
        if at in commits or (at + turn) % 7 == 0
    ]


@pytest.mark.parametrize("change", CHANGES)
def test_fault_leaves_the_lake_wholly_old_or_wholly_new(origin, change, seed):
    sql = CHANGES[change]
    old, new = origin.trial("SELECT 1"), origin.trial(sql)
    assert new.outcome == "acknowledged" and old.state != new.state and not unsynced(new)
    assert ("INCREMENTAL" in str(new.state)) == change.startswith("incremental")
    allowed = {"acknowledged": [new], "failed": [old], "in doubt": [old, new], "killed": [old, new]}

    def check(strike):
        trial = origin.trial(sql, *strike)
        # A vacuum expires commits before it removes their files. The next one removes the rest.
        candidates = [new] if change == "vacuum" and "Cannot remove" in trial.story else allowed[trial.outcome]
        assert trial.state in [each.state for each in candidates], trial.story
        is_new = trial.state == new.state
        assert trial.aftermath == (new if is_new else old).aftermath, trial.story
        # A kill cuts the trace short, and so shows what was durable by the time of the commit.
        assert not (is_new and unsynced(trial)), trial.story
        return trial.outcome, is_new

    with ThreadPoolExecutor(WORKERS) as pool:
        results = list(pool.map(check, strikes(change, new.calls, seed)))
    print(f"{len(results)} faults")
    # Only a statement that waits for its commit to be durable can be in doubt about it.
    assert {("failed", False), ("in doubt", True), ("killed", True), ("acknowledged", True)} <= set(results)


def test_process_that_met_a_fault_goes_on(origin):
    first = "INSERT INTO u VALUES (2)"
    calls, outcomes = origin.trial(first).calls, set()
    opened, closing = [kind for kind, _ in calls].index("create"), calls.index(("write", "catalog.db"))
    for at in range(opened + 1, closing):
        trial = origin.trial(f"{first}; {VACUUM}; INSERT INTO u VALUES (4)", at=at, options=["--keep-going"])
        sums = {"acknowledged": [7], "failed": [5], "in doubt": [5, 7]}[trial.outcome]
        assert sum(int(a) for (a,) in trial.state["FROM u"][0]) in sums, trial.story
        outcomes.add(trial.outcome)
    assert {"failed", "in doubt"} <= outcomes


@pytest.mark.parametrize("mode", MODES)
def test_lake_whose_creation_met_a_fault_opens(tmp_path, mode, seed):
    def check(at):
        _, _, story = run_with_fault(tmp_path / str(at), "SELECT 1", mode, at)
        run = shell(tmp_path / str(at), "--format", "csv", "-c", "CREATE TABLE t AS SELECT 42; FROM t")
        assert (run.stdout.split()[-1:], run.stderr) == (["42"], ""), story

    numbers = range(1, len(run_with_fault(tmp_path / "sound", "SELECT 1")[0]) + 1)
    assert len(numbers) > 10
    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(check, numbers if IS_THOROUGH else numbers[seed % 3 :: 3]))


def test_insert_that_read_a_reflection_is_not_run_again_when_in_doubt(tmp_path, monkeypatch):
    monkeypatch.setattr(f"{__name__}.environment", lambda strict=environment: strict(False))
    with Lake(tmp_path / "lake") as lake:
        lake.run(*SETUP[:2], "CREATE TABLE totals (k BIGINT, total HUGEINT)")
    sql = "INSERT INTO totals " + SUMS.replace("SELECT", "SELECT /*+ choose_reflections(sums) */")
    calls, _, _ = run_with_fault(shutil.copytree(lake.folder, tmp_path / "trial"), sql)
    commit = [at for at, call in enumerate(calls, 1) if call == ("sync", "catalog.db-wal")][-2]
    _, outcome, story = run_with_fault(shutil.copytree(lake.folder, tmp_path / "struck"), sql, at=commit)
    assert outcome == "in doubt", story
