"""The 22 TPC-H queries, read from DuckDB's source distribution, with their parameters drawn anew.

The ranges are the specification's, widened where it allows too few values for every run to have its own.
"""

import random
import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial

from .data import Dataset, literal
from .duckdb_peer import DuckDB
from .errors import BenchmarkError
from .paths import ROOT
from .timing import Query, Workload

QUERIES = ROOT / ".deps/duckdb/extension/tpch/dbgen/queries"

type Substitutions = dict[str, object]


class Domains:
    """The values that text parameters take, read from the data."""

    def __init__(self, dataset: Dataset) -> None:
        engine = DuckDB()

        def distinct(expression: str, table: str) -> list[str]:
            rows = engine.run(f"SELECT DISTINCT {expression} FROM {literal(dataset.files[table])} ORDER BY 1")
            return [str(row[0]) for row in rows]

        nation, region = (literal(dataset.files[table]) for table in ("nation", "region"))
        pairs = engine.run(f"SELECT n_name, r_name FROM {nation} JOIN {region} ON n_regionkey = r_regionkey ORDER BY 1")
        self.region_of = {str(name): str(its_region) for name, its_region in pairs}
        self.nations = list(self.region_of)
        self.regions = distinct("r_name", "region")
        self.segments = distinct("c_mktsegment", "customer")
        self.modes = distinct("l_shipmode", "lineitem")
        self.types = distinct("p_type", "part")
        self.brands = distinct("p_brand", "part")
        self.containers = distinct("p_container", "part")
        self.colors = distinct("split_part(p_name, ' ', 1)", "part")
        self.scale = dataset.scale or 1
        engine.close()


def workload(dataset: Dataset, seed: int) -> Workload:
    if not QUERIES.is_dir():
        raise BenchmarkError(f"{QUERIES} is missing; run `make build`")
    domains = Domains(dataset)
    return Workload([partial(_query, number, domains) for number in range(1, 23)], seed)


def _query(number: int, domains: Domains, draw: random.Random) -> Query:
    sql = " ".join((QUERIES / f"q{number:02}.sql").read_text().split()).removesuffix(";")
    substitutions = _substitutions(domains, draw)[number]()
    if absent := [old for old in substitutions if old not in sql]:
        raise BenchmarkError(f"Q{number} no longer has the parameters {absent}")
    # In one pass, since a new value may equal another old one.
    sql = re.sub("|".join(map(re.escape, substitutions)), lambda match: str(substitutions[match[0]]), sql)
    return Query(f"Q{number:02}", sql, ordered=number != 11)


def _substitutions(domains: Domains, draw: random.Random) -> dict[int, Callable[[], Substitutions]]:
    """By query: the text of each of its standard parameters, and what replaces it."""
    pick, between = draw.choice, draw.randint
    nation, other_nation = draw.sample(domains.nations, 2)
    discount = between(2, 9)

    def months(start: str, end: str, length: int) -> Substitutions:
        first = between(1993 * 12, 1998 * 12 - length)
        return {old: date(month // 12, month % 12 + 1, 1) for old, month in ((start, first), (end, first + length))}

    def year() -> Substitutions:
        return months("1994-01-01", "1995-01-01", 12)

    def numbers(low: int, high: int, count: int, form: str = "{}") -> str:
        return ", ".join(form.format(number) for number in draw.sample(range(low, high + 1), count))

    def quantity(old: int, low: int, high: int) -> Substitutions:
        new = between(low, high)
        return {f">= {old} ": f">= {new} ", f"<= {old} + ": f"<= {new} + "}

    return {
        1: lambda: {"1998-09-02": date(1998, 12, 1) - timedelta(between(60, 120))},
        2: lambda: {
            "= 15": f"= {between(1, 50)}",
            "BRASS": pick(domains.types).split()[-1],
            "EUROPE": pick(domains.regions),
        },
        3: lambda: {"BUILDING": pick(domains.segments), "1995-03-15": date(1995, 3, between(1, 31))},
        4: lambda: months("1993-07-01", "1993-10-01", 3),
        5: lambda: year() | {"ASIA": pick(domains.regions)},
        6: lambda: year() | {"0.05": (discount - 1) / 100, "0.07": (discount + 1) / 100, "24": between(24, 25)},
        7: lambda: {"FRANCE": nation, "GERMANY": other_nation},
        8: lambda: {
            "BRAZIL": nation,
            "AMERICA": domains.region_of[nation],
            "ECONOMY ANODIZED STEEL": pick(domains.types),
        },
        9: lambda: {"green": pick(domains.colors)},
        10: lambda: months("1993-10-01", "1994-01-01", 3),
        11: lambda: {"GERMANY": nation, "0.0001000000": f"{0.0001 / domains.scale:.10f}"},
        12: lambda: year() | dict(zip(("MAIL", "SHIP"), draw.sample(domains.modes, 2), strict=True)),
        13: lambda: {
            "special": pick(["special", "pending", "unusual", "express"]),
            "requests": pick(["packages", "requests", "accounts", "deposits"]),
        },
        14: lambda: months("1995-09-01", "1995-10-01", 1),
        15: lambda: months("1996-01-01", "1996-04-01", 3),
        16: lambda: {
            "Brand#45": pick(domains.brands),
            "MEDIUM POLISHED": pick(domains.types).rpartition(" ")[0],
            "49, 14, 23, 45, 19, 3, 36, 9": numbers(1, 50, 8),
        },
        17: lambda: {"Brand#23": pick(domains.brands), "MED BOX": pick(domains.containers)},
        18: lambda: {"300": between(296, 315)},
        19: lambda: (
            {old: pick(domains.brands) for old in ("Brand#12", "Brand#23", "Brand#34")}
            | quantity(1, 1, 10)
            | quantity(10, 10, 20)
            | quantity(20, 20, 30)
        ),
        20: lambda: year() | {"forest": pick(domains.colors), "CANADA": nation},
        21: lambda: {"SAUDI ARABIA": nation},
        22: lambda: {"'13', '31', '23', '29', '30', '18', '17'": numbers(10, 34, 7, "'{}'")},
    }
