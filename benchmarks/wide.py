"""TPC-H as one denormalized table, and eight of its queries restated over that table."""

import random
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from .dashboards import NET
from .data import Dataset, literal, view_statement
from .duckdb_peer import DuckDB
from .paths import cached
from .skipping import Shape
from .tpch import Domains

TABLE = "wide"

# The 30 columns that the queries read, in the order in which lineitem was generated.
_ROWS = (
    "SELECT l_orderkey, l_quantity, l_extendedprice, l_discount, l_returnflag, l_shipdate, l_commitdate,"
    " l_receiptdate, l_shipinstruct, l_shipmode, o_orderdate, o_orderpriority, o_shippriority,"
    " c_custkey, c_name, c_address, c_phone, c_acctbal, c_mktsegment, c_comment,"
    " c_nationkey, cn.n_name AS c_nation, cr.r_name AS c_region,"
    " s_nationkey, sn.n_name AS s_nation, sr.r_name AS s_region, p_brand, p_type, p_size, p_container"
    " FROM lineitem JOIN orders ON l_orderkey = o_orderkey JOIN customer ON o_custkey = c_custkey"
    " JOIN part ON l_partkey = p_partkey JOIN supplier ON l_suppkey = s_suppkey"
    " JOIN nation cn ON c_nationkey = cn.n_nationkey JOIN region cr ON cn.n_regionkey = cr.r_regionkey"
    " JOIN nation sn ON s_nationkey = sn.n_nationkey JOIN region sr ON sn.n_regionkey = sr.r_regionkey"
    " ORDER BY l_orderkey, l_linenumber"
)
_URGENT = "o_orderpriority IN ('1-URGENT', '2-HIGH')"
# For each branch of q19: the containers, the range of the least quantity, and the largest size.
_PACKAGES = (
    (("SM CASE", "SM BOX", "SM PACK", "SM PKG"), (1, 10), 5),
    (("MED BAG", "MED BOX", "MED PKG", "MED PACK"), (10, 20), 10),
    (("LG CASE", "LG BOX", "LG PACK", "LG PKG"), (20, 30), 15),
)


def denormalize(tpch: Dataset) -> Dataset:
    name = f"{TABLE}.parquet"

    def join(folder: Path) -> None:
        with closing(DuckDB()) as engine:
            for table, file in tpch.files.items():
                engine.run(view_statement(table, file))
            engine.run(f"COPY ({_ROWS}) TO {literal(folder / name)}")

    folder = cached(f"{tpch.name}/{TABLE}", (tpch.fingerprint, _ROWS), join)
    return Dataset(tpch.name, {TABLE: folder / name}, tpch.scale)


def shapes(domains: Domains, draw: random.Random, largest_shift: int = 0) -> dict[str, Shape]:
    """Parameters are drawn as TPC-H draws them. Then all dates move together, by up to `largest_shift` days."""
    pick, between = draw.choice, draw.randint
    shift = timedelta(between(-largest_shift, largest_shift))

    def day(year: int, month: int, day_of_month: int = 1) -> str:
        """`month` may run past December."""
        return f"DATE '{date(year + (month - 1) // 12, (month - 1) % 12 + 1, day_of_month) + shift}'"

    def within(column: str, year: int, month: int, months: int) -> str:
        return f"{column} >= {day(year, month)} AND {column} < {day(year, month + months)}"

    def package(containers: tuple[str, ...], quantities: tuple[int, int], size: int) -> str:
        quantity = between(*quantities)
        return (
            f"(p_brand = '{pick(domains.brands)}' AND p_container IN {containers}"
            f" AND l_quantity BETWEEN {quantity} AND {quantity + 10} AND p_size BETWEEN 1 AND {size}"
            " AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON')"
        )

    year, cutoff = between(1993, 1997), day(1995, 3, between(1, 31))
    nation, discount = pick(domains.nations), between(2, 9)
    return {
        "q03": Shape(
            f"l_orderkey, sum({NET}) AS revenue, o_orderdate, o_shippriority",
            f"c_mktsegment = '{pick(domains.segments)}' AND o_orderdate < {cutoff} AND l_shipdate > {cutoff}",
            "GROUP BY l_orderkey, o_orderdate, o_shippriority ORDER BY revenue DESC, o_orderdate, l_orderkey LIMIT 10",
        ),
        "q05": Shape(
            f"s_nation, sum({NET}) AS revenue",
            f"s_region = '{pick(domains.regions)}' AND c_nationkey = s_nationkey"
            f" AND {within('o_orderdate', year, 1, 12)}",
            "GROUP BY s_nation ORDER BY revenue DESC, s_nation",
        ),
        "q06": Shape(
            "sum(l_extendedprice * l_discount) AS revenue",
            f"{within('l_shipdate', year, 1, 12)} AND l_quantity < {between(24, 25)}"
            f" AND l_discount BETWEEN {(discount - 1) / 100:.2f} AND {(discount + 1) / 100:.2f}",
        ),
        "q08": Shape(
            "year(o_orderdate) AS order_year,"
            f" sum(CASE WHEN s_nation = '{nation}' THEN {NET} ELSE 0 END) / sum({NET}) AS market_share",
            f"c_region = '{domains.region_of[nation]}' AND p_type = '{pick(domains.types)}'"
            f" AND o_orderdate BETWEEN {day(1995, 1)} AND {day(1996, 12, 31)}",
            "GROUP BY order_year ORDER BY order_year",
        ),
        "q10": Shape(
            f"c_custkey, c_name, sum({NET}) AS revenue, c_acctbal, c_nation, c_address, c_phone, c_comment",
            f"{within('o_orderdate', 1993, between(2, 25), 3)} AND l_returnflag = 'R'",
            "GROUP BY c_custkey, c_name, c_acctbal, c_nation, c_address, c_phone, c_comment"
            " ORDER BY revenue DESC, c_custkey LIMIT 20",
        ),
        "q12": Shape(
            f"l_shipmode, sum(CASE WHEN {_URGENT} THEN 1 ELSE 0 END) AS urgent_lines,"
            f" sum(CASE WHEN {_URGENT} THEN 0 ELSE 1 END) AS other_lines",
            f"l_shipmode IN {tuple(draw.sample(domains.modes, 2))} AND l_shipdate < l_commitdate"
            f" AND l_commitdate < l_receiptdate AND {within('l_receiptdate', year, 1, 12)}",
            "GROUP BY l_shipmode ORDER BY l_shipmode",
        ),
        "q14": Shape(
            f"100 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN {NET} ELSE 0 END) / sum({NET}) AS promoted",
            within("l_shipdate", year, between(1, 12), 1),
        ),
        "q19": Shape(f"sum({NET}) AS revenue", " OR ".join(package(*branch) for branch in _PACKAGES)),
    }
