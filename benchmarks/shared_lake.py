"""B1, and commits, on a lake in PostgreSQL and S3 against the same lake in a folder. The servers are the tests'."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from importlib import import_module
from pathlib import Path

from . import data
from .dashboards import FLIGHTS, REFLECTION, REVENUE, SHIPPING
from .options import Options
from .paths import MIRRORLAKE, ROOT, scratch
from .report import Report, Target
from .shell import Shell, prepared_lake
from .timing import OURS, Engine, by_round, race

EMBEDDED = "embedded"
COMMITS = 100


def run(options: Options, report: Report) -> None:
    if not (ROOT / ".deps/servers.done").exists():
        print("Skipped: `make test-interop` installs the servers.")
        return
    tpch = data.tpch(min(options.scales))
    with scratch() as folder, _sharing(folder) as share:
        for dashboard, dataset in [(REVENUE, tpch), (SHIPPING, tpch), (FLIGHTS, data.flights())]:
            report.section(f"B1 shared {dashboard.name}")
            embedded = prepared_lake(dataset, dashboard.name, dashboard.lake_statements(dataset))
            moved = share(shutil.copytree(embedded, folder / dashboard.name))
            with closing(Shell(moved, [REFLECTION])) as ours, closing(Shell(embedded, [REFLECTION])) as plain:
                sides: dict[str, Engine] = {OURS: ours, EMBEDDED: plain}
                workload = dashboard.workload(options.seed)
                race(sides, by_round(workload, 1))
                timings = race(sides, by_round(workload, options.repeats or 15))
            report.medians(timings)
            report.slowdown(timings, EMBEDDED, Target.at_most(2))
        for name, lake in [("shared", share(folder / "shared")), (EMBEDDED, folder / EMBEDDED)]:
            report.section(f"commits/s, {name}")
            _time_commits(lake, report)


@contextmanager
def _sharing(folder: Path) -> Iterator[Callable[[Path], Path]]:
    sys.path.append(str(ROOT / "tests/interop"))
    (folder / "s3").mkdir()
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    with (
        import_module("postgres").Postgres(log_statement="none", fsync="on") as postgres,
        import_module("s3").S3(folder / "s3") as s3,
    ):
        os.environ.update(PGPASSWORD=postgres.password, AWS_ACCESS_KEY_ID=s3.key_id, AWS_SECRET_ACCESS_KEY=s3.secret)

        def share(lake: Path) -> Path:
            postgres.sql(f"CREATE DATABASE {lake.name}")
            place = ["--catalog", f"postgresql://{postgres.user}@{postgres.host}:{postgres.port}/{lake.name}"]
            place += ["--storage", f"s3://{s3.bucket}/{lake.name}", "--s3-endpoint", s3.endpoint]
            subprocess.run([MIRRORLAKE, "share", lake, *place], check=True)
            return lake

        yield share


def _time_commits(lake: Path, report: Report) -> None:
    """Each writer is a process with a branch of its own. A schema is a commit that writes no file."""
    with ExitStack() as stack:
        shells = [stack.enter_context(closing(Shell(lake))) for _ in range(4)]
        shells[0].run("CREATE TABLE t (i INTEGER)")
        for number, shell in enumerate(shells):
            shell.run(f"CREATE BRANCH b{number} FROM BRANCH main")
            shell.run(f"USE BRANCH b{number}")
        for what, template in [("schemas", "CREATE SCHEMA s{}"), ("one-row inserts", "INSERT INTO t VALUES ({})")]:
            for writers in (1, 4):
                statements = [template.format(writers * COMMITS + number) for number in range(COMMITS)]
                start = time.perf_counter()
                with ThreadPoolExecutor(writers) as pool:
                    list(pool.map(_run_all, shells[:writers], [statements] * writers))
                report.figure(f"{what}, {writers} at once", writers * COMMITS / (time.perf_counter() - start), unit="")


def _run_all(shell: Shell, statements: list[str]) -> None:
    for statement in statements:
        shell.run(statement)
