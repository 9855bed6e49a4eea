"""Three dashboards: their queries, and how each engine is prepared to answer them."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from .data import Dataset, literal, load_statement
from .timing import BY_HAND, CLICKHOUSE, Query, Workload

REFLECTION = "dashboard"
HUBS = ("ATL", "BOS", "DEN", "DFW", "DTW", "LAS", "LAX", "MSP", "ORD", "PHX", "SEA", "SFO")


class Term(NamedTuple):
    """An expression on the table, and the same on the summary table."""

    plain: str
    by_hand: str


class Panel(NamedTuple):
    name: str
    keys: str  # What the query filters and groups on: the keys of the smallest projection that serves it.
    sql: str  # With {terms} and {parameters}.


@dataclass(frozen=True)
class Dashboard:
    name: str
    table: str
    reflection: str
    summary: str
    clickhouse_columns: str
    clickhouse_inputs: str
    clickhouse_order: str
    aggregates: Mapping[str, Term]
    # ClickHouse does not see that a timestamp's range covers whole days, so it too gets these as written by hand.
    days: Mapping[str, Term]
    panels: tuple[Panel, ...]
    parameters: Callable[[random.Random], dict[str, object]]
    computed: str = ""  # Measures that the table lacks. The reflection is then on a view, which no query names.

    @property
    def reflection_statements(self) -> list[str]:
        create = f"CREATE AGGREGATE REFLECTION {REFLECTION} USING {self.reflection}"
        if not self.computed:
            return [f"ALTER TABLE {self.table} {create}"]
        view = f"CREATE VIEW {self.name} AS SELECT *, {self.computed} FROM {self.table}"
        return [view, f"ALTER VIEW {self.name} {create}"]

    def lake_statements(self, dataset: Dataset) -> list[str]:
        return [load_statement(self.table, dataset.files[self.table]), *self.reflection_statements]

    def summary_statements(self, dataset: Dataset) -> list[str]:
        return [f"CREATE TABLE {self.table} AS {self.summary.format(file=literal(dataset.files[self.table]))}"]

    def clickhouse_statements(self, dataset: Dataset) -> list[str]:
        """One projection for each panel, holding no more than that panel needs, merged into a single part."""
        projections = []
        for panel in self.panels:
            used = ", ".join(term.plain for name, term in self.aggregates.items() if f"{{{name}}}" in panel.sql)
            projections.append(f"PROJECTION {panel.name} (SELECT {panel.keys}, {used} GROUP BY {panel.keys})")
        source = f"file({literal(dataset.files[self.table])}, Parquet)"
        return [
            f"CREATE TABLE {self.table} ({self.clickhouse_columns}, {', '.join(projections)})"
            f" ENGINE = MergeTree ORDER BY {self.clickhouse_order}",
            f"INSERT INTO {self.table} SELECT {self.clickhouse_inputs} FROM {source}",
            f"OPTIMIZE TABLE {self.table} FINAL",
        ]

    def workload(self, seed: int) -> Workload:
        return Workload([partial(self._query, panel) for panel in self.panels], seed)

    def _query(self, panel: Panel, draw: random.Random) -> Query:
        fill = partial(panel.sql.format, **self.parameters(draw))
        terms = {**self.aggregates, **self.days}
        plain = {name: term.plain for name, term in terms.items()}
        by_hand = {name: term.by_hand for name, term in terms.items()}
        clickhouse = plain | {name: by_hand[name] for name in self.days}
        return Query(panel.name, fill(**plain), {BY_HAND: fill(**by_hand), CLICKHOUSE: fill(**clickhouse)})


def period(draw: random.Random, first: date, last: date, shortest: int, longest: int) -> tuple[str, str]:
    days = draw.randint(shortest, longest)
    start = first + timedelta(draw.randint(0, (last - first).days - days))
    return f"DATE '{start}'", f"DATE '{start + timedelta(days)}'"


def _shipping_parameters(draw: random.Random) -> dict[str, object]:
    def shipped(shortest: int, longest: int) -> str:
        start, end = period(draw, date(1992, 2, 1), date(1998, 11, 1), shortest, longest)
        return f"l_shipdate >= {start} AND l_shipdate < {end}"

    modes = draw.sample(["AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"], 3)
    return {
        "cutoff": date(1998, 12, 1) - timedelta(draw.randint(30, 400)),
        "month": shipped(28, 35),
        "year": shipped(330, 400),
        "years": shipped(700, 1500),
        "mode": repr(modes[0]),
        "modes": ", ".join(map(repr, modes)),
    }


SHIPPING = Dashboard(
    name="shipping",
    table="lineitem",
    reflection="DIMENSIONS (l_shipdate, l_shipmode, l_returnflag, l_linestatus)"
    " MEASURES (l_quantity (SUM, COUNT), l_extendedprice (SUM, COUNT, MAX), l_discount (SUM, COUNT))"
    " LOCALSORT BY (l_shipdate)",
    # The sums are narrowed because DuckDB adds 64-bit decimals much faster than 128-bit ones.
    summary="SELECT l_shipdate, l_shipmode, l_returnflag, l_linestatus, count(*) AS n,"
    " sum(l_quantity)::DECIMAL(18, 2) AS quantity, sum(l_extendedprice)::DECIMAL(18, 2) AS price,"
    " sum(l_discount)::DECIMAL(18, 2) AS discount, max(l_extendedprice) AS top_price"
    " FROM {file} GROUP BY ALL ORDER BY l_shipdate",
    clickhouse_columns="l_shipdate Date, l_shipmode LowCardinality(String), l_returnflag LowCardinality(String),"
    " l_linestatus LowCardinality(String), l_quantity Decimal(15, 2), l_extendedprice Decimal(15, 2),"
    " l_discount Decimal(15, 2)",
    clickhouse_inputs="l_shipdate, l_shipmode, l_returnflag, l_linestatus, l_quantity, l_extendedprice, l_discount",
    clickhouse_order="l_shipdate",
    aggregates={
        "lines": Term("count(*)", "sum(n)"),
        "quantity": Term("sum(l_quantity)", "sum(quantity)"),
        "revenue": Term("sum(l_extendedprice)", "sum(price)"),
        "top_price": Term("max(l_extendedprice)", "max(top_price)"),
        "mean_price": Term("avg(l_extendedprice)", "sum(price) / sum(n)"),
        "mean_discount": Term("avg(l_discount)", "sum(discount) / sum(n)"),
    },
    days={},
    panels=(
        Panel("totals", "l_shipdate", "SELECT {lines}, {revenue}, {mean_discount} FROM lineitem WHERE {year}"),
        Panel(
            "pricing_summary",
            "l_shipdate, l_returnflag, l_linestatus",
            "SELECT l_returnflag, l_linestatus, {quantity}, {revenue}, {mean_price}, {lines} FROM lineitem"
            " WHERE l_shipdate <= DATE '{cutoff}' GROUP BY 1, 2 ORDER BY 1, 2",
        ),
        Panel(
            "monthly_revenue",
            "l_shipdate",
            "SELECT date_trunc('month', l_shipdate), {revenue} FROM lineitem WHERE {years} GROUP BY 1 ORDER BY 1",
        ),
        Panel(
            "daily_volume",
            "l_shipmode, l_shipdate",
            "SELECT l_shipdate, {lines}, {quantity} FROM lineitem WHERE {month} AND l_shipmode = {mode}"
            " GROUP BY 1 ORDER BY 1",
        ),
        Panel(
            "mode_ranking",
            "l_shipdate, l_shipmode",
            "SELECT l_shipmode, {revenue}, {top_price} FROM lineitem WHERE {year} GROUP BY 1 ORDER BY 2 DESC, 1",
        ),
        Panel(
            "returns_by_mode",
            "l_shipdate, l_shipmode, l_returnflag",
            "SELECT l_shipmode, l_returnflag, {lines}, {mean_discount} FROM lineitem"
            " WHERE {year} AND l_shipmode IN ({modes}) GROUP BY 1, 2 ORDER BY 1, 2",
        ),
        Panel(
            "best_days",
            "l_shipdate",
            "SELECT l_shipdate, {revenue} FROM lineitem WHERE {year} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
        ),
    ),
    parameters=_shipping_parameters,
)


NET = "l_extendedprice * (1 - l_discount)"

# Money as TPC-H defines it, so each measure is arithmetic over several columns.
REVENUE = Dashboard(
    name="revenue",
    table="lineitem",
    computed=f"{NET} AS net, {NET} * (1 + l_tax) AS charged, l_extendedprice * l_discount AS rebate",
    reflection="DIMENSIONS (l_shipdate, l_returnflag, l_linestatus) MEASURES (l_quantity, net, charged, rebate)",
    summary="SELECT l_shipdate, l_returnflag, l_linestatus, count(*) AS n, sum(l_quantity)::DECIMAL(18, 2) AS quantity,"
    f" sum({NET})::DECIMAL(18, 4) AS net, sum({NET} * (1 + l_tax))::DECIMAL(18, 6) AS charged,"
    " sum(l_extendedprice * l_discount)::DECIMAL(18, 4) AS rebate FROM {file} GROUP BY ALL ORDER BY l_shipdate",
    clickhouse_columns="l_shipdate Date, l_returnflag LowCardinality(String), l_linestatus LowCardinality(String),"
    " l_quantity Decimal(15, 2), l_extendedprice Decimal(15, 2), l_discount Decimal(15, 2), l_tax Decimal(15, 2)",
    clickhouse_inputs="l_shipdate, l_returnflag, l_linestatus, l_quantity, l_extendedprice, l_discount, l_tax",
    clickhouse_order="l_shipdate",
    aggregates={
        "lines": Term("count(*)", "sum(n)"),
        "mean_quantity": Term("avg(l_quantity)", "sum(quantity) / sum(n)"),
        "net": Term(f"sum({NET})", "sum(net)"),
        "charged": Term(f"sum({NET} * (1 + l_tax))", "sum(charged)"),
        "rebate": Term("sum(l_extendedprice * l_discount)", "sum(rebate)"),
    },
    days={},
    panels=(
        Panel("totals", "l_shipdate", "SELECT {net}, {charged}, {rebate} FROM lineitem WHERE {year}"),
        Panel(
            "by_status",
            "l_shipdate, l_returnflag, l_linestatus",
            "SELECT l_returnflag, l_linestatus, {net}, {charged}, {mean_quantity}, {lines} FROM lineitem"
            " WHERE l_shipdate <= DATE '{cutoff}' GROUP BY 1, 2 ORDER BY 1, 2",
        ),
        Panel(
            "by_month",
            "l_shipdate",
            "SELECT date_trunc('month', l_shipdate), {net}, {rebate} FROM lineitem WHERE {years} GROUP BY 1 ORDER BY 1",
        ),
        Panel(
            "returns",
            "l_returnflag, l_shipdate",
            "SELECT l_returnflag, {net}, {lines} FROM lineitem WHERE {years} GROUP BY 1 ORDER BY 1",
        ),
        Panel(
            "best_days",
            "l_shipdate",
            "SELECT l_shipdate, {charged} FROM lineitem WHERE {year} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
        ),
    ),
    parameters=_shipping_parameters,
)


def _flight_parameters(draw: random.Random) -> dict[str, object]:
    hubs = draw.sample(HUBS, 4)
    start, end = period(draw, date(2001, 1, 1), date(2001, 7, 1), 28, 120)
    return {"start": start, "end": end, "hub": repr(hubs[0]), "hubs": ", ".join(map(repr, hubs))}


_FLOWN = "FROM flights WHERE {moment} >= {start} AND {moment} < {end}"

FLIGHTS = Dashboard(
    name="delays",
    table="flights",
    reflection="DIMENSIONS (date BY DAY, origin) MEASURES (delay (SUM, COUNT, MAX), distance (SUM, COUNT))"
    " LOCALSORT BY (date)",
    summary="SELECT date::DATE AS day, origin, count(*) AS n, sum(delay)::BIGINT AS delay, max(delay) AS worst,"
    " sum(distance)::BIGINT AS miles FROM {file} GROUP BY ALL ORDER BY day",
    clickhouse_columns="date DateTime, origin LowCardinality(String), delay Int64, distance Int64,"
    " day Date MATERIALIZED toDate(date)",
    clickhouse_inputs="date, origin, delay, distance",
    clickhouse_order="day",
    aggregates={
        "flights": Term("count(*)", "sum(n)"),
        "miles": Term("sum(distance)", "sum(miles)"),
        "worst_delay": Term("max(delay)", "max(worst)"),
        "mean_delay": Term("avg(delay)", "sum(delay) / sum(n)"),
    },
    days={"moment": Term("date", "day"), "day": Term("CAST(date AS DATE)", "day")},
    panels=(
        Panel("totals", "day", f"SELECT {{flights}}, {{miles}}, {{mean_delay}} {_FLOWN}"),
        Panel(
            "busiest_airports",
            "day, origin",
            f"SELECT origin, {{flights}}, {{mean_delay}} {_FLOWN} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
        ),
        Panel(
            "daily_delay",
            "origin, day",
            f"SELECT {{day}}, {{mean_delay}} {_FLOWN} AND origin = {{hub}} GROUP BY 1 ORDER BY 1",
        ),
        Panel(
            "monthly_miles",
            "day",
            f"SELECT date_trunc('month', {{moment}}), {{miles}} {_FLOWN} GROUP BY 1 ORDER BY 1",
        ),
        Panel(
            "hub_comparison",
            "origin, day",
            f"SELECT origin, {{mean_delay}}, {{worst_delay}} {_FLOWN} AND origin IN ({{hubs}}) GROUP BY 1 ORDER BY 1",
        ),
        Panel(
            "worst_days",
            "day",
            f"SELECT {{day}}, {{worst_delay}}, {{flights}} {_FLOWN} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5",
        ),
    ),
    parameters=_flight_parameters,
)
