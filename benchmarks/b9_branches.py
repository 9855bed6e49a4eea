"""B9: branching, committing and merging cost the same in a large lake, as do inserts and plans after many inserts."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from .answers import Rows
from .options import Options
from .paths import scratch
from .report import Report, Target
from .shell import Shell, ShellProcess
from .timing import OURS, Engine, Query, race

MANY = 10_000
SMALL = "small lake"
EVENTS = "CREATE TABLE events (id BIGINT, kind VARCHAR, amount DECIMAL(9, 2))"
REFLECTION = "ALTER TABLE events CREATE AGGREGATE REFLECTION by_kind USING DIMENSIONS (kind) MEASURES (amount)"

type Round = Callable[[int], list[Query]]


def run(options: Options, report: Report) -> None:
    rounds = options.repeats or 30
    with scratch() as folder:
        tables = [_lake(folder / f"tables-{count}", _tables(count)) for count in (MANY, 10)]
        _compare(report, f"B9 {MANY:,} tables", tables, _branch_and_merge, rounds, Target.at_most(2))

        large, hundred, ten = (_lake(folder / f"commits-{count}", _inserts(count)) for count in (MANY, 100, 10))
        _compare(report, f"B9 {MANY:,} commits", [large, ten], _branch_and_merge, rounds, Target.at_most(2))
        _compare(report, f"{MANY:,} inserts", [large, hundred], _insert_and_plan, rounds, Target.at_most(3))
        _compare(report, f"{MANY:,} inserts cold", [large, hundred], _insert_and_plan, 10, Target.at_most(3), cold=True)
        for lake in (large, hundred):
            _lake(lake, [REFLECTION])
        _compare(report, f"{MANY:,} reflected", [large, hundred], _plan, rounds, Target.at_most(3))


def _compare(
    report: Report, title: str, lakes: Sequence[Path], queries: Round, rounds: int, target: Target, cold: bool = False
) -> None:
    report.section(title)
    with ExitStack() as stack:
        engines: list[Engine] = [
            _Unchecked(ShellProcess(lake, []) if cold else stack.enter_context(closing(Shell(lake)))) for lake in lakes
        ]
        timings = race(dict(zip((OURS, SMALL), engines, strict=True)), [queries(number) for number in range(rounds)])
    report.medians(timings)
    for name in timings.templates:
        report.figure(f"{name} against the {SMALL}", timings.median(name, OURS) / timings.median(name, SMALL), target)


class _Unchecked:
    """Hashes and plans differ between two lakes, so only the answers of queries are compared."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def run(self, sql: str) -> Rows:
        rows = self._engine.run(sql)
        return rows if sql.startswith("SELECT") else []


def _branch_and_merge(number: int) -> list[Query]:
    """Both sides append, so the merge has to compare files."""
    first = 2 * MANY + 2 * number
    return [
        Query("create branch", f"CREATE BRANCH b{number}"),
        Query("commit", _insert(first, f"events AT BRANCH b{number}")),
        Query("commit", _insert(first + 1)),
        Query("merge", f"MERGE BRANCH b{number}"),
        Query("read", f"SELECT * FROM events WHERE id IN ({first}, {first + 1}) ORDER BY id"),
    ]


def _insert_and_plan(number: int) -> list[Query]:
    """Each plan is the first on a new version of the table."""
    return [Query("insert", _insert(3 * MANY + number)), *_plan(number)]


def _plan(number: int) -> list[Query]:
    return [Query("plan", f"EXPLAIN SELECT kind, sum(amount) FROM events WHERE kind <> 'k{number}' GROUP BY kind")]


def _insert(number: int, table: str = "events") -> str:
    return f"INSERT INTO {table} VALUES ({number}, 'k{number % 7}', {number % 1000}.25)"


def _inserts(count: int) -> list[str]:
    return [EVENTS, *map(_insert, range(count))]


def _tables(count: int) -> list[str]:
    return ["BEGIN", EVENTS, *(f"CREATE TABLE t{number} (a INTEGER)" for number in range(1, count)), "COMMIT"]


def _lake(folder: Path, statements: Sequence[str]) -> Path:
    with closing(Shell(folder)) as shell:
        for statement in statements:
            shell.run(statement)
    return folder
