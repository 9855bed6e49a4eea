-- Reductions of what the fuzzer has found.
CREATE TABLE parts (kind INTEGER, wait INTERVAL, note VARCHAR, mass INTEGER);
INSERT INTO parts SELECT i % 5, to_days(i % 2), NULL, i % 7 FROM range(300) t(i);
ALTER TABLE parts CREATE AGGREGATE REFLECTION r_parts USING DIMENSIONS (kind, wait) MEASURES (mass (SUM));

-- DuckDB groups by a normalized interval and adds first() to show the original, which depends on the order of rows.
-- check grouped_by_interval: any
SELECT wait, sum(mass) FROM parts GROUP BY wait;

-- check duplicates_do_not_matter_to_in: uses r_parts
SELECT x FROM range(9) t(x) WHERE x IN (SELECT kind FROM parts);

-- check duplicates_do_not_matter_to_exists: uses r_parts
SELECT x FROM range(9) t(x) WHERE EXISTS (SELECT 1 FROM parts WHERE kind = x);

-- A column with no values has no bounds to give the optimizer.
-- check grouped_by_default_of_null_text: any
SELECT coalesce(note, 'b'), count(*) FROM parts GROUP BY 1;

CREATE TABLE runs AS SELECT i AS id, i % 4 AS heat FROM range(100) t(i);

-- The join's filter on `id` must not pass below the limit.
-- check join_above_a_limit: none
SELECT id FROM (FROM runs ORDER BY heat, id LIMIT 5) JOIN (VALUES (3)) o(x) ON id = x;

CREATE VIEW amounts AS SELECT kind AS n FROM parts UNION SELECT mass FROM parts;
ALTER VIEW amounts CREATE RAW REFLECTION r_amounts USING DISPLAY (n);

-- check view_with_union: uses r_amounts
SELECT n FROM amounts WHERE n > 2;

-- check self_join_with_having: any
SELECT a.kind, sum(a.mass) FROM parts a, parts b WHERE a.kind = b.kind GROUP BY a.kind HAVING sum(a.mass) IS NOT NULL;
