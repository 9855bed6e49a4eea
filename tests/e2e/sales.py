"""The table that reflections are tested on."""

# Every column but `id` has NULLs, product 'ink' has no quantity at all, and some sales fall exactly on midnight.
SALES = """
SELECT i::INTEGER AS id,
       ['north', 'south', 'east', '', NULL][i % 5 + 1] AS region,
       ['pen', 'ink', 'Pad', NULL][i // 5 % 4 + 1] AS product,
       CASE WHEN i % 101 > 0 THEN TIMESTAMP '2023-12-10' + to_minutes(i * 37 % 2880 * 30) END AS sold,
       CASE WHEN i % 13 > 0 AND i // 5 % 4 <> 1 THEN (i * 7 % 23 - 3)::INTEGER END AS quantity,
       CASE WHEN i % 17 > 0 THEN (i * 53 % 9973 * 0.01)::DECIMAL(9, 2) END AS price,
       CASE WHEN i % 19 > 0 THEN i % 64 / 4 END AS weight,
       CASE WHEN i % 23 > 0 THEN 'note ' || i % 97 END AS note
FROM range(30000) t(i)
"""

DAILY = (
    "ALTER TABLE sales CREATE AGGREGATE REFLECTION daily USING DIMENSIONS (region, product, sold BY DAY)"
    " MEASURES (quantity (SUM, COUNT, MIN, MAX), price (SUM, COUNT, MAX), weight)"
)
NARROW = "ALTER TABLE sales CREATE RAW REFLECTION narrow USING DISPLAY (id, region, quantity, price)"

# Either reflection can serve it.
BY_REGION = "SELECT region, sum(quantity), count(*) FROM sales GROUP BY region"
