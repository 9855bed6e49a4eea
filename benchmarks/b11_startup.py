"""B11: a new process answers one dashboard query, against a new process of DuckDB's CLI on Parquet."""

from . import data
from .dashboards import REFLECTION, SHIPPING
from .duckdb_peer import DuckDBProcess, parquet_views
from .options import Options
from .report import Report, Target
from .shell import ShellProcess, prepared_lake
from .timing import OURS, PARQUET, Engine, by_query, race

AGAINST_DUCKDB: dict[float, Target] = {1: Target.at_least(3), 10: Target.at_least(20)}


def run(options: Options, report: Report) -> None:
    for scale in options.scales:
        dataset = data.tpch(scale)
        report.section(f"B11 {dataset.name}")
        lake = prepared_lake(dataset, SHIPPING.name, SHIPPING.lake_statements(dataset))
        sides: dict[str, Engine] = {
            OURS: ShellProcess(lake, [REFLECTION]),
            PARQUET: DuckDBProcess(parquet_views(dataset)),
        }
        workload = SHIPPING.workload(options.seed)
        race(sides, by_query(workload, 1))  # Checks the answers and brings the files into the system's cache.
        timings = race(sides, by_query(workload, options.rounds(scale, small=7, large=3)))
        report.medians(timings)
        report.speedup(timings, PARQUET, AGAINST_DUCKDB.get(scale))
