"""Damaged metadata gives the right answer or an error that names the file, and VACUUM never makes it worse.

MIRRORLAKE_FLIPS sets how many bytes of each file are changed, one at a time.
"""

import json
import os
import random
import re
import shutil
from pathlib import Path

import pytest
from client import Lake, shell, stored_files

FLIPS = int(os.environ.get("MIRRORLAKE_FLIPS", "3"))
VACUUM = "VACUUM CATALOG OLDER_THAN '2999-01-01'"
SETUP = [
    "CREATE TABLE t AS SELECT i AS id, i % 3 AS k FROM range(30) r(i)",
    "INSERT INTO t VALUES (40, 1)",
    "DELETE FROM t WHERE id = 7",
    "CREATE BRANCH dev",
    "UPDATE t AT BRANCH dev SET k = 2 WHERE id = 9",
    VACUUM,  # Every file that is left is needed.
]
SUMS = "ALTER TABLE t CREATE AGGREGATE REFLECTION sums USING DIMENSIONS (k) MEASURES (id (SUM))"
BY_K = "SELECT k, sum(id) FROM t GROUP BY k ORDER BY k"
QUERIES = ["FROM t ORDER BY id", "FROM t AT BRANCH dev ORDER BY id", "SELECT count(*) FROM t WHERE id > 5", BY_K]
KINDS = {
    "table metadata": lambda file: file.suffix == ".json",
    "manifest list": lambda file: file.name.startswith("snap-"),
    "manifest": lambda file: file.suffix == ".avro" and not file.name.startswith("snap-"),
    "data or deletes": lambda file: file.suffix == ".parquet",
}


def ask(folder, statements):
    """The rows or the error of each statement, in a new process."""
    run = shell(folder, "--format", "report", "--keep-going", stdin=";\n".join(statements))
    assert run.returncode in (0, 1), run.stderr
    reports = [json.loads(line) for line in run.stdout.splitlines()]
    answers = [report["error"]["message"] if "error" in report else report["rows"] for report in reports]
    return answers or [run.stderr] * len(statements)


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    with Lake(tmp_path_factory.mktemp("corruption") / "lake") as lake:
        lake.run(*SETUP, SUMS)
    return lake.folder


@pytest.fixture
def folder(origin, tmp_path):
    return shutil.copytree(origin, tmp_path / "lake")


def cuts(content, rng):
    for size in (0, rng.randrange(1, len(content)), len(content) - 1):
        yield f"cut to {size} bytes", content[:size]


def flips(content, offsets, rng):
    for offset in offsets:
        byte = content[offset] ^ 1 << rng.randrange(8)
        yield f"byte {offset} set to {byte}", content[:offset] + bytes([byte]) + content[offset + 1 :]


def lies(answers, expected, file):
    """Those that are neither right nor an error that names the file."""
    return [
        answer
        for answer, right in zip(answers, expected, strict=True)
        if answer != right and not (isinstance(answer, str) and file.name in answer and "INTERNAL" not in answer)
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_damaged_file_of_a_table_gives_an_error_that_names_it(folder, kind, seed):
    rng, expected = random.Random(seed), ask(folder, QUERIES)
    files = sorted(filter(KINDS[kind], stored_files(folder / "tables")))
    assert len(files) > 1
    for file in files:
        content = file.read_bytes()
        offsets = rng.sample(range(len(content)), 0 if file.suffix == ".parquet" else FLIPS)  # It has no checksums.
        for damage, spoiled in [*cuts(content, rng), *flips(content, offsets, rng), ("deleted", None)]:
            file.unlink() if spoiled is None else file.write_bytes(spoiled)
            answers = ask(folder, QUERIES)
            assert not lies(answers, expected, file), f"{file.name} {damage}"
            assert answers != expected, f"{file.name} {damage}"
        file.write_bytes(content)
    assert ask(folder, QUERIES) == expected


@pytest.mark.parametrize("kind", ["table metadata", "manifest list", "manifest"])
def test_vacuum_removes_nothing_of_a_table_with_damaged_metadata(folder, kind, seed):
    needed = stored_files(folder / "tables").keys()
    expected = ask(folder, QUERIES)
    # The tag keeps main's files in use, and the inserts leave some that are not.
    ask(folder, ["CREATE TAG kept", *["INSERT INTO t VALUES (NULL, NULL)"] * 2])
    before, rng = stored_files(folder).keys(), random.Random(seed)
    for file in sorted(filter(KINDS[kind], needed)):
        content = file.read_bytes()
        for damage, spoiled in [("cut", content[:-1]), *flips(content, [rng.randrange(len(content))], rng)]:
            file.write_bytes(spoiled)
            run = shell(folder, "-c", VACUUM)
            assert run.returncode == 0 and file.name in run.stdout + run.stderr, damage
            assert stored_files(folder).keys() == before, damage
        file.write_bytes(content)
    assert ask(folder, [VACUUM, "USE TAG kept", *QUERIES])[2:] == expected
    assert needed <= stored_files(folder).keys() < before


def catalog_cuts(content, rng):
    yield from cuts(content, rng)
    for size in range(4096, len(content), 4096):
        yield f"cut to {size} bytes", content[:size]


def catalog_flips(content, rng):
    """Most of a page is empty, and the pages that matter most are the emptiest."""
    for page in range(0, len(content), 4096):
        used = [offset for offset in range(page, page + 4096) if content[offset]]
        yield from flips(content, rng.sample(used, min(FLIPS, len(used))), rng)


def key_flips(content, rng):
    """In the name, kind and commit of each branch, and wherever else that commit is named."""
    branches = re.findall(rb"(main|dev)(branch)([0-9a-f]{32})", content)
    assert len(branches) >= 2
    for key in sorted({key for branch in branches for key in branch}):
        yield from flips(content, [rng.randrange(*match.span()) for match in re.finditer(key, content)], rng)


@pytest.mark.parametrize("damages", [catalog_cuts, catalog_flips, key_flips], ids=["cut", "changed", "keys"])
def test_damaged_catalog_gives_no_wrong_answer_and_loses_no_file(origin, folder, damages, seed):
    expected, file = ask(folder, QUERIES), folder / "catalog.db"
    files, problems, noticed = stored_files(folder / "tables").keys(), {}, 0
    for damage, spoiled in damages(file.read_bytes(), random.Random(seed)):
        shutil.rmtree(folder)
        shutil.copytree(origin, folder)
        file.write_bytes(spoiled)
        *answers, _ = ask(folder, [*QUERIES, VACUUM])
        noticed += answers != expected
        lost = files - stored_files(folder).keys()
        if found := lies(answers, expected, file)[:1] + [f"VACUUM removed {len(lost)} files"] * bool(lost):
            problems[damage] = found
    assert not problems, "\n".join(f"{damage}: {found}" for damage, found in problems.items())
    assert noticed


@pytest.mark.parametrize("kind", KINDS)
def test_damaged_materialization_of_two_branches_is_bypassed_on_both_until_a_refresh(folder, kind):
    def used_on(branch):
        answer = lake.run(f"USE BRANCH {branch}", BY_K)
        assert answer.rows == expected
        return answer.reflections

    with Lake(folder, strict=False) as lake:
        expected = lake.run("CREATE BRANCH twin", "USE BRANCH twin", SUMS, BY_K).rows
        (shared,) = (folder / "reflections").iterdir()
        (file,) = filter(KINDS[kind], stored_files(shared))
        file.write_bytes(file.read_bytes()[:-1])
        lake.restart()
        assert used_on("main") == []
        assert lake.run("USE BRANCH twin", "SELECT DISTINCT state FROM sys.materializations").value == "FAILED"
        assert used_on("twin") == []
        lake.run("ALTER TABLE t REFRESH REFLECTIONS")
        assert (used_on("twin"), used_on("main")) == (["sums"], [])
        lake.run("ALTER TABLE t REFRESH REFLECTIONS")
        assert (used_on("twin"), used_on("main")) == (["sums"], ["sums"])
        rebuilt = Path(lake.run("SELECT DISTINCT metadata_file FROM sys.materializations").value).parents[1]
        assert list((folder / "reflections").iterdir()) == [rebuilt] != [shared]
