"""B3: loading TPC-H and running its 22 queries, with no reflections."""

import shutil
from contextlib import closing
from pathlib import Path

from . import data, duckdb_peer, tpch
from .options import Options
from .paths import scratch
from .report import Report, Target
from .shell import Shell, ShellProcess
from .timing import NATIVE, OURS, PARQUET, Engine, Query, Timings, Workload, by_query, race


def run(options: Options, report: Report) -> None:
    for scale in options.scales:
        dataset = data.tpch(scale)
        workload = tpch.workload(dataset, options.seed)
        with scratch() as folder:
            lake = folder / "lake"
            _load(dataset, lake, options.rounds(scale, small=3, large=1), report)
            _warm(dataset, lake, workload, options.rounds(scale, small=5, large=3), report)
            _cold(dataset, lake, workload, options.rounds(scale, small=3, large=1), report)


def _load(dataset: data.Dataset, lake: Path, rounds: int, report: Report) -> None:
    """Leaves the tables in `lake`."""
    report.section(f"B3 {dataset.name} load")
    timings = Timings()
    for _ in range(rounds):
        shutil.rmtree(lake, ignore_errors=True)
        with closing(Shell(lake)) as shell, closing(duckdb_peer.DuckDB()) as peer, scratch() as copies:
            shell.run("SELECT 1")  # Waits for the process to start.
            for table, source in dataset.files.items():
                copy = copies / source.name
                timings.record(table, OURS, shell, data.load_statement(table, source))
                timings.record(table, PARQUET, peer, duckdb_peer.copy_statement(source, copy))
                count = Query(
                    table, f"SELECT count(*) FROM {table}", {PARQUET: f"SELECT count(*) FROM {data.literal(copy)}"}
                )
                race({OURS: shell, PARQUET: peer}, [[count]])
    report.medians(timings)
    # By total time: two of the tables have 30 rows between them.
    report.figure("speed against DuckDB's COPY", timings.total(PARQUET) / timings.total(OURS), Target.at_least(0.8))


def _warm(dataset: data.Dataset, lake: Path, workload: Workload, rounds: int, report: Report) -> None:
    report.section(f"B3 {dataset.name} warm")
    with (
        closing(Shell(lake, reflections=[])) as shell,
        closing(duckdb_peer.on_parquet(dataset)) as parquet,
        closing(duckdb_peer.on_native_tables(dataset)) as native,
    ):
        sides: dict[str, Engine] = {OURS: shell, PARQUET: parquet, NATIVE: native}
        race(sides, by_query(workload, 1))  # Checks the answers and warms the caches.
        timings = race(sides, by_query(workload, rounds))
    report.medians(timings)
    report.speedup(timings, PARQUET, Target.at_least(1.3, "first target"), Target.at_least(2, "full target"))
    ratio, name = min((timings.median(name, PARQUET) / timings.median(name, OURS), name) for name in timings.templates)
    report.figure(f"worst query against DuckDB ({name})", ratio, Target.at_least(0.9))
    report.speedup(timings, NATIVE)


def _cold(dataset: data.Dataset, lake: Path, workload: Workload, rounds: int, report: Report) -> None:
    """Each query in a new process. The operating system's cache stays warm for both sides."""
    report.section(f"B3 {dataset.name} cold")
    sides: dict[str, Engine] = {
        OURS: ShellProcess(lake, reflections=[]),
        PARQUET: duckdb_peer.DuckDBProcess(duckdb_peer.parquet_views(dataset)),
    }
    timings = race(sides, by_query(workload, rounds))
    report.medians(timings)
    report.speedup(timings, PARQUET, Target.at_least(0.9))
