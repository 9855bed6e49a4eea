"""B8: a raw reflection on CSV and JSON files. Also the check of a large folder for changes, and reading PostgreSQL."""

import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from importlib import import_module
from pathlib import Path

from . import data
from .answers import Rows, require_agreement
from .dashboards import REFLECTION, SHIPPING
from .data import Dataset, literal
from .duckdb_peer import DuckDB, DuckDBProcess, copy_statement, parquet_views
from .options import Options
from .paths import ROOT, cached, scratch
from .report import Report, Target
from .shell import Shell, ShellProcess, prepared_lake
from .timing import OURS, PARQUET, Engine, Query, Timings, Workload, race

DUCKDB = PARQUET
PLAIN = "no reflection"
FIND = "find"
COPY = "COPY BINARY"
FILES = 10_000


def run(options: Options, report: Report) -> None:
    for extension in ("csv", "json"):
        _race_on_file(_dataset(options), extension, options, report)


def run_listing(options: Options, report: Report) -> None:
    """The whole query counts, of which listing the files is nearly all."""
    report.section(f"{FILES:,} files")
    with scratch() as folder, closing(Shell(folder / "lake")) as shell:
        files = folder / "events"
        files.mkdir()
        for number in range(FILES):
            (files / f"{number:05}.csv").write_text(f"kind,amount\n{number % 7},1\n")
        shell.run(f"CREATE SOURCE events TYPE files (path = {literal(files)})")
        shell.run(
            f"ALTER TABLE events.events CREATE AGGREGATE REFLECTION {REFLECTION}"
            " USING DIMENSIONS (kind) MEASURES (amount)"
        )
        shell.reflections = [REFLECTION]
        find = _Program(lambda: subprocess.check_output(["find", files, "-printf", r"%p %s %T@\n"]))
        rounds = options.repeats or 30
        queries = [f"SELECT sum(amount) FROM events.events WHERE kind < {7 + number}" for number in range(rounds)]
        warm = _alternate("warm", {OURS: shell, FIND: find}, queries, [[FILES]])
        cold = _alternate("cold", {OURS: ShellProcess(folder / "lake", [REFLECTION]), FIND: find}, queries, [[FILES]])
    report.medians(warm)
    report.slowdown(warm, FIND, Target.at_most(2))
    report.medians(cold)
    report.figure(f"a new process's time against {FIND}", cold.mean(OURS) / cold.mean(FIND))


def run_postgres(options: Options, report: Report) -> None:
    """We decode each value, where psql throws the bytes away."""
    dataset = _dataset(options)
    report.section(f"PostgreSQL {dataset.name}")
    if not (ROOT / ".deps/servers").is_dir():
        print("Skipped: `make test-interop` installs the server.")
        return
    with closing(DuckDB()) as duckdb:
        lineitem = literal(dataset.files["lineitem"])
        columns = ", ".join(f"{name} {kind}" for name, kind, *_ in duckdb.run(f"DESCRIBE FROM {lineitem}"))
        counts = duckdb.run(f"SELECT count(COLUMNS(*)) FROM {lineitem}")
    sys.path.append(str(ROOT / "tests/interop"))
    with (
        import_module("postgres").Postgres(log_statement="none") as server,
        scratch() as folder,
        closing(Shell(folder / "lake", [])) as shell,
        _text_file(dataset, "csv").open("rb") as rows,
    ):
        server.sql(f"CREATE TABLE lineitem ({columns})")
        server.psql("-c", "COPY lineitem FROM STDIN (FORMAT csv, HEADER)", stdin=rows, check=True)
        server.sql("VACUUM (FREEZE, ANALYZE) lineitem; CHECKPOINT")
        password = folder / "password"
        password.touch(0o600)
        password.write_text(server.password)
        shell.run(
            f"CREATE SOURCE pg TYPE postgres (host = '{server.host}', port = {server.port}, database = 'postgres',"
            f" user = '{server.user}', password = file({literal(password)}))"
        )
        statement = "COPY lineitem TO STDOUT (FORMAT binary)"
        copy = _Program(lambda: server.psql("-c", statement, stdout=subprocess.DEVNULL, check=True))
        queries = ["SELECT count(COLUMNS(*)) FROM pg.lineitem"] * (options.repeats or 5)
        timings = _alternate("all columns", {OURS: shell, COPY: copy}, queries, counts)
    report.medians(timings)
    report.speedup(timings, COPY, Target.at_least(0.8))


def _dataset(options: Options) -> Dataset:
    """SF1 at most, since DuckDB parses the whole file for each query."""
    return data.tpch(min(1, *options.scales))


def _text_file(dataset: Dataset, extension: str) -> Path:
    name = f"lineitem.{extension}"

    def write(folder: Path) -> None:
        with closing(DuckDB()) as duckdb:
            duckdb.run(copy_statement(dataset.files["lineitem"], folder / name))

    return cached(f"{dataset.name}/{extension}", dataset.fingerprint, write) / name


def _race_on_file(dataset: Dataset, extension: str, options: Options, report: Report) -> None:
    report.section(f"B8 {dataset.name} {extension}")
    file = _text_file(dataset, extension)
    statements = [
        data.view_statement("lineitem", file),
        f"ALTER VIEW lineitem CREATE RAW REFLECTION {REFLECTION} USING DISPLAY (*) LOCALSORT BY (l_shipdate)",
    ]
    lake = prepared_lake(dataset, f"{extension}-reflection", statements)
    workload = SHIPPING.workload(options.seed)
    with ExitStack() as stack:
        sides: dict[str, Engine] = {
            OURS: stack.enter_context(closing(Shell(lake, [REFLECTION]))),
            DUCKDB: stack.enter_context(closing(DuckDB())),
            PLAIN: stack.enter_context(closing(Shell(lake, []))),
        }
        sides[PLAIN].run("SET use_reflections = false")
        race({OURS: sides[OURS]}, _naming(file, workload, 1))  # Warms our caches.
        race(sides, _naming(file, workload, 1)[:1])  # Brings the file into the system's cache.
        warm = race(sides, _naming(file, workload, options.repeats or 3))
    processes: dict[str, Engine] = {
        OURS: ShellProcess(lake, [REFLECTION]),
        DUCKDB: DuckDBProcess(parquet_views(Dataset("no-tables", {}))),
    }
    cold = race(processes, _naming(file, workload, options.repeats or 1))
    report.medians(warm)
    report.speedup(warm, DUCKDB, Target.at_least(30) if dataset.scale == 1 else None)
    report.figure(f"speed with {PLAIN}", warm.mean(DUCKDB) / warm.mean(PLAIN))
    report.medians(cold)
    report.figure("speed of a new process", cold.mean(DUCKDB) / cold.mean(OURS))


def _naming(file: Path, workload: Workload, rounds: int) -> list[list[Query]]:
    """Batches of one query each, which names the file itself."""
    queries = [query for _ in range(rounds) for query in workload.next_round()]
    return [[Query(query.template, query.sql.replace("FROM lineitem", f"FROM {literal(file)}"))] for query in queries]


class _Program:
    """A peer that does the same work whatever the query, and gives no rows."""

    def __init__(self, work: Callable[[], object]) -> None:
        self._work = work

    def run(self, sql: str) -> Rows:
        self._work()
        return []


def _alternate(name: str, sides: Mapping[str, Engine], queries: list[str], expected: Rows) -> Timings:
    """As `race`, where only we have an answer to check."""
    for engine in sides.values():
        engine.run(f"{queries[0]} LIMIT 1")  # Warms the caches, with a text of its own.
    timings = Timings()
    for turn, sql in enumerate(queries):
        answers = {side: timings.record(name, side, sides[side], sql) for side in list(sides)[:: -1 if turn % 2 else 1]}
        require_agreement({"the data": expected, OURS: answers[OURS]}, sql)
    return timings
