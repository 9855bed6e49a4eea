"""Runs the scripts of tests/cases, each in an empty lake and, without its reflection statements, in plain DuckDB.

The query after `-- check NAME: EXPECTATION` must give DuckDB's answer. The expectation is `uses R1,R2` (at least
those reflections serve it), `none` or `any`. A statement ends with the line that ends in a semicolon.
"""

import re
from functools import cache
from pathlib import Path

import pytest
from client import SqlError
from oracle import Pair

SCRIPTS = sorted((Path(__file__).parents[1] / "cases").glob("*.sql"))
CHECK = re.compile(r"^-- check (\w+): (.+)$", re.MULTILINE)
FOR_THE_LAKE = re.compile(r"ALTER (TABLE|VIEW) \S+ (CREATE \w+ REFLECTION|REFRESH REFLECTIONS|DROP REFLECTION)")


def statements(script):
    """Each with the check that precedes it, if any."""
    check, lines = None, []
    for line in script.read_text(encoding="utf-8").splitlines():
        if line.startswith("--"):
            check = CHECK.match(line) or check
        elif line.strip():
            lines.append(line)
            if line.rstrip().endswith(";"):
                yield check, "\n".join(lines).rstrip().removesuffix(";")
                check, lines = None, []


def is_ordered(sql):
    removed = 1
    while removed:
        sql, removed = re.subn(r"\([^()]*\)", "", sql)
    return bool(re.search(r"\bORDER\s+BY\b", sql, re.IGNORECASE))


def verify(pair, sql, expectation):
    used = pair.check(sql, uses=[] if expectation == "none" else None, ordered=is_ordered(sql)).reflections
    if expectation not in ("none", "any"):
        assert set(re.findall(r"\w+", expectation.removeprefix("uses "))) <= set(used), sql


def prepare(pair, sql):
    """What stops the rest of the script, if this statement fails."""
    try:
        (pair.lake if FOR_THE_LAKE.match(sql) else pair).run(sql)
    except SqlError as error:
        return error
    return None


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """Of a script: by check, what to raise, if anything. A script runs once, since its checks depend on its order."""

    @cache
    def run(script):
        raised, obstacle = {}, None
        with Pair(tmp_path_factory.mktemp(script.stem) / "lake") as pair:
            for check, sql in statements(script):
                if not check:
                    obstacle = obstacle or prepare(pair, sql)
                    continue
                raised[check[1]] = obstacle
                if not obstacle:
                    try:
                        verify(pair, sql, check[2].strip())
                    except (AssertionError, SqlError) as error:
                        raised[check[1]] = error
        return raised

    return run


@pytest.mark.parametrize(
    ("script", "name"),
    [
        pytest.param(script, name, id=f"{script.stem}/{name}")
        for script in SCRIPTS
        for name, _ in CHECK.findall(script.read_text(encoding="utf-8"))
    ],
)
def test_case(outcomes, script, name):
    if raised := outcomes(script)[name]:
        raise raised
