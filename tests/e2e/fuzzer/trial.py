"""Runs random queries on a lake with reflections and layouts and on one without, and reduces any mismatch."""

import random
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
from client import Lake, SqlError
from comparison import difference
from oracle import Oracle

from .layouts import laid_out_tables, without_layout, workload_file
from .queries import Generator
from .reflections import random_reflection
from .schema import random_star

# Tables are tiny, and other trials want the other cores.
ONE_THREAD = "SET threads = 1"


def run_trial(seed, count, features):
    """Counts of the outcomes, and a script for the first mismatch, if any."""
    outcomes, history = Counter(), []
    with _new_lake() as lake, _new_lake() as plain:
        for statements, queries in _rounds(random.Random(seed), count, features):
            for sql in statements:
                history.append(sql)
                try:
                    _apply(lake, plain, sql)
                except (SqlError, AssertionError) as error:
                    if "Overflow" in str(error):  # A computed column may not fit its type.
                        return outcomes, None
                    return outcomes, _script(seed, str(error), history)
            if mismatch := _first_mismatch(lake, plain, queries, outcomes):
                query, problem = mismatch
                if "INTERNAL" in problem and _defeats_duckdb(history, query):
                    return outcomes + Counter(invalid=1), None
                return outcomes, _script(seed, problem, _reduced(history, query) + query.statements)
    return outcomes, None


def _rounds(draw, count, features):
    """Pairs of statements and the queries that follow them: on tables, then on fresh, stale and renewed reflections."""
    star = random_star(draw)
    tables = list({role.table.name: role.table for role in star}.values())
    reflections = [random_reflection(draw, f"r{number}", star, features) for number in range(draw.randint(2, 5))]
    generator = Generator(draw, star, reflections, features)
    queries = [generator.query() for _ in range(count)]
    fresh, stale, refreshed = (count * percent // 100 for percent in (12, 62, 67))
    statements = [sql for reflection in reflections for sql in reflection.statements]
    views = [sql for sql in statements if sql.startswith("CREATE VIEW")]

    if "layouts" in features:
        # Some of the queries to come, and some that only resemble them.
        workload = draw.choices(queries, k=20) + [generator.query() for _ in range(10)]
        creations = [workload_file(workload), *laid_out_tables(draw, tables)]
    else:
        creations = [f"CREATE TABLE {table.name} AS {table.select(0, table.rows)}" for table in tables]
    yield creations + views, queries[:fresh]
    yield [sql for sql in statements if sql not in views], queries[fresh:stale]
    # The same rows again, or new ones: either may break or mend the proof that a join can be dropped.
    changed = draw.choice(tables)
    start = draw.choice([0, changed.rows])
    yield [f"INSERT INTO {changed.name} {changed.select(start, start + 2)}"], queries[stale:refreshed]
    owned = [one for one in reflections if "EXTERNAL" not in one.statements[-1]]
    yield [f"ALTER {reflection.anchor} REFRESH REFLECTIONS" for reflection in owned], queries[refreshed:]


@contextmanager
def _new_lake():
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as messages:
        lake = Lake(Path(folder) / "lake", cwd=folder, stderr=messages)
        try:
            lake.run(ONE_THREAD)
            yield lake
        finally:
            try:
                if lake.process.poll() is None:  # Or else it crashed, which has been reported.
                    lake.close()
            finally:
                messages.seek(0)
                sys.stderr.writelines(line for line in messages if not line.startswith("Notice: "))


def _plain(statements):
    """Those that make the same tables and views, with no reflection and no layout."""
    return [without_layout(sql) for sql in statements if not sql.startswith(("ALTER", "COPY", "OPTIMIZE"))]


def _apply(lake, plain, sql):
    for each in _plain([sql]):
        plain.run(each)
    try:
        lake.run(sql)
    except SqlError as error:
        if "no usable filter" not in str(error):
            raise
        lake.run(without_layout(sql))


def _first_mismatch(lake, plain, queries, outcomes):
    """The first query that goes wrong, and how."""
    laid_out = {name for (name,) in lake.run("SELECT reflection_name FROM sys.layouts").rows}
    try:
        for query in queries:
            expected, actual = _answers(plain, query), _answers(lake, query)
            if problem := _compare(query, actual, expected, laid_out, outcomes):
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


def _compare(query, actual, expected, laid_out, outcomes):
    """What is wrong with the query's answers, if anything."""
    if isinstance(expected, SqlError):
        outcomes["invalid"] += 1
        return None
    if isinstance(actual, SqlError):
        return f"only with reflections and layouts: {actual}"
    outcomes["compared"] += 1
    jobs = [answer.job for answer in actual[-2:]]
    outcomes["rewritten"] += any(job["reflections"] for job in jobs)
    outcomes["starflake"] += any(job["starflake"] for job in jobs)
    outcomes["skipped"] += _skipped_by_layout(actual[-1].job, expected[-1].job, laid_out)
    for ours, plain in zip(actual, expected, strict=True):
        if problem := difference(ours, plain, query.ordered, query.rounded):
            return f"reading {ours.reflections}: {problem}"
    return None


def _skipped_by_layout(job, plain_job, laid_out):
    """Whether it skipped more rows than in the plain lake, and read no reflection that is sorted in another way."""
    ours, theirs = (each["rows_total"] - each["rows_scanned"] for each in (job, plain_job))
    return ours > theirs and laid_out.issuperset(job["reflections"])


def _defeats_duckdb(history, query):
    """DuckDB 1.5.1 itself fails to plan some joins with a condition over several tables."""
    oracle = Oracle()
    try:
        for sql in _plain(history) + query.statements:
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
        with suppress(SqlError), _new_lake() as lake, _new_lake() as plain:
            for sql in shorter:
                _apply(lake, plain, sql)
            if _first_mismatch(lake, plain, [query], Counter()):
                history = shorter
    return history


def _script(seed, problem, statements):
    comments = [f"-- {line}" for line in f"Trial {seed}: {problem}".partition("\n\nStack Trace")[0].splitlines()]
    return "\n".join(comments + [f"{sql};" for sql in (ONE_THREAD, *statements)])
