"""Runs one random lake's queries with reflections and without, and reduces any mismatch to a short script."""

import random
import tempfile
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
from client import Lake, SqlError
from comparison import difference
from oracle import Oracle

from .queries import Generator
from .reflections import random_reflection
from .schema import random_star

# Tables are tiny, and other trials want the other cores.
ONE_THREAD = "SET threads = 1"


def run_trial(seed, count, features):
    """Counts of the outcomes, and a script for the first mismatch, if any."""
    outcomes, history = Counter(), []
    with _new_lake() as lake:
        for statements, queries in _rounds(random.Random(seed), count, features):
            for sql in statements:
                history.append(sql)
                try:
                    lake.run(sql)
                except (SqlError, AssertionError) as error:
                    if "Overflow" in str(error):  # A computed column may not fit its type.
                        return outcomes, None
                    return outcomes, _script(seed, str(error), history)
            if mismatch := _first_mismatch(lake, queries, outcomes):
                query, problem = mismatch
                if "INTERNAL" in problem and _defeats_duckdb(history, query):
                    return outcomes + Counter(invalid=1), None
                shown = [*query.statements, "SET use_reflections = false", *query.statements]
                return outcomes, _script(seed, problem, _reduced(history, query) + shown)
    return outcomes, None


def _rounds(draw, count, features):
    """Pairs of statements and the queries that follow them: on fresh reflections, stale ones and refreshed ones."""
    star = random_star(draw)
    tables = list({role.table.name: role.table for role in star}.values())
    reflections = [random_reflection(draw, f"r{number}", star, features) for number in range(draw.randint(2, 5))]
    generator = Generator(draw, star, reflections, features)
    queries = [generator.query() for _ in range(count)]
    stale, refreshed = count * 60 // 100, count * 63 // 100

    creations = [f"CREATE TABLE {table.name} AS {table.select(0, table.rows)}" for table in tables]
    yield creations + [sql for reflection in reflections for sql in reflection.statements], queries[:stale]
    # The same rows again, or new ones: either may break or mend the proof that a join can be dropped.
    changed = draw.choice(tables)
    start = draw.choice([0, changed.rows])
    yield [f"INSERT INTO {changed.name} {changed.select(start, start + 2)}"], queries[stale:refreshed]
    owned = [one for one in reflections if "EXTERNAL" not in one.statements[-1]]
    yield [f"ALTER {reflection.anchor} REFRESH REFLECTIONS" for reflection in owned], queries[refreshed:]


@contextmanager
def _new_lake():
    with tempfile.TemporaryDirectory() as folder:
        lake = Lake(Path(folder) / "lake")
        try:
            lake.run(ONE_THREAD)
            yield lake
        finally:
            if lake.process.poll() is None:  # Or else it crashed, which has been reported.
                lake.close()


def _first_mismatch(lake, queries, outcomes):
    """The first query that goes wrong, and how."""
    lake.run("SET use_reflections = false")
    expected = []
    try:
        for query in queries:
            expected.append(_answers(lake, query))
        lake.run("SET use_reflections = true")
        for query, plain in zip(queries, expected, strict=True):
            actual = _answers(lake, query)
            if problem := _compare(query, actual, plain, outcomes):
                return query, problem
    except (AssertionError, SqlError) as crash:
        return query, str(crash)
    return None


def _answers(lake, query):
    """An answer for each statement, or the first error. An internal one ends the trial, as it spoils the lake."""
    try:
        return [lake.run(sql) for sql in query.statements]
    except SqlError as error:
        if "INTERNAL" in str(error):
            raise
        return error


def _compare(query, actual, expected, outcomes):
    """What is wrong with the query's answers, if anything."""
    if isinstance(expected, SqlError):
        outcomes["invalid"] += 1
        return None
    if isinstance(actual, SqlError):
        return f"only with reflections: {actual}"
    outcomes["compared"] += 1
    jobs = [answer.job for answer in actual[-2:]]
    outcomes["rewritten"] += any(job["reflections"] for job in jobs)
    outcomes["starflake"] += any(job["starflake"] for job in jobs)
    for ours, plain in zip(actual, expected, strict=True):
        if problem := difference(ours, plain, query.ordered, query.rounded):
            return f"reading {ours.reflections}: {problem}"
    return None


def _defeats_duckdb(history, query):
    """DuckDB 1.5.1 itself fails to plan some joins with a condition over several tables."""
    oracle = Oracle()
    try:
        for sql in [*(sql for sql in history if not sql.startswith("ALTER")), *query.statements]:
            oracle.run(sql)
    except duckdb.Error as error:
        return isinstance(error, duckdb.InternalException)
    finally:
        oracle.connection.close()
    return False


def _reduced(history, query):
    """Leaves out each statement without which the query still goes wrong."""
    for position in reversed(range(len(history))):
        shorter = history[:position] + history[position + 1 :]
        with suppress(SqlError), _new_lake() as lake:
            if shorter:
                lake.run(*shorter)
            if _first_mismatch(lake, [query], Counter()):
                history = shorter
    return history


def _script(seed, problem, statements):
    comments = [f"-- {line}" for line in f"Trial {seed}: {problem}".partition("\n\nStack Trace")[0].splitlines()]
    return "\n".join(comments + [f"{sql};" for sql in (ONE_THREAD, *statements)])
