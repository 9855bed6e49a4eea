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

-- A filter between two joins, and a distinct count: DuckDB's optimizer lost track of a column.
CREATE TABLE lost_fact AS SELECT [0, 3, 997][(hash(i + 296715) % 3)::INTEGER + 1]::INTEGER AS c0, [0.0, 3.0, 19.9, NULL, NULL, NULL][(hash(i + 829373) % 6)::INTEGER + 1]::DECIMAL(4, 1) AS c1, [0.07, 12345.67, 0.00, 5.50, -10.01][(hash(i + 105536) % 5)::INTEGER + 1]::DECIMAL(15, 2) AS c2, [TIMESTAMP '2024-01-31 23:59:59.999999', TIMESTAMP '2023-12-31 23:59:59.999999', TIMESTAMP '2024-04-01 09:30:00', TIMESTAMP '2024-02-29 23:59:59.999999', TIMESTAMP '2024-01-31 00:00:00', TIMESTAMP '2024-01-02 00:00:00', TIMESTAMP '2024-01-01 23:59:59.999999', TIMESTAMP '2024-04-01 00:00:00'][(hash(i + 248928) % 8)::INTEGER + 1]::TIMESTAMP AS c3, [DATE '2023-12-31', DATE '2024-01-02', NULL][(hash(i + 558496) % 3)::INTEGER + 1]::DATE AS c4, [-0.000001, 1.000000, NULL, NULL, NULL][(hash(i + 981480) % 5)::INTEGER + 1]::DECIMAL(24, 6) AS c5, (i)::INTEGER AS id, ((hash(i + 459090) % 8)::INTEGER)::INTEGER AS d0_key, (if((hash(i + 358322) % 7)::INTEGER = 0, 99, (hash(i + 584999) % 3)::INTEGER))::INTEGER AS d1_key, ((hash(i + 344126) % 2)::INTEGER)::INTEGER AS d2_key, ((hash(i + 59652) % 3)::INTEGER)::INTEGER AS d3_key FROM range(0, 150) t(i);
CREATE TABLE lost_d1 AS SELECT [0.25, -1.5, 0.0][(hash(i + 854923) % 3)::INTEGER + 1]::FLOAT AS c0, [DATE '2024-01-01', DATE '2024-01-02', DATE '2024-01-31', DATE '2023-12-31', DATE '2024-02-29', DATE '2024-04-01'][(hash(i + 80966) % 6)::INTEGER + 1]::DATE AS c1, [NULL][(hash(i + 599915) % 1)::INTEGER + 1]::TIMESTAMPTZ AS c2, (i)::INTEGER AS d1_key FROM range(0, 3) t(i);
CREATE TABLE lost_d3 AS SELECT [64, 3000000007, -5, 2, 0][(hash(i + 824992) % 5)::INTEGER + 1]::BIGINT AS c0, [TIME '09:30', TIME '00:00', TIME '23:59:59.5', NULL, NULL, NULL][(hash(i + 724550) % 6)::INTEGER + 1]::TIME AS c1, ['ab', 'Ab', 'é', NULL, NULL, NULL][(hash(i + 152931) % 6)::INTEGER + 1]::VARCHAR AS c2, (i)::BIGINT AS d3_key FROM range(0, 0) t(i);

-- check column_lost_between_optimizer_passes: any
SELECT date_trunc('week', d1.c2), f.id, d3.c2, count(DISTINCT f.c0), count(DISTINCT CASE WHEN d1.c2 < TIMESTAMPTZ '2024-04-01 09:30:00' THEN d1.c1 END) FROM lost_fact f JOIN lost_d3 d3 ON d3.d3_key = f.d3_key JOIN lost_d1 d1 ON d1.d1_key = f.d1_key WHERE NOT coalesce(d3.c2 IS NULL AND f.id > ((3)::INTEGER), false) GROUP BY date_trunc('week', d1.c2), f.id, d3.c2;
