"""No block that a learned layout skips holds a matching row: random workloads and probes give DuckDB's answers."""

import os
import random
import re
from collections import Counter
from dataclasses import dataclass, replace

import duckdb
import pytest
from client import SqlError
from comparison import difference
from oracle import Pair
from test_scan_random import COLUMNS, NESTED, constant

TABLES = int(os.environ.get("MIRRORLAKE_LAYOUTS", "5"))  # For each method. Five have every column between them.
WIDTH, ROWS = 5, 1200

INTEGERS = ("tiny", "whole", "big", "unsigned", "huge")
REALS = ("single", "real")
NUMBERS = (*INTEGERS, "money", "wide", *REALS)
MOMENTS = ("day", "moment", "zoned", "nanos")
TEXTS = ("text", "nocase", "german")
# These have equal values that can be told apart. DuckDB takes one for the other where it updates a value to its equal,
# and where it runs a subquery once for each distinct outer value.
LOOKALIKES = (*REALS, "span", "nocase", "german")
FAMILIES = [[name for name in NUMBERS if name != "huge"], ["big", "huge", "real"], MOMENTS[:3], TEXTS[:2]]
# What may stand around a column. Some lose digits, some change the order, and some raise an error for some values.
WRAPPERS = {
    tuple(COLUMNS): ["{}::VARCHAR", "({} IS NULL)"],
    NUMBERS: ["{}::DOUBLE", "{}::FLOAT", "{}::BOOLEAN", "{}::TINYINT", "TRY_CAST({} AS INTEGER)", "sign({})"],
    INTEGERS: ["{}::HUGEINT", "{}::UBIGINT", "{}::DECIMAL(38, 0)", "({} % 2)", "({} + 1)"],
    ("money", "wide"): ["{}::DECIMAL(30, 1)", "{}::DECIMAL(38, 8)", "{}::HUGEINT", "round({})"],
    REALS: ["(-{})", "signbit({})", "isnan({})", "(1 / {})", "sqrt({})", "TRY_CAST({} AS DECIMAL(4, 1))"],
    MOMENTS: ["{}::DATE", "{}::TIMESTAMP", "{}::TIMESTAMPTZ", "year({})", "date_trunc('month', {})"],
    ("moment", "zoned", "nanos"): ["hour({})", "{}::TIMESTAMP::TIMESTAMP_S"],
    TEXTS: ["({} COLLATE NOCASE)", "({} COLLATE NOACCENT)", '({} COLLATE "binary")', "upper({})", "length({})"],
    ("flag",): ["{}::INTEGER", "(NOT {})"],
    ("bytes",): ["octet_length({})", "decode({})"],
    ("mood",): ["enum_code({})", "{}::VARCHAR::ENUM('happy', 'ok', 'sad')"],
    ("items",): ["({})[1]", "len({})"],
    ("point",): ["({}).x", "({}).s"],
}
PATTERNS = ["LIKE 'a%'", "LIKE '%b'", "ILIKE 'A%'", "LIKE '_'", "LIKE 'mm%a'", "LIKE ''", "SIMILAR TO '[a-z]+'"]
COMPARISONS = ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]
FORMS = [
    *(f"{operator} {{}}" for operator in COMPARISONS),
    *("BETWEEN {} AND {}", "NOT BETWEEN {} AND {}", "IN ({}, {})", "NOT IN ({}, {})"),
    *("IN ({}, NULL)", "NOT IN ({}, NULL)", "IS NULL", "IS NOT NULL"),
]
# Whether one of these is raised depends on the rows that are read, and on the order of the filters.
ROW_ERROR = re.compile("Conversion Error|Out of Range Error")
# The probed table is `t`, whose columns alone have no prefix. Each key of `o` may be in it.
JOINS = [
    "FROM t JOIN o ON {key} = o_key WHERE {where}",
    "FROM t JOIN o ON {key} IS NOT DISTINCT FROM o_key AND {where}",
    "FROM t LEFT JOIN o ON {key} = o_key AND {where}",
    "FROM t LEFT JOIN o ON {key} = o_key WHERE {where}",
    "FROM o LEFT JOIN t ON {key} = o_key AND {where}",
    "FROM o LEFT JOIN t ON {key} = o_key WHERE {where}",
    "FROM o LEFT JOIN (FROM t WHERE {where}) t ON {key} = o_key WHERE {other}",
    "FROM t FULL JOIN o ON {key} = o_key WHERE {where}",
    "FROM t FULL JOIN o ON {key} = o_key AND {where}",
    "FROM t SEMI JOIN o ON {key} = o_key AND {where}",
    "FROM t ANTI JOIN o ON {key} = o_key AND {where}",
    "FROM t WHERE {key} IN (SELECT o_key FROM o) OR {where}",
    "FROM t WHERE {where} AND {key} NOT IN (SELECT o_key FROM o WHERE o_key IS NOT NULL)",
    "FROM t WHERE NOT EXISTS (FROM o WHERE o_key = {key} AND {outer})",
    "FROM t WHERE id IN (SELECT id + 1 FROM t WHERE {where}) AND {other}",
    "FROM (FROM t WHERE {where} ORDER BY id LIMIT 50) WHERE {other}",
    "FROM (SELECT o_id AS id FROM o ANTI JOIN t ON {key} = o_key AND {where})",
    "FROM (SELECT o_id AS id FROM o WHERE EXISTS (FROM t WHERE {key} = o_key AND {where}))",
    "FROM (SELECT (SELECT sum(id) FROM t WHERE {key} = o_key AND {where}) AS id FROM o)",
]


@dataclass(frozen=True)
class Comparison:
    """Of a wrapped column with constants, which are values of the column `like` in the same wrapper."""

    column: str
    wrapper: str
    form: str
    like: str
    positions: tuple

    def __str__(self):
        values = COLUMNS[self.like][1]
        constants = [self.wrapper.format(constant(self.like, values[at % len(values)])) for at in self.positions]
        constants = [each if self.wrapper == "{}" else f"TRY({each})" for each in constants]
        return f"({self.wrapper.format(self.column)} {self.form.format(*constants)})"

    def varied(self, draw):
        """Tighter or looser: with neighbouring constants, or with another operator."""
        if draw.random() < 0.3 and self.column not in NESTED:
            return replace(self, form=draw.choice(FORMS))
        return replace(self, positions=tuple(at + draw.randint(-1, 1) for at in self.positions))


@dataclass(frozen=True)
class Formula:
    form: str
    parts: tuple = ()

    def __str__(self):
        return f"({self.form.format(*self.parts)})"

    def varied(self, draw):
        return replace(self, parts=tuple(part.varied(draw) if draw.random() < 0.6 else part for part in self.parts))


def relatives(column):
    """The columns that it can be compared with."""
    return next((family for family in FAMILIES if column in family), (column,))


def atom(draw, columns):
    column, roll = draw.choice(columns), draw.random()
    if column in TEXTS and roll < 0.3:
        return Formula(f"{column} {draw.choice(PATTERNS)}")
    others = [other for other in relatives(column) if other in columns and other != column]
    if others and roll > 0.8:
        return Formula(f"{column} {draw.choice(COMPARISONS)} {draw.choice(others)}")
    wrappers = [wrapper for family, listed in WRAPPERS.items() if column in family for wrapper in listed]
    wrapper = draw.choice(["{}", draw.choice(wrappers)])
    like = draw.choice(relatives(column)) if wrapper == "{}" and draw.random() < 0.3 else column
    # DuckDB 1.5.1 cannot evaluate a range over nested values.
    forms = [form for form in FORMS if column not in NESTED or not re.match("[<>]=? |.*BETWEEN", form)]
    return Comparison(column, wrapper, draw.choice(forms), like, (draw.randrange(100), draw.randrange(100)))


def predicate(draw, columns, depth=2):
    if not depth or draw.random() < 0.4:
        return atom(draw, columns)
    form = draw.choice(["{} AND {}"] * 3 + ["{} OR {}"] * 2 + ["NOT ({} AND {})", "NOT ({} OR {})"])
    return Formula(form, (predicate(draw, columns, depth - 1), predicate(draw, columns, depth - 1)))


class Trial:
    """One laid-out table, with its twin in the oracle."""

    def __init__(self, pair, draw, columns, counts):
        self.pair, self.draw, self.columns, self.counts = pair, draw, columns, counts
        self.workload = [predicate(draw, columns) for _ in range(draw.randint(4, 14))]
        self.rows = 0
        # DuckDB's rewriting of expressions changes some answers, as by taking a TRY_CAST off a column.
        pair.oracle.run("SET disabled_optimizers = 'join_filter_pushdown, expression_rewriter'")

    def new_rows(self, count, left_out):
        """Each column lacks `left_out` of its values, NULL being one of them."""
        draw, outputs = self.draw, []
        for name in self.columns:
            values = [constant(name, value) for value in COLUMNS[name][1]] + ["NULL"]
            values = draw.sample(values, len(values) - left_out)
            values += values[:1] * draw.choice([0, 0, 10])
            pick = f"1 + (hash(i + {draw.getrandbits(30)}) % {len(values)})::INTEGER"
            _, collate, collation = COLUMNS[name][0].partition(" COLLATE ")
            outputs.append(f"([{', '.join(values)}][{pick}]){collate}{collation} AS {name}")
        self.rows += count
        return f"SELECT i AS id, {', '.join(outputs)} FROM range({self.rows - count}, {self.rows}) r(i)"

    def lay_out(self, method, file):
        draw, pair = self.draw, self.pair
        # The first statement is a template, and is usable whatever the others are.
        filters = [f"{self.columns[0]} = ? AND {self.columns[1]} IS NOT NULL", *self.workload]
        file.write_text("".join(f"FROM t WHERE {where};\n" * draw.randint(1, 3) for where in filters))
        options = f"method = '{method}', block_rows = {draw.randint(16, 64)}{draw.choice(['', '', ', features = 3'])}"
        clause = f"LAYOUT BY WORKLOAD FROM '{file}' WITH ({options})"
        partitions = draw.choice(["", "", "PARTITION BY (bucket(2, id))"])
        if draw.random() < 0.5:
            pair.create("t", self.new_rows(ROWS, left_out=1), f"{partitions} {clause}")
        else:
            pair.create("t", self.new_rows(ROWS, left_out=1), partitions)
            pair.lake.run(f"OPTIMIZE TABLE t {clause}")
        pair.create("others", self.new_rows(3, left_out=0))

    def filter(self):
        """Repeats, tightens, loosens or negates one of the workload's."""
        draw = self.draw
        known, other = draw.choices(self.workload, k=2)
        fresh = atom(draw, self.columns)
        return draw.choice(
            [
                *[known, known.varied(draw), f"({known} AND {draw.choice([other, fresh])})"] * 3,
                *[f"({known} OR {other})", f"(NOT {known})", f"({known} AND NOT {other.varied(draw)})", fresh],
                f"({known} IS {draw.choice(['NOT TRUE', 'NOT FALSE', 'FALSE', 'NULL'])})",
            ]
        )

    def selection(self):
        return f"SELECT count(*), sum(hash(id)) FROM t WHERE {self.filter()}"

    def join(self):
        key = self.draw.choice(self.columns)
        where, other = str(self.filter()), self.filter()
        outer = "id % 2 = 0" if any(name in where for name in LOOKALIKES) else where
        source = self.draw.choice(JOINS).format(key=key, where=where, other=other, outer=outer)
        return f"WITH o AS (SELECT id AS o_id, {key} AS o_key FROM others) SELECT count(*), sum(hash(id)) {source}"

    def check(self, kind, sql):
        """The lake's answer, or None if either side cannot give one."""
        self.counts["drawn"] += 1
        try:
            expected = self.pair.oracle.answer(sql)
            actual = self.pair.lake.run(sql)
        except (duckdb.Error, SqlError) as error:
            if isinstance(error, SqlError) and not ROW_ERROR.match(str(error)):
                raise
            self.counts["failed"] += 1
            return None
        assert not (problem := difference(actual, expected)), f"{sql}\n{problem}"
        self.count(kind, actual)
        return actual

    def count(self, kind, answer):
        self.counts[kind] += 1
        self.counts[kind, "skipped"] += answer.job["rows_scanned"] < answer.job["rows_total"]

    def probe(self, times):
        for _ in range(times):
            self.check("selection", self.selection())
            self.check("join", self.join())

    def change(self):
        draw, pair = self.draw, self.pair
        column, where = draw.choice(self.columns), self.filter()
        # A filter that raises an error on no row does so in no plan.
        if not self.check("scan", f"SELECT count({where}) FROM t"):
            return
        value = "NULL" if column in LOOKALIKES else constant(column, draw.choice(COLUMNS[column][1]))
        action = draw.choice(["DELETE FROM t", f"UPDATE t SET {column} = {value}"])
        sql = f"{action} WHERE {where} AND id % 4 = {draw.randrange(4)}"
        pair.oracle.run(sql)
        self.count("change", pair.lake.run(sql))
        pair.check(f"SELECT count(*), sum(hash(id, encode({column}::VARCHAR))) FROM t")

    def probe_without_bits(self, times):
        """Bounds skip blocks too. What is read only once the bits are gone, they alone had skipped."""
        answers = {sql: self.check("selection", sql) for sql in [self.selection() for _ in range(times)]}
        for file in self.pair.lake.folder.rglob("*.bits"):
            file.unlink()
        self.pair.lake.restart()
        for sql, before in answers.items():
            if before and (after := self.check("unaided", sql)):
                self.counts["bits"] += 1
                self.counts["bits", "skipped"] += before.job["rows_scanned"] < after.job["rows_scanned"]

    def run(self):
        self.probe(25)
        self.pair.run(f"INSERT INTO t {self.new_rows(ROWS // 4, left_out=0)}")
        for _ in range(4):
            self.change()
            self.probe(3)
        if self.draw.random() < 0.5:
            self.pair.lake.run("OPTIMIZE TABLE t (MIN_INPUT_FILES = 1)")
        self.pair.lake.restart()
        if self.draw.random() < 0.5:
            self.pair.run("SET TimeZone = 'Asia/Kolkata'")
            self.probe(5)
            self.pair.run(f"INSERT INTO t {self.new_rows(ROWS // 8, left_out=0)}", "SET TimeZone = 'UTC'")
        self.probe_without_bits(20)


@pytest.mark.parametrize("method", ["tree", "warp"])
def test_no_skipped_block_holds_a_matching_row(tmp_path, seed, method):
    counts, unused = Counter(), []
    for number in range(TABLES):
        print(f"Table {number}")
        draw = random.Random(f"{seed} {method} {number}")
        unused = unused or draw.sample(list(COLUMNS), len(COLUMNS))
        columns, unused = unused[:WIDTH], unused[WIDTH:]
        columns = list(dict.fromkeys([*columns, draw.choice(relatives(columns[0]))]))
        with Pair(tmp_path / f"lake{number}") as pair:
            trial = Trial(pair, draw, columns, counts)
            trial.lay_out(method, tmp_path / f"workload{number}.sql")
            trial.run()
    assert counts["failed"] < 0.3 * counts["drawn"], counts
    for kind, share in {"selection": 0.5, "join": 0.3, "change": 0.2, "bits": 0.2}.items():
        assert counts[kind, "skipped"] > share * counts[kind], counts
