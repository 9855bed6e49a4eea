"""A small star: the example of Dremio's manual for starflake reflections."""

TABLES = {
    "Sales": "SELECT (i * 37 % 500 * 0.25)::DECIMAL(9, 2) AS sales_amount, i % 10 AS location_id,"
    " i % 7 AS employee_id, TIMESTAMP '2024-03-01' + to_hours(i % 72) AS tx_timestamp FROM range(20000) t(i)",
    "Locations": "SELECT i AS location_id, '9400' || i % 6 AS zip, ['east', 'west'][i % 2 + 1] AS region_name"
    " FROM range(12) t(i)",
    "Employees": "SELECT i AS employee_id, ['clerk', 'manager', NULL][i % 3 + 1] AS position,"
    " 'department ' || i % 2 AS department FROM range(7) t(i)",
}
VIEW = '"Enriched Sales Dataset"'
AGGREGATION = (
    f"ALTER VIEW {VIEW} CREATE AGGREGATE REFLECTION enriched USING DIMENSIONS"
    " (zip, region_name, position, department, employee_id, location_id, tx_timestamp BY DAY) MEASURES (sales_amount)"
)
RAW = f"ALTER VIEW {VIEW} CREATE RAW REFLECTION enriched USING DISPLAY (sales_amount, zip, position)"


def create(pair):
    for table, query in TABLES.items():
        pair.create(table, query)
    pair.run(
        f"CREATE VIEW {VIEW} AS SELECT s.*, zip, region_name, position, department FROM Sales s"
        " JOIN Locations l ON s.location_id = l.location_id JOIN Employees e ON s.employee_id = e.employee_id"
    )
