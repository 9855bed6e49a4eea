"""B1: dashboard aggregates on one table, with one aggregation reflection."""

from contextlib import ExitStack, closing

from . import clickhouse_peer, data, duckdb_peer
from .dashboards import FLIGHTS, REFLECTION, REVENUE, SHIPPING, Dashboard
from .options import Options
from .report import Report, Target
from .shell import Shell, prepared_lake
from .timing import BY_HAND, CLICKHOUSE, NATIVE, OURS, PARQUET, Engine, by_round, race

AGAINST_DUCKDB: dict[float | None, Target] = {1: Target.at_least(60), 10: Target.at_least(500)}


def run(options: Options, report: Report) -> None:
    for scale in options.scales:
        for dashboard in (REVENUE, SHIPPING):
            _run(dashboard, data.tpch(scale), options, report)
    _run(FLIGHTS, data.flights(), options, report)


def _run(dashboard: Dashboard, dataset: data.Dataset, options: Options, report: Report) -> None:
    report.section(f"B1 {dataset.name} {dashboard.name}")
    lake = prepared_lake(dataset, dashboard.name, dashboard.lake_statements(dataset))
    with ExitStack() as stack:
        sides: dict[str, Engine] = {
            OURS: stack.enter_context(closing(Shell(lake, [REFLECTION]))),
            PARQUET: stack.enter_context(closing(duckdb_peer.on_parquet(dataset))),
            NATIVE: stack.enter_context(closing(duckdb_peer.on_native_tables(dataset))),
            CLICKHOUSE: stack.enter_context(
                closing(
                    clickhouse_peer.on_projections(dataset, dashboard.name, dashboard.clickhouse_statements(dataset))
                )
            ),
            BY_HAND: stack.enter_context(
                closing(
                    duckdb_peer.on_database(dataset, f"{dashboard.name}-summary", dashboard.summary_statements(dataset))
                )
            ),
        }
        print(f"The summary has {sides[BY_HAND].run(f'SELECT count(*) FROM {dashboard.table}')[0][0]:,} rows.")
        workload = dashboard.workload(options.seed)
        race(sides, by_round(workload, 1))  # Checks the answers and warms the caches.
        timings = race(sides, by_round(workload, options.rounds(dataset.scale, small=15, large=5)))
    report.medians(timings)
    report.speedup(timings, PARQUET, AGAINST_DUCKDB.get(dataset.scale))
    report.figure("by hand against DuckDB", timings.mean(PARQUET) / timings.mean(BY_HAND))
    report.speedup(timings, NATIVE)
    report.speedup(timings, CLICKHOUSE, Target.at_least(2))
    report.slowdown(timings, BY_HAND, Target.at_most(1.25))
