"""The command line. A missed target is reported; only a run whose figures would mean nothing fails."""

import argparse
import platform
import sys
from importlib.metadata import version

from . import (
    b1_dashboard,
    b2_star,
    b3_tpch,
    b4_skipping,
    b5_planning,
    b6_refresh,
    b7_advice,
    b8_sources,
    b9_branches,
    b10_server,
    b11_startup,
    memory,
    row_changes,
    shapes,
    shared_lake,
    skipping_flights,
)
from .duckdb_peer import THREADS
from .errors import BenchmarkError
from .options import Options
from .paths import MIRRORLAKE
from .report import Report
from .skipping import LAYOUTS

BENCHMARKS = {
    "B1": b1_dashboard.run,
    "B2": b2_star.run,
    "B3": b3_tpch.run,
    "B4": b4_skipping.run,
    "B5": b5_planning.run,
    "B6": b6_refresh.run,
    "B7": b7_advice.run,
    "B8": b8_sources.run,
    "B9": b9_branches.run,
    "B10": b10_server.run,
    "B11": b11_startup.run,
    "advice-copies": b7_advice.run_copies,
    "advice-flights": b7_advice.run_flights,
    "advice-tpcds": b7_advice.run_tpcds,
    "advice-wide": b7_advice.run_wide,
    "changes": row_changes.run,
    "listing": b8_sources.run_listing,
    "memory": memory.run,
    "postgres": b8_sources.run_postgres,
    "shapes": shapes.run,
    "shared": shared_lake.run,
    "skipping-flights": skipping_flights.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Times Mirrorlake against its peers.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--scale", nargs="+", type=float, default=[1, 10], help="TPC-H scale factors (default: 1 10)")
    parser.add_argument("--repeats", type=int, help="timed runs of each query (default: by benchmark and scale)")
    parser.add_argument("--seed", type=int, default=1, help="for the queries' parameters (default: 1)")
    parser.add_argument(
        "--layouts",
        nargs="+",
        choices=LAYOUTS,
        default=list(LAYOUTS),
        help="for B4 and skipping-flights (default: all)",
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is named {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    if min(arguments.scale) <= 0 or (arguments.repeats is not None and arguments.repeats <= 0):
        parser.error("--scale and --repeats must be positive")
    if not MIRRORLAKE.is_file():
        sys.exit(f"{MIRRORLAKE} is missing; run `make build`")

    options = Options(arguments.scale, arguments.repeats, arguments.seed, arguments.layouts)
    peers = ", ".join(f"{package} {version(package)}" for package in ("duckdb", "duckdb-cli", "chdb"))
    print(f"{platform.machine()}, {THREADS} threads, seed {options.seed}; {peers}")
    report = Report()
    try:
        for name in arguments.names or BENCHMARKS:
            BENCHMARKS[name](options, report)
    except BenchmarkError as error:
        sys.exit(f"Benchmark failed: {error}")
    report.summarize()


if __name__ == "__main__":
    main()
