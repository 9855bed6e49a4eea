"""Random filters and joins over awkward values give DuckDB's answers, whatever the layout, cold and cached."""

import random

import pytest
from client import literal

# Each column's type and its values, roughly ascending, so that blocks get narrow bounds that a filter can miss.
COLUMNS = {
    "flag": ("BOOLEAN", ["false", "true"]),
    "tiny": ("TINYINT", [-128, -1, 0, 1, 127]),
    "whole": ("INTEGER", [-(2**31), -7, 0, 3, 4, 1000, 2**31 - 1]),
    "big": ("BIGINT", [-(2**63), -1, 0, 2**53 + 1, 2**63 - 1]),
    "unsigned": ("UBIGINT", [0, 1, 2**63 - 1, 2**63, 2**64 - 1]),
    "huge": ("HUGEINT", [1 - 10**38, -1, 0, 2**64, 10**38 - 1]),
    "money": ("DECIMAL(9, 2)", ["-9999999.99", "-0.01", "0", "0.01", "1.28", "2.56"]),
    "wide": ("DECIMAL(30, 5)", ["-1e20", "-0.00001", "0", "1.5", "1e20"]),
    "single": ("FLOAT", ["-inf", "-1.5", "-0.0", "0.0", "0.1", "nan", "inf"]),
    "real": ("DOUBLE", ["-inf", "nan", "-1e300", "-0.0", "0.0", "0.1", "inf"]),
    "text": ("VARCHAR", ["", "A", "a", "ab", "b", "m" * 70 + "a", "m" * 70 + "b", "é", "\U0010ffff" * 20]),
    "nocase": ("VARCHAR COLLATE NOCASE", ["a", "A", "b", "B", "Z", "z", "_"]),
    "german": ("VARCHAR COLLATE de", ["a", "ä", "B", "z"]),
    "bytes": ("BLOB", ["", r"\x00", "a", r"\x7F", r"\x80", r"\xFF" * 20]),
    "day": ("DATE", ["-infinity", "0001-01-01", "1969-12-31", "1970-01-01", "2024-02-29", "infinity"]),
    "moment": ("TIMESTAMP", ["-infinity", "1969-12-31 23:59:59.999999", "1970-01-01", "2024-02-29 12:00", "infinity"]),
    "zoned": ("TIMESTAMPTZ", ["1969-12-31 23:00:00+00", "2024-03-31 01:30:00+02", "2024-03-31 00:00:00+00"]),
    "nanos": ("TIMESTAMP_NS", ["1969-12-31 23:59:59.999999999", "1970-01-01", "1970-01-01 00:00:00.000000001"]),
    "clock": ("TIME", ["00:00:00", "12:00:00.000001", "24:00:00"]),
    "span": ("INTERVAL", ["-1 day", "0 seconds", "24 hours", "1 day", "30 days", "1 month"]),
    "uid": ("UUID", [digit * 32 for digit in "0178f"]),
    "mood": ("ENUM('sad', 'ok', 'happy')", ["sad", "ok", "happy"]),
    "items": ("INTEGER[]", ["[]", "[1]", "[1, 2]", "[NULL]"]),
    "point": ("STRUCT(x INTEGER, s VARCHAR)", ["{x: 1, s: a}", "{x: 2, s: NULL}", "{x: NULL, s: b}"]),
    "tags": ("MAP(VARCHAR, DOUBLE)", ["{}", "{a=1}", "{a=NULL, a-key-that-is-not-inlined=-0.0}"]),
    "deep": (
        "STRUCT(n INTEGER[], s VARCHAR)[]",
        ["[]", "[NULL, {n: [1, NULL, 3], s: a}]", "[{n: NULL, s: NULL}, {n: [], s: b}]"],
    ),
}
NESTED = ("items", "point", "tags", "deep")
EXPRESSIONS = [
    "text LIKE 'a%'",
    "text LIKE '%b'",
    "text COLLATE NOCASE = 'A'",
    "text COLLATE NOCASE > 'B'",
    "length(text) > 2",
    "coalesce(text, 'a') = 'a'",
    "whole % 2 = 0",
    "whole < 3.5",
    "whole > tiny",
    "single = 0.1::DOUBLE",
    "isnan(real)",
    "signbit(real) AND real = 0",
    "moment::DATE = DATE '1969-12-31'",
    "moment >= DATE '1970-01-01'",
    "year(day) = 1970",
    "mood::VARCHAR < 'ok'",
    "point.x = 1",
    "point.s IS NULL",
    "items[1] = 1",
    "tags['a'] = 1",
    "len(deep[2].n) = 3",
]
LAYOUTS = [
    "",
    "LOCALSORT BY (real)",
    "LOCALSORT BY (nocase, unsigned)",
    "PARTITION BY (bucket(3, whole), truncate(1, text))",
    "PARTITION BY (month(day), flag) LOCALSORT BY (mood)",
]
BATCHES, BATCH_ROWS = 5, 4000


def constant(name, value):
    return f"{literal(value)}::{COLUMNS[name][0].partition(' COLLATE')[0]}"


def insert(table, start, count, draw):
    """Each column draws on a few neighbouring values, so some files hold one value, or only NULL."""
    columns = []
    for name, (_, values) in COLUMNS.items():
        first = draw.randrange(len(values))
        chosen = [constant(name, value) for value in values[first : first + draw.randint(1, 4)]]
        chosen = draw.choices([chosen, [*chosen, "NULL"], ["NULL"]], [4, 5, 1])[0]
        columns.append(f"[{', '.join(chosen)}][1 + (hash(i + {draw.getrandbits(30)}) % {len(chosen)})::INTEGER]")
    return f"INSERT INTO {table} SELECT i, {', '.join(columns)} FROM range({start}, {start + count}) r(i)"


def predicate(draw, depth=2):
    if depth and draw.random() < 0.4:
        form = draw.choice(["({} AND {})", "({} OR {})", "NOT ({} AND {})"])
        return form.format(predicate(draw, depth - 1), predicate(draw, depth - 1))
    if draw.random() < 0.15:
        return f"({draw.choice(EXPRESSIONS)})"
    name = draw.choice(list(COLUMNS))
    comparisons = [f"{operator} {{}}" for operator in ("=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM")]
    others = ["IS NULL", "IS NOT NULL", "BETWEEN {} AND {}", "IN ({}, {})", "NOT IN ({}, {})", "IN ({}, NULL)"]
    constants = [constant(name, draw.choice(COLUMNS[name][1])) for _ in range(2)]
    # DuckDB 1.5.1 cannot evaluate a range over nested values.
    forms = [form for form in comparisons + others if name not in NESTED or not form.startswith(("<", ">", "BETWEEN"))]
    return f"({name} {draw.choice(forms).format(*constants)})"


def query(draw):
    key, shown = draw.sample(list(COLUMNS), 2)
    # The digest is of the text, which tells apart values that compare equal, such as -0.0 and 0.0.
    digest = f"count(*), sum(t.id), sum(hash(encode(t.{shown}::VARCHAR)))"
    where = predicate(draw)
    few = f"(SELECT {key} FROM probe WHERE id % 4 = {draw.randrange(4)})"
    comparison = draw.choice(["=", "=", "IS NOT DISTINCT FROM", "<", ">="])
    return draw.choice(
        [
            *[f"SELECT {digest} FROM t WHERE {where}"] * 4,
            f"SELECT id, {shown} FROM t WHERE {where} ORDER BY {key} {draw.choice(['ASC', 'DESC'])}, id LIMIT 7",
            f"SELECT {digest} FROM t JOIN {few} p ON t.{key} {comparison} p.{key}",
            f"SELECT {digest} FROM {few} p LEFT JOIN (FROM t WHERE {where}) t ON t.{key} = p.{key}",
            f"SELECT {digest} FROM t WHERE {key} {draw.choice(['IN', 'NOT IN'])} {few}",
            f"SELECT count(*), min(id) FROM t WHERE {where} GROUP BY {key}",
        ]
    )


@pytest.mark.parametrize("name", ["big", "single", "real", "moment"])
def test_every_range_of_values_that_are_not_packed(pair, name):
    values = [*(constant(name, value) for value in COLUMNS[name][1]), "NULL"]
    pair.run(f"CREATE TABLE t AS SELECT unnest([{', '.join(values)}]) AS x FROM range(3)")
    for low in values:
        tests = [f"x {operator} {low}" for operator in ("=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM")]
        for test in tests + [f"x BETWEEN {low} AND {high}" for high in values]:
            pair.check(f"SELECT x::VARCHAR FROM t WHERE {test}")


def test_lists_come_whole_from_any_rows(pair):
    items = "[{n: [j, NULL], s: repeat('x', j)} FOR j IN range(i % 40)]"
    pair.run(f"CREATE TABLE t AS SELECT i, CASE WHEN i % 7 > 0 THEN {items} END AS items FROM range(5000) r(i)")
    for rows in ("true", "i % 3 = 0", "i BETWEEN 2000 AND 4500", "i % 40 = 0"):
        pair.check(f"SELECT sum(hash(i, items::VARCHAR)) FROM t WHERE {rows}")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_random_queries(pair, seed, layout):
    draw = random.Random(f"{seed} {layout}")
    columns = "(id BIGINT, " + ", ".join(f"{name} {type_name}" for name, (type_name, _) in COLUMNS.items()) + ")"
    pair.oracle.run(f"CREATE TABLE t {columns}")
    pair.lake.run(f"CREATE TABLE t {columns} {layout}")
    pair.run(f"CREATE TABLE probe {columns}")
    for batch in range(BATCHES):
        # The first batch spans several blocks of a sorted file.
        count = BATCH_ROWS if batch else 5 * BATCH_ROWS
        pair.run(insert("t", batch * 5 * BATCH_ROWS, count, draw), insert("probe", batch * 3, 3, draw))
    for _ in range(10):
        pair.lake.restart()
        queries = [query(draw) for _ in range(12)]
        for sql in queries * 2:
            pair.check(sql)
