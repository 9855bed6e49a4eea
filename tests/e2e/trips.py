"""The table and the workload that layouts are tested on."""

import hashlib

ROWS = 8000
LATE = "note LIKE '%late%'"
UNDERPAID = "paid < fare"
IN_OSLO = "city = 'Oslo'"
# Each holds for about a tenth of the rows, and for some in every block of a table in load order.
FILTERS = [LATE, UNDERPAID, IN_OSLO]


def trip_rows(start=0, count=ROWS):
    return f"""
    SELECT i::INTEGER AS id,
           ['Lima', 'Oslo', 'Rome', 'Bern', 'Kyiv', 'Riga', 'Baku', 'Doha', 'Suva', 'Apia', NULL][i % 11 + 1] AS city,
           CASE i % 13 WHEN 0 THEN 'ran late ' || i % 7 WHEN 1 THEN NULL ELSE 'ran well ' || i % 7 END AS note,
           (i * 37 % 101)::INTEGER AS fare, (fare + i % 9 - 1)::INTEGER AS paid,
           (i * 7 % 23)::INTEGER AS driver, (i % 2)::INTEGER AS shift,
           (TIMESTAMP '2024-01-01' + to_hours(i * 61 % 1201))::TIMESTAMPTZ AS began
    FROM range({start}, {start + count}) r(i)
    """


def query(predicate, table="trips"):
    return f"SELECT count(*), sum(id) FROM {table} WHERE {predicate}"


def clause(lake, statements, options="block_rows = 64"):
    """Writes the statements to a file beside the lake, and gives the clause that names it."""
    text = "".join(f"{sql};\n" for sql in statements)
    file = lake.folder.with_name(hashlib.sha256(text.encode()).hexdigest()[:12] + ".sql")
    file.write_text(text)
    return f"LAYOUT BY WORKLOAD FROM '{file}' WITH ({options})"


def by_filters(lake, filters=FILTERS, table="trips", options="block_rows = 64"):
    return clause(lake, [query(predicate, table) for predicate in filters], options)


def share(answer):
    return answer.job["rows_scanned"] / answer.job["rows_total"]


def check_skips(pair, filters=FILTERS, table="trips", most=0.25, uses=None):
    """Asserts the answers, that some row passes each filter, and that no more than the share `most` is scanned."""
    for predicate in filters:
        answer = pair.check(query(predicate, table), uses)
        assert answer.rows[0][0] != "0", predicate
        assert share(answer) <= most, predicate


def layout_of(lake):
    (layout,) = lake.run("FROM sys.layouts").records
    return layout
