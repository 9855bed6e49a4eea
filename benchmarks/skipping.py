"""What the data-skipping benchmarks share: lay a table out, count the rows that queries scan, and time them."""

import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import duckdb

from .answers import require_agreement
from .data import Dataset, literal
from .duckdb_peer import DuckDB
from .paths import cached
from .report import Report, Target
from .shell import Shell
from .timing import OURS, PARQUET, Engine, Query, Timings, race, time_statements

LOAD_ORDER = "load order"
DATE_SORT = "date sort"
WARP = "WARP"
TREE = "feature tree"
TRUTH = "true selectivity"
LAYOUTS = {"load": LOAD_ORDER, "date": DATE_SORT, "warp": WARP, "tree": TREE}  # By their names on the command line.
LEARNED = (WARP, TREE)

type Peer = Callable[[], DuckDB]  # Each call starts an instance with empty caches.


class Shape(NamedTuple):
    """A query on one table, in parts, so that its filter can also be run alone."""

    outputs: str
    where: str
    rest: str = ""


@dataclass(frozen=True, kw_only=True)
class FilteredQuery(Query):
    where: str


def draw_queries(
    table: str, shapes: Callable[[random.Random], Mapping[str, Shape]], seed: str, rounds: int
) -> list[FilteredQuery]:
    """Each round has every template once, with parameters of its own. Queries may repeat, as they do in a real log."""
    draw = random.Random(seed)
    templates = list(shapes(draw))
    queries = []
    for _ in range(rounds):
        for template in draw.sample(templates, len(templates)):
            outputs, where, rest = shapes(draw)[template]
            sql = f"SELECT {outputs} FROM {table} WHERE {where} {rest}".rstrip()
            queries.append(FilteredQuery(template, sql, where=where))
    return queries


class Shares:
    """The percentage of the table's rows that each query reads, or matches."""

    def __init__(self, percents: Iterable[tuple[Query, float]]) -> None:
        samples = defaultdict(list)
        for query, percent in percents:
            samples[query.template].append(percent)
        self.by_template = {template: fmean(samples[template]) for template in sorted(samples)}
        self.mean = fmean(self.by_template.values())  # Every template has as many queries.


@dataclass(frozen=True)
class Study:
    """A table and its workload. A layout sees the training queries only."""

    dataset: Dataset
    table: str
    training: Sequence[FilteredQuery]
    test: Sequence[FilteredQuery]
    shifted: Sequence[FilteredQuery] = ()
    settings: Sequence[str] = ()  # What each new shell runs first.

    def start_shell(self, lake: Path) -> Shell:
        shell = Shell(lake)
        for statement in ("SELECT 1", *self.settings):  # The first waits for the process to start.
            shell.run(statement)
        return shell

    def layout_clause(self, layout: str, *options: str) -> str:
        def write(folder: Path) -> None:
            (folder / "training.sql").write_text(text)

        text = "".join(f"{query.sql};\n" for query in self.training)
        file = cached(f"{self.dataset.name}/skipping-training", text, write) / "training.sql"
        chosen = ", ".join(("method = 'warp'", *options) if layout == WARP else options)
        return f"LAYOUT BY WORKLOAD FROM {literal(file)}" + (f" WITH ({chosen})" if chosen else "")


class Truth:
    """DuckDB's answer to each test and shifted query, and how many rows its filter matches. Kept between runs."""

    def __init__(self, study: Study, peer: Peer) -> None:
        filters = {query.sql: query.where for query in (*study.test, *study.shifted)}
        count = f"SELECT count(*) FROM {study.table}"

        def compute(folder: Path) -> None:
            with closing(peer()) as engine:
                truth = {
                    "rows": engine.run(count)[0][0],
                    "answers": {sql: engine.run(sql) for sql in filters},
                    "matches": {sql: engine.run(f"{count} WHERE {where}")[0][0] for sql, where in filters.items()},
                }
            (folder / "truth.json").write_text(json.dumps(truth, default=str))

        recipe = (duckdb.__version__, study.dataset.fingerprint, filters)
        truth = json.loads((cached(f"{study.dataset.name}/skipping-truth", recipe, compute) / "truth.json").read_text())
        self.rows: int = truth["rows"]
        self._answers, self._matches = truth["answers"], truth["matches"]

    def selectivity(self, queries: Sequence[Query]) -> Shares:
        return Shares((query, 100 * self._matches[query.sql] / self.rows) for query in queries)

    def scanned(self, shell: Shell, queries: Sequence[Query]) -> Shares:
        """Runs the queries and checks their answers."""

        def percent(sql: str) -> float:
            answer = shell.answer(sql)
            require_agreement({PARQUET: self._answers[sql], OURS: answer["rows"]}, sql)
            return 100 * answer["job"]["rows_scanned"] / answer["job"]["rows_total"]

        return Shares((query, percent(query.sql)) for query in queries)


class Build(NamedTuple):
    seconds: float
    blocks: int


def build(study: Study, shell: Shell, lake: Path, layout: str, statement: str, report: Report) -> Build:
    """Runs the statement that lays the rows out, and reports what it cost."""
    before = _size(lake)
    seconds = time_statements(shell, [statement])
    report.figure("build", seconds, unit=" s")
    report.figure("size on disk", (_size(lake) - before) / 1e6, unit=" MB")
    if layout in LEARNED:
        count = "SELECT blocks FROM sys.layouts"
    else:
        job = shell.answer(f"SELECT count(*) FROM {study.table}")["job"]["id"]
        count = f"SELECT blocks_scanned FROM sys.jobs_recent WHERE job_id = '{job}'"
    blocks = int(str(shell.run(count)[0][0]))
    print(f"  {'blocks':<40}{blocks:>9,}")
    return Build(seconds, blocks)


def report_shares(study: Study, shares: Mapping[str, Shares], report: Report) -> None:
    """One row a template and one column a layout, for the test queries. `shares` includes the truth."""
    print(f"{'mean % of rows scanned':<24}" + "".join(f"{layout:>18}" for layout in shares))
    for template in shares[TRUTH].by_template:
        print(f"{template:<24}" + "".join(f"{column.by_template[template]:>18.3f}" for column in shares.values()))
    print(f"{'all':<24}" + "".join(f"{column.mean:>18.3f}" for column in shares.values()))
    report.figure(TRUTH, shares[TRUTH].mean, unit="%")
    seen = {query.sql for query in study.training}
    report.figure("test queries also in the training set", 100 * fmean(q.sql in seen for q in study.test), unit="%")


class Race(NamedTuple):
    timings: Timings
    peak_resident_bytes: int  # Ours.


def race_queries(
    study: Study, lake: Path, peers: Mapping[str, Peer], warm_up: Sequence[Query], timed: Sequence[Query]
) -> Race:
    """Starts every side anew, has it run `warm_up`, and then times each of the others once."""
    with ExitStack() as stack:
        shell = stack.enter_context(closing(study.start_shell(lake)))
        sides: dict[str, Engine] = {OURS: shell}
        sides |= {name: stack.enter_context(closing(start())) for name, start in peers.items()}
        race(sides, [warm_up])
        return Race(race(sides, [[query] for query in timed]), shell.peak_resident_bytes())


def report_times(timings: Timings, report: Report, against_parquet: Target | None = None) -> None:
    report.medians(timings)
    ours = timings.elapsed(OURS)
    report.figure("total time", ours * 1000, unit=" ms")
    for peer in timings.sides:
        if peer != OURS:
            target = against_parquet if peer == PARQUET else None
            report.figure(f"total speed against {peer}", timings.elapsed(peer) / ours, target)


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
