"""Tables of unusual shapes: loading them, and queries with and without a reflection, through each interface."""

import itertools
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from .answers import Rows
from .data import literal
from .duckdb_peer import DuckDB, DuckDBProcess
from .options import Options
from .paths import scratch
from .report import Report
from .server import CLIENTS, CREATE_USER, Adbc, Client, PlainFlight, Server
from .shell import Shell, ShellProcess
from .timing import OURS, PARQUET, Engine, Query, Timings, race


@dataclass(frozen=True)
class Shape:
    """A table `t`, which has the columns id, shop, day and amount besides."""

    name: str
    rows: int
    columns: str = ""
    queries: Sequence[tuple[str, str]] = ()  # By name. {n} is a number from 1 up.
    partition: str = ""
    inserts: int = 1
    deletes: int = 0  # Each of a thousandth of the rows, scattered.
    memory_limit: str = ""


COMMON_QUERIES = [
    ("totals", "SELECT shop, sum(amount) FROM t WHERE day > {n} GROUP BY shop ORDER BY shop"),
    ("one row", "SELECT id, amount FROM t WHERE id = {n}"),
]
SUMMARY = "ALTER TABLE t CREATE AGGREGATE REFLECTION r USING DIMENSIONS (shop, day) MEASURES (amount (SUM))"
# Its values come as text from some clients and as objects from others, so only the rows are counted.
MANY_ROWS = "FROM t WHERE id >= {n} LIMIT 2000"
SHAPES = [
    Shape("tiny", 100),
    Shape(
        "1,000 columns",
        50_000,
        "".join(f", (hash(id + {i}) % {10 + i * 7})::INT AS c{i}" for i in range(1000)),
        [("all columns", "FROM t WHERE id = {n}"), ("every sum", "SELECT sum(COLUMNS(*)) FROM t WHERE day > {n}")],
    ),
    Shape(
        "long strings",
        40_000,
        ", array_to_string([md5((id * 200 + i)::TEXT) FOR i IN range(128)], ' ') AS body",
        [
            ("search", "SELECT count(*) FROM t WHERE body LIKE '%abc{n}%'"),
            ("one text", "SELECT body FROM t WHERE id = {n}"),
        ],
    ),
    Shape(
        "nested",
        2_000_000,
        ", {'city': 'c' || id % 500, 'at': {'x': id % 977, 'y': id % 31}} AS place, range(id % 8) AS sizes,"
        " MAP {'a': id % 100, 'b': id % 7} AS tags",
        [
            ("field", "SELECT count(*) FROM t WHERE place.at.x = {n}"),
            ("list", "SELECT sum(len(sizes)) FROM t WHERE day > {n}"),
            ("map", "SELECT count(*) FROM t WHERE tags['a'] = {n}"),
        ],
    ),
    Shape(
        "10,000 partitions",
        1_000_000,
        ", id // 100 AS part",
        [("one partition", "SELECT sum(amount) FROM t WHERE part = {n}")],
        partition="part",
    ),
    Shape("2,000 small files", 1_000_000, inserts=2000),
    Shape("300 deletes", 2_000_000, deletes=300),
    Shape(
        "beyond the cache",
        30_000_000,
        ", hash(id) / 7 AS x, hash(id + 1) / 7 AS y",
        [("doubles", "SELECT count(*) FROM t WHERE x > y * {n}"), ("range", "SELECT count(*) FROM t WHERE x < {n}e16")],
        memory_limit="300MB",
    ),
]


def run(options: Options, report: Report) -> None:
    for shape in SHAPES:
        with scratch() as folder:
            _measure(shape, folder, options.repeats or 5, report)


def _measure(shape: Shape, folder: Path, rounds: int, report: Report) -> None:
    numbers = itertools.count(1)

    def timed(title: str, sides: dict[str, Engine], queries: Sequence[tuple[str, str]]) -> Timings:
        report.section(f"{shape.name}, {title}")
        batches = [[Query(name, sql.format(n=next(numbers)))] for _ in range(rounds) for name, sql in queries]
        timings = race(sides, batches)
        report.medians(timings)
        return timings

    def compare(title: str, sides: dict[str, Engine], queries: Sequence[tuple[str, str]]) -> None:
        report.speedup(timed(title, sides, queries), PARQUET)

    lake, views = folder / "lake", folder / "views.duckdb"
    queries = [*COMMON_QUERIES, *shape.queries]
    with closing(Shell(lake)) as ours, closing(DuckDB(views)) as peer:
        sides: dict[str, Engine] = {OURS: ours, PARQUET: peer}
        _load(shape, folder, sides, report)
        if shape.memory_limit:
            race(sides, [[Query("limit", f"SET memory_limit = '{shape.memory_limit}'")]])
        compare("warm", sides, queries)
        ours.run(SUMMARY)
        is_chosen = ours.answer(queries[0][1].format(n=0))["job"]["reflections"] == ["r"]
        if is_chosen:
            ours.reflections = ["r"]
            compare("reflection", sides, queries[:1])
            ours.reflections = None
        ours.run("ALTER TABLE t DROP REFLECTION r")
    compare("cold", {OURS: ShellProcess(lake, reflections=[]), PARQUET: DuckDBProcess(views)}, queries)

    with ExitStack() as stack:
        ours = stack.enter_context(closing(Shell(lake)))
        ours.run(CREATE_USER)
        address = stack.enter_context(closing(Server(lake))).address
        clients = {name: stack.enter_context(closing(connect(address))) for name, connect in CLIENTS.items()}
        counters: dict[str, Engine] = {name: _Counting(each) for name, each in ({OURS: ours} | clients).items()}
        for timings in (
            timed("served", {OURS: ours, **clients}, queries),
            timed("2,000 rows served", counters, [("rows", MANY_ROWS)]),
        ):
            for name in clients:
                report.figure(f"{name} against the shell", timings.mean(OURS) / timings.mean(name))


@dataclass(frozen=True)
class _Counting:
    client: Client

    def run(self, sql: str) -> Rows:
        fetch = self.client.table if isinstance(self.client, Adbc | PlainFlight) else self.client.run
        return [[len(fetch(sql))]]


def _load(shape: Shape, folder: Path, sides: dict[str, Engine], report: Report) -> None:
    """DuckDB gets the same partitions and as many files, but without the rows that we delete."""
    source, files = literal(folder / "source.parquet"), folder / "files"
    sides[PARQUET].run(
        f"COPY (SELECT id, (hash(id) % 50)::INT AS shop, (hash(-id) % 365)::INT AS day, id % 997 AS amount"
        f"{shape.columns} FROM range({shape.rows}) r(id)) TO {source}"
    )
    files.mkdir()
    ours, theirs = (f"PARTITION BY ({shape.partition})", f"(PARTITION_BY ({shape.partition}))")
    sides[OURS].run(f"CREATE TABLE t {ours if shape.partition else ''} AS FROM {source} LIMIT 0")
    timings, step = Timings(), shape.rows // shape.inserts
    for start in range(0, shape.rows, step):
        rows = f"FROM {source} WHERE id >= {start} AND id < {start + step}"
        kept = f"{rows} AND id % 1000 >= {shape.deletes}" if shape.deletes else rows
        file = literal(files / f"{start}.parquet")
        timings.record("load", OURS, sides[OURS], f"INSERT INTO t {rows}")
        timings.record("load", PARQUET, sides[PARQUET], f"COPY ({kept}) TO {file} {theirs if shape.partition else ''}")
    for remainder in range(shape.deletes):
        sides[OURS].run(f"DELETE FROM t WHERE id % 1000 = {remainder}")
    pattern = "*/*/*.parquet" if shape.partition else "*.parquet"
    sides[PARQUET].run(f"CREATE VIEW t AS FROM {literal(files / pattern)}")
    report.section(f"{shape.name}, load")
    report.medians(timings)
    report.speedup(timings, PARQUET)
