"""UPDATE, DELETE and MERGE INTO on lineitem, against DuckDB's native storage, and what they cost later scans."""

import random
import shutil
from contextlib import closing

from . import data
from .duckdb_peer import DuckDB
from .options import Options
from .paths import scratch
from .report import Report
from .shell import Shell, prepared_lake
from .timing import NATIVE, OURS, Query, race

ORDER_KEYS_PER_SCALE = 6_000_000


def run(options: Options, report: Report) -> None:
    for scale in options.scales:
        dataset = data.tpch(scale)
        load = data.load_statement("lineitem", dataset.files["lineitem"])
        original = prepared_lake(dataset, "lineitem", [load])
        report.section(f"changes {dataset.name}")
        draw = random.Random(options.seed)
        with (
            scratch() as folder,
            closing(Shell(shutil.copytree(original, folder / "lake"))) as ours,
            closing(DuckDB(folder / "native.db")) as native,  # A file, so that its commits are durable too.
        ):
            native.run(load)
            rounds = [_round(number, draw, scale) for number in range(options.repeats or 9)]
            report.medians(race({OURS: ours, NATIVE: native}, rounds))


def _round(number: int, draw: random.Random, scale: float) -> list[Query]:
    # TPC-H uses only the first few of every 32 keys.
    keys = [32 * draw.randrange(int(scale * ORDER_KEYS_PER_SCALE) // 32) + 1 for _ in range(3)]
    return [
        Query("delete one order", f"DELETE FROM lineitem WHERE l_orderkey = {keys[0]}"),
        Query("update one order", f"UPDATE lineitem SET l_tax = 0 WHERE l_orderkey = {keys[1]}"),
        Query(
            "merge 1,000 orders",
            f"MERGE INTO lineitem USING range({keys[2]}, {keys[2] + 4000}) s(id) ON l_orderkey = id"
            " WHEN MATCHED THEN UPDATE SET l_discount = 0",
        ),
        Query("delete 0.1% scattered", f"DELETE FROM lineitem WHERE l_partkey % 1000 = {number}"),
        Query("update 0.1% scattered", f"UPDATE lineitem SET l_tax = 0 WHERE l_partkey % 1000 = {500 + number}"),
        Query("scan", f"SELECT sum(l_tax), sum(l_discount), count(*) FROM lineitem WHERE l_quantity > {number}"),
    ]
