"""The method that all benchmarks share: fresh parameters, checked answers, alternating sides, medians."""

import gc
import random
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean, median
from typing import Protocol

from .answers import Rows, require_agreement
from .errors import BenchmarkError

OURS = "Mirrorlake"
PARQUET = "DuckDB"
NATIVE = "DuckDB native"
CLICKHOUSE = "ClickHouse"
BY_HAND = "by hand"


class Engine(Protocol):
    def run(self, sql: str) -> Rows:
        """Returns once every row has been fetched."""


@dataclass(frozen=True)
class Query:
    template: str
    sql: str
    rewritten: Mapping[str, str] = field(default_factory=dict)  # For the sides that do not run `sql` itself.
    ordered: bool = True  # False where ORDER BY leaves ties.


type Template = Callable[[random.Random], Query]


class Workload:
    """Draws queries from templates, never the same text twice."""

    def __init__(self, templates: Sequence[Template], seed: int) -> None:
        self._templates = templates
        self._random = random.Random(seed)
        self._seen: set[str] = set()

    def next_round(self) -> list[Query]:
        """One query of each template, shuffled so that none always follows another engine's work."""
        queries = [self._draw(template) for template in self._templates]
        self._random.shuffle(queries)
        return queries

    def _draw(self, template: Template) -> Query:
        for _ in range(1000):
            query = template(self._random)
            if query.sql not in self._seen:
                self._seen.add(query.sql)
                return query
        raise BenchmarkError(f"{query.template} has run out of new parameters; use fewer repeats")


class Timings:
    """Seconds, by template and side."""

    def __init__(self) -> None:
        self._samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def record(self, template: str, side: str, engine: Engine, sql: str) -> Rows:
        gc.disable()
        try:
            start = time.perf_counter()
            rows = engine.run(sql)
            seconds = time.perf_counter() - start
        finally:
            gc.enable()
        self._samples[template][side].append(seconds)
        return rows

    @property
    def templates(self) -> list[str]:
        return sorted(self._samples)

    @property
    def sides(self) -> list[str]:
        return list(next(iter(self._samples.values())))

    def median(self, template: str, side: str) -> float:
        return median(self._samples[template][side])

    def mean(self, side: str) -> float:
        """The geometric mean of the templates' medians."""
        return geometric_mean(self.median(template, side) for template in self.templates)

    def total(self, side: str) -> float:
        return sum(self.median(template, side) for template in self.templates)

    def elapsed(self, side: str) -> float:
        """The sum of all runs, where `total` counts each template once."""
        return sum(sum(by_side[side]) for by_side in self._samples.values())


def time_statements(engine: Engine, statements: Sequence[str]) -> float:
    """The seconds that they take together."""
    timings = Timings()
    for sql in statements:
        timings.record(sql, OURS, engine, sql)
    return timings.elapsed(OURS)


def race(sides: Mapping[str, Engine], batches: Sequence[Sequence[Query]]) -> Timings:
    """Each side in turn runs a whole batch; who goes first rotates. Every answer is checked, off the clock."""
    timings = Timings()
    names = list(sides)
    for turn, batch in enumerate(batches):
        answers: list[dict[str, Rows]] = [{} for _ in batch]
        first = turn % len(names)
        for side in names[first:] + names[:first]:
            for query, answer in zip(batch, answers, strict=True):
                answer[side] = timings.record(query.template, side, sides[side], query.rewritten.get(side, query.sql))
        for query, answer in zip(batch, answers, strict=True):
            require_agreement(answer, query.sql, query.ordered)
    return timings


def by_round(workload: Workload, rounds: int) -> list[list[Query]]:
    """Batches in which a side runs all templates back to back, as one refresh of a dashboard does."""
    return [workload.next_round() for _ in range(rounds)]


def by_query(workload: Workload, rounds: int) -> list[list[Query]]:
    """Batches of one, so that a drift in the machine's speed meets all sides alike."""
    return [[query] for _ in range(rounds) for query in workload.next_round()]
