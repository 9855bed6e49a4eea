"""B7 and its kin: workloads with no design work but ACCELERATE WORKLOAD, and the time that advice takes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from . import b4_skipping, data, duckdb_peer, skipping, skipping_flights, tpcds, tpch, wide
from .options import Options
from .paths import scratch
from .report import Report, Target
from .shell import Shell
from .timing import OURS, PARQUET, Engine, Query, Timings, by_query, race, time_statements

PLAIN = "no reflections"
TRAINING_ROUNDS = 10
LONG_LOG = 10_000


def run(options: Options, report: Report) -> None:
    for scale in options.scales:
        dataset = data.tpch(scale)
        workload = tpch.workload(dataset, options.seed)
        training = [query for _ in range(TRAINING_ROUNDS) for query in workload.next_round()]
        report.section(f"B7 {dataset.name}")
        with _loaded(dataset) as lake:
            _time_advice(lake, dataset, options.seed, report)
            _accelerate(lake, training, 1, report)
            timed = by_query(workload, options.rounds(scale, small=5, large=3))
            timings = _race(lake, dataset, [training], timed)
        _report_race(timings, report, Target.at_least(20), Target.at_least(1))


def run_wide(options: Options, report: Report) -> None:
    """B4's workload. Its rows are counted against the table's, whatever a query reads in their place."""
    for scale in options.scales:
        study = b4_skipping.study_of(data.tpch(scale), options.seed, [])
        report.section(f"advice, wide SF{scale:g}")
        _run_study(study, report, Target.at_most(1.2))


def run_copies(options: Options, report: Report) -> None:
    """B4's filters, with each query asking for the rows that it would group. Only copies can serve those."""
    for scale in options.scales:
        study = b4_skipping.study_of(data.tpch(scale), options.seed, [])
        for budget in (0.5, 1):
            report.section(f"copies SF{scale:g} in {budget:g}")
            with _loaded(study.dataset) as lake:
                _accelerate(lake, _ungrouped(study.training), budget, report)
                _report_scanned(lake, study.table, _ungrouped(study.test), report, Target.at_most(1.2))


def _ungrouped(queries: Sequence[skipping.FilteredQuery]) -> list[skipping.FilteredQuery]:
    def rows_of(query: skipping.FilteredQuery) -> str:
        columns = dict.fromkeys(re.findall(r"\b[a-z]_\w+", query.sql.partition(" FROM ")[0]))
        return f"SELECT {', '.join(columns)} FROM {wide.TABLE} WHERE {query.where}"

    return [replace(query, sql=rows_of(query)) for query in queries]


def run_flights(options: Options, report: Report) -> None:
    report.section("advice, flights")
    _run_study(skipping_flights.study_of(options.seed), report, None, skipping_flights.MACRO)


def run_tpcds(options: Options, report: Report) -> None:
    """The log has each query once, and the same texts are timed, as only their standard parameters are at hand."""
    dataset, queries = tpcds.dataset(min(options.scales)), tpcds.queries()
    report.section(f"advice, {dataset.name}")
    with _loaded(dataset) as lake:
        _accelerate(lake, queries, 0.5, report)
        _report_served(lake, queries, report)
        batches = [[query] for query in queries]
        # DuckDB's releases differ in the types and the ties of some of these answers, so the plain plan is the judge.
        with closing(Shell(lake)) as ours, closing(_plain_shell(lake)) as plain:
            sides: dict[str, Engine] = {OURS: ours, PLAIN: plain}
            race(sides, batches)
            timings = race(sides, batches * (options.repeats or 3))
    _report_race(timings, report)


def _run_study(study: skipping.Study, report: Report, scanned: Target | None, macro: str = "") -> None:
    with _loaded(study.dataset, macro and f"CREATE {macro}") as lake:
        _accelerate(lake, study.training, 0.5, report)
        _report_scanned(lake, study.table, study.test, report, scanned)
        timed = [[query] for query in study.test]
        timings = _race(lake, study.dataset, [study.training[:80]], timed, macro and f"CREATE TEMP {macro}")
    _report_race(timings, report)


@contextmanager
def _loaded(dataset: data.Dataset, first: str = "") -> Iterator[Path]:
    with scratch() as folder:
        with closing(Shell(folder / "lake")) as shell:
            for statement in (first, *(data.load_statement(table, file) for table, file in dataset.files.items())):
                if statement:
                    shell.run(statement)
        yield folder / "lake"


def _log_of(lake: Path, queries: Sequence[Query]) -> str:
    file = lake.with_name("log.sql")
    file.write_text("".join(f"{query.sql};\n" for query in queries))
    return data.literal(file)


def _bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*.parquet"))


def _accelerate(lake: Path, log: Sequence[Query], budget: float, report: Report) -> None:
    """The budget is a multiple of the tables' size."""
    tables = _bytes_in(lake / "tables")
    with closing(Shell(lake)) as shell:
        statement = f"ACCELERATE WORKLOAD FROM {_log_of(lake, log)} BUDGET '{int(budget * tables)} bytes'"
        report.figure("ACCELERATE WORKLOAD", time_statements(shell, [statement]), unit=" s")
        count, size = shell.run("SELECT count(*), coalesce(sum(size_bytes), 0) FROM sys.materializations")[0]
    report.figure("reflections", float(str(count)), unit="")
    report.figure("their size against the tables'", float(str(size)) / tables, Target.at_most(budget))


def _time_advice(lake: Path, dataset: data.Dataset, seed: int, report: Report) -> None:
    """Against reading every column of every table, each in a new process. The log repeats statements, as logs do."""
    rounds = (tpch.workload(dataset, seed + i) for i in range(LONG_LOG // 22 // TRAINING_ROUNDS + 1))
    log = [query for workload in rounds for _ in range(TRAINING_ROUNDS) for query in workload.next_round()][:LONG_LOG]
    with closing(Shell(lake)) as shell:
        scan = time_statements(shell, [f"SELECT max(hash(COLUMNS(*))) FROM {table}" for table in dataset.files])
    with closing(Shell(lake)) as shell:
        advice = time_statements(shell, [f"RECOMMEND REFLECTIONS FROM {_log_of(lake, log)}"])
    report.figure(f"advice on {LONG_LOG:,} queries", advice, unit=" s")
    report.figure("the same, in full scans", advice / scan, Target.at_most(30))


def _plain_shell(lake: Path) -> Shell:
    shell = Shell(lake, reflections=[])
    shell.run("SET use_reflections = false")
    return shell


type Batches = Sequence[Sequence[Query]]


def _race(lake: Path, dataset: data.Dataset, warm_up: Batches, timed: Batches, on_peer: str = "") -> Timings:
    with (
        closing(Shell(lake)) as ours,
        closing(_plain_shell(lake)) as plain,
        closing(duckdb_peer.on_parquet(dataset)) as peer,
    ):
        if on_peer:
            peer.run(on_peer)
        sides: dict[str, Engine] = {OURS: ours, PARQUET: peer, PLAIN: plain}
        race(sides, warm_up)
        return race(sides, timed)


def _report_served(lake: Path, queries: Sequence[Query], report: Report) -> None:
    with closing(Shell(lake)) as shell:
        missed = [query.template for query in queries if not shell.answer(query.sql)["job"]["reflections"]]
    report.figure(f"accelerated, of {len(queries)} queries", len(queries) - len(missed), unit="")
    if missed:
        print("  Not accelerated:", *sorted(set(missed)))


def _report_scanned(lake: Path, table: str, queries: Sequence[Query], report: Report, target: Target | None) -> None:
    _report_served(lake, queries, report)
    with closing(Shell(lake)) as shell:
        rows = int(str(shell.run(f"SELECT count(*) FROM {table}")[0][0]))
        shares = skipping.Shares((each, 100 * shell.answer(each.sql)["job"]["rows_scanned"] / rows) for each in queries)
    report.figure("rows scanned", shares.mean, target, unit="%")


def _report_race(timings: Timings, report: Report, speed: Target | None = None, worst: Target | None = None) -> None:
    report.medians(timings)
    if PARQUET in timings.sides:
        report.speedup(timings, PARQUET, speed)
    report.speedup(timings, PLAIN)
    report.figure(f"total speed against {PLAIN}", timings.total(PLAIN) / timings.total(OURS))
    ratio, name = min((timings.median(name, PLAIN) / timings.median(name, OURS), name) for name in timings.templates)
    report.figure(f"worst against {PLAIN} ({name})", ratio, worst)
