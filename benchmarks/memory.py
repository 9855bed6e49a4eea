"""Memory: one process loads, builds and queries under a limit. Its peak size and its times must stay bounded."""

import math
from contextlib import closing
from itertools import combinations

from . import data, duckdb_peer, tpch
from .answers import require_agreement
from .dashboards import REFLECTION, SHIPPING
from .options import Options
from .paths import scratch
from .report import Report, Target
from .shell import Shell
from .timing import OURS, Query, Timings, time_statements

LIMIT = "2GB"
SET_LIMIT = f"SET memory_limit = '{LIMIT}'"
# The sort does not fit in the limit at SF10.
CREATE_RAW = (
    "ALTER TABLE lineitem CREATE RAW REFLECTION by_date USING DISPLAY"
    " (l_orderkey, l_partkey, l_shipdate, l_shipmode, l_quantity, l_extendedprice, l_discount)"
    " PARTITION BY (year(l_shipdate)) LOCALSORT BY (l_partkey)"
)


def run(options: Options, report: Report) -> None:
    seconds = {scale: _steps(data.tpch(scale), options.seed, report) for scale in options.scales}
    report_growth("memory", seconds, report)


def report_peak(resident_bytes: int, report: Report) -> None:
    report.figure(f"peak resident size, limit {LIMIT}", resident_bytes / 1e9, Target.at_most(3), unit=" GB")


def report_growth(title: str, seconds: dict[float, dict[str, float]], report: Report) -> None:
    """From each scale to its tenfold. `seconds` is by scale and step."""
    for small, large in combinations(sorted(seconds), 2):
        if math.isclose(large, 10 * small):
            report.section(f"{title} SF{small:g} to {large:g}")
            for step, before in seconds[small].items():
                report.figure(f"growth: {step}", seconds[large][step] / before, Target.at_most(12))


def _steps(dataset: data.Dataset, seed: int, report: Report) -> dict[str, float]:
    """The seconds that each step took."""
    report.section(f"memory {dataset.name}")
    loads = [data.load_statement(table, file) for table, file in dataset.files.items()]
    with scratch() as folder, closing(Shell(folder / "lake")) as shell:
        shell.run(SET_LIMIT)
        seconds = {"load": time_statements(shell, loads)}
        seconds["22 TPC-H queries"] = _queries(shell, dataset, tpch.workload(dataset, seed).next_round())
        seconds["aggregation reflection"] = time_statements(shell, SHIPPING.reflection_statements)
        seconds["sorted raw reflection"] = time_statements(shell, [CREATE_RAW])
        shell.reflections = [REFLECTION]
        seconds["dashboard queries"] = _queries(shell, dataset, SHIPPING.workload(seed).next_round())
        peak = shell.peak_resident_bytes()
    for step, taken in seconds.items():
        print(f"  {step:<40}{taken:>9.2f} s")
    report_peak(peak, report)
    return seconds


def _queries(shell: Shell, dataset: data.Dataset, queries: list[Query]) -> float:
    timings = Timings()
    with closing(duckdb_peer.on_native_tables(dataset)) as peer:
        for query in queries:
            rows = timings.record(query.template, OURS, shell, query.sql)
            require_agreement({"DuckDB": peer.run(query.sql), OURS: rows}, query.sql, query.ordered)
    return timings.total(OURS)
