"""B5: B1's shipping dashboard in a lake of 1,000 reflections, against a lake with only the one that serves it."""

import random
from contextlib import closing
from itertools import cycle, islice

from . import data
from .dashboards import REFLECTION, SHIPPING
from .options import Options
from .report import Report, Target
from .shell import Shell, ShellProcess, prepared_lake
from .timing import OURS, by_round, race

# Planning does not depend on the size of the tables, while building a thousand reflections does.
SCALE = 0.1
REFLECTIONS = 1000
ON_QUERIED_TABLE = 200
ALONE = "one reflection"

# By table: possible dimensions, and possible measures.
OTHER_TABLES = {
    "orders": ("o_orderstatus o_orderpriority o_orderdate o_clerk o_shippriority", "o_totalprice o_orderkey o_custkey"),
    "customer": ("c_mktsegment c_nationkey c_name c_phone", "c_acctbal c_custkey"),
    "part": ("p_mfgr p_brand p_type p_size p_container", "p_retailprice p_partkey"),
    "supplier": ("s_nationkey s_name s_phone s_address", "s_acctbal s_suppkey"),
}
_NEEDED_DIMENSIONS = ["l_shipdate", "l_shipmode", "l_returnflag", "l_linestatus"]
_OTHER_DIMENSIONS = ["l_shipinstruct", "l_linenumber", "l_tax", "l_commitdate", "l_receiptdate"]
_MEASURES = ["l_quantity", "l_extendedprice", "l_discount"]


def run(options: Options, report: Report) -> None:
    dataset = data.tpch(SCALE)
    loads = [data.load_statement(table, dataset.files[table]) for table in OTHER_TABLES]
    alone = [*loads, *SHIPPING.lake_statements(dataset)]
    report.section(f"B5 {dataset.name} warm")
    crowded_lake = prepared_lake(dataset, "crowded", alone + _other_reflections())
    quiet_lake = prepared_lake(dataset, "quiet", alone)
    workload = SHIPPING.workload(options.seed)
    with closing(Shell(crowded_lake, [REFLECTION])) as crowded, closing(Shell(quiet_lake, [REFLECTION])) as quiet:
        race({OURS: crowded, ALONE: quiet}, by_round(workload, 1))  # Checks the answers and warms the caches.
        timings = race({OURS: crowded, ALONE: quiet}, by_round(workload, options.repeats or 30))
    report.medians(timings)
    report.slowdown(timings, ALONE, Target.at_most(1.5))

    report.section(f"B5 {dataset.name} cold")
    processes = {OURS: ShellProcess(crowded_lake, [REFLECTION]), ALONE: ShellProcess(quiet_lake, [REFLECTION])}
    timings = race(processes, by_round(workload, options.repeats or 5))
    report.medians(timings)
    report.slowdown(timings, ALONE)


def _other_reflections() -> list[str]:
    draw = random.Random(0)  # The same lake for every seed, so that it is built once.
    statements = [sql for number in range(1, ON_QUERIED_TABLE) for sql in _rival(f"rival_{number}", draw)]
    for number, table in enumerate(islice(cycle(OTHER_TABLES), REFLECTIONS - ON_QUERIED_TABLE)):
        dimensions, measures = (columns.split() for columns in OTHER_TABLES[table])
        chosen = draw.sample(dimensions, draw.randint(1, 3))
        statements.append(_aggregation(f"TABLE {table}", f"other_{number}", chosen, draw.sample(measures, 2)))
    return statements


def _rival(name: str, draw: random.Random) -> list[str]:
    """A reflection of lineitem that misses, or that matches at a higher cost: both lakes must run the same plan."""
    dimensions = draw.sample(_NEEDED_DIMENSIONS[1:] + _OTHER_DIMENSIONS, draw.randint(1, 3))
    measures = draw.sample(_MEASURES, draw.randint(1, 3))
    kind = draw.choices(["no date", "no measure", "finer", "raw", "filtered", "joined"], [7, 3, 2, 2, 3, 3])[0]
    if kind == "raw":
        columns = ", ".join(["l_shipdate", *dimensions, *measures])
        return [f"ALTER TABLE lineitem CREATE RAW REFLECTION {name} USING DISPLAY ({columns})"]
    if kind == "no measure":
        dimensions, measures = ["l_shipdate", *dimensions], ["l_partkey"]
    elif kind == "finer":
        dimensions = [*_NEEDED_DIMENSIONS, draw.choice(_OTHER_DIMENSIONS)]
    if kind == "filtered":
        source, dimensions = f"lineitem WHERE l_quantity > {draw.randint(1, 49)}", ["l_shipdate", *dimensions]
    elif kind == "joined":
        table, keys = draw.choice([("orders", "l_orderkey = o_orderkey"), ("part", "l_partkey = p_partkey")])
        source = f"lineitem JOIN {table} ON {keys}"
        dimensions.append(draw.choice(OTHER_TABLES[table][0].split()))
    else:
        return [_aggregation("TABLE lineitem", name, dimensions, measures)]
    return [f"CREATE VIEW {name} AS FROM {source}", _aggregation(f"VIEW {name}", name, dimensions, measures)]


def _aggregation(anchor: str, name: str, dimensions: list[str], measures: list[str]) -> str:
    return (
        f"ALTER {anchor} CREATE AGGREGATE REFLECTION {name}"
        f" USING DIMENSIONS ({', '.join(dimensions)}) MEASURES ({', '.join(measures)})"
    )
