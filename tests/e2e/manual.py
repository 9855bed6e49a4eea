"""The SQL examples of the README and of docs/, and what each page takes for granted."""

import re
from pathlib import Path

from client import Lake, environment

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^ *```(.*?)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
STATEMENT = re.compile(r"""\s*((?:'[^']*'|"[^"]*"|--.*|[^;'"])++); *(--.*)?""")
NAMES_A_SERVER = re.compile(r"\w://|\bTYPE (postgres|s3)\b", re.IGNORECASE)

# Enough for advice to find a gain.
SALES = """
SELECT i AS id, TIMESTAMP '2024-01-01' + INTERVAL (i) MINUTE AS sold_at, i % 100 AS customer_id, i % 997 AS product,
       ['north', 'south', 'east', 'west'][i % 4 + 1] AS region, (i % 89 - 1)::DECIMAL(9, 2) AS amount
FROM range(120000) t(i)
"""
EVENTS = f"""SELECT sold_at AS "at", customer_id AS user_id, region AS kind FROM ({SALES}) LIMIT 5000"""
ORDERS = f"SELECT id, sold_at, customer_id, amount FROM ({SALES}) LIMIT 100"
QUERY = "SELECT region, sum(amount) FROM sales WHERE product = 7 GROUP BY region"
WORKLOADS = {"queries.sql": QUERY, "dashboard.sql": QUERY, "log.sql": "FROM events WHERE user_id = 7"}

# What runs before a page's examples. Any other page has the table `sales`.
GIVEN = {
    "README.md": [f"COPY ({SALES}) TO 'sales.csv'", f"COPY ({ORDERS}) TO 'exports/orders.csv'"],
    "getting-started.md": [],
    "layouts.md": [
        f"COPY ({EVENTS}) TO 'events.parquet'",
        "CREATE TABLE flights AS SELECT range % 300 AS delay FROM range(5000)",
        "FROM flights WHERE delay > 290",
        f"CREATE TABLE orders AS {SALES} LIMIT 5000",
        "CREATE VIEW sales AS FROM orders",
    ],
    "scaling.md": [f"CREATE TABLE orders AS {ORDERS}", "CREATE VIEW star AS FROM orders"],
    "sources.md": [f"COPY ({ORDERS}) TO 'exports/orders.csv'"],
    "tables.md": [f"COPY ({EVENTS}) TO 'events.parquet'"],
    "upkeep.md": [f"CREATE TABLE sales PARTITION BY (month(sold_at)) AS {SALES}", "DELETE FROM sales WHERE amount < 0"],
}

# What a reader would look up and fill in.
PLACEHOLDERS = {
    "a job id": lambda lake: lake.run(QUERY).job["id"],
    "another job id": lambda lake: lake.run(QUERY).job["id"],
    "4496945584284832193": lambda lake: lake.run("FROM table_history('sales') LIMIT 1").records[0]["snapshot_id"],
}


def blocks(page):
    """Pairs of a language and a text."""
    return FENCED.findall(page.read_text(encoding="utf-8"))


def examples(page):
    """Each statement, with the comment that follows it."""
    scripts = [text for language, text in blocks(page) if language == "sql"]
    for script in scripts:
        assert not STATEMENT.sub("", script).strip(), f"{page.name} has a statement without its semicolon"
    return [statement for script in scripts for statement in STATEMENT.findall(script)]


def needs_servers(page):
    return any(NAMES_A_SERVER.search(sql) for sql, _ in examples(page))


def follow(page, folder, addresses=None, variables=None):
    """Runs the page's examples on a new lake, with each key of `addresses` replaced by its value."""
    (folder / "exports").mkdir()
    for name, query in WORKLOADS.items():
        (folder / name).write_text(f"{query};\n")
    with Lake(folder / "lake", cwd=folder, env=environment() | (variables or {})) as lake:
        for sql in GIVEN.get(page.name, [f"CREATE TABLE sales AS {SALES}"]):
            lake.run(sql)
        for written, comment in examples(page):
            sql = written
            for address, ours in (addresses or {}).items():
                sql = sql.replace(address, ours)
            assert sql != written or not NAMES_A_SERVER.search(sql), f"no server of ours stands in for that of: {sql}"
            for placeholder, look_up in PLACEHOLDERS.items():
                if f"'{placeholder}'" in sql:
                    sql = sql.replace(f"'{placeholder}'", f"'{look_up(lake)}'")
            answer = lake.run(sql)
            if comment.startswith("-- reads "):
                assert answer.reflections == comment.removeprefix("-- reads ").split(", "), sql
