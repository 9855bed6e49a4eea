-- An aggregation reflection on one table: rollup, derived aggregates and grouping sets.
CREATE TABLE rides (city VARCHAR, vehicle VARCHAR, seats INTEGER, rider INTEGER, fare DECIMAL(8,2), tip INTEGER, km INTEGER);
INSERT INTO rides FROM (SELECT ['Bergen', 'Cork', 'Graz', 'Lyon', NULL][i % 5 + 1], ['bike', 'cab', 'van'][(i // 7) % 3 + 1],
  CASE WHEN i % 31 <> 0 THEN 1 + (i * i) % 7 END, i % 97, ((i * 41) % 3000 - 200) * 0.01,
  CASE WHEN i % 5 <> 2 AND i % 3 <> 0 THEN i % 9 END, (i * 17) % 40 FROM range(1500) t(i)) r(city, vehicle)
  WHERE (city = 'Cork' AND vehicle = 'cab') IS NOT TRUE;
ALTER TABLE rides CREATE AGGREGATE REFLECTION r_rides USING DIMENSIONS (city, vehicle, seats) MEASURES (fare (SUM, COUNT, MIN, MAX), tip (SUM, COUNT), km (SUM));

-- check all_dimensions_permuted: uses r_rides
SELECT seats, max(fare), city, sum(km), vehicle FROM rides GROUP BY vehicle, seats, city;

-- Every tip in one city is NULL, so its sum and average are NULL and its count is zero.
-- check average_from_sum_and_count: uses r_rides
SELECT city, avg(tip), sum(tip), count(tip), count(*) FROM rides GROUP BY city;

-- check grand_total_min_max_avg: uses r_rides
SELECT min(fare), max(fare), avg(fare), max(fare) - min(fare) AS spread FROM rides;

-- check count_of_empty_input_is_zero: uses r_rides
SELECT count(*), count(tip), sum(fare), avg(tip) FROM rides WHERE city = 'Cork' AND vehicle = 'cab';

-- check expression_over_dimensions_with_having: uses r_rides
SELECT coalesce(city, '?') AS place, seats > 2 AS roomy, sum(fare) AS total FROM rides WHERE vehicle <> 'bike' GROUP BY 1, 2 HAVING count(*) > 20 AND min(fare) < 0;

-- check count_distinct_dimension: uses r_rides
SELECT city, count(DISTINCT vehicle) AS kinds, count(DISTINCT seats) AS sizes, sum(km) AS km FROM rides GROUP BY city;

-- Sums and counts of a dimension are weighted by the rows in each group.
-- check aggregates_over_a_dimension: uses r_rides
SELECT vehicle, sum(seats), count(seats), avg(seats), min(seats), max(city) FROM rides GROUP BY vehicle;

-- check filter_clause_on_dimension: uses r_rides
SELECT city, count(*) FILTER (WHERE vehicle = 'cab') AS cabs, sum(fare) FILTER (WHERE seats >= 3) AS big FROM rides GROUP BY city;

-- check case_on_dimension_inside_aggregate: uses r_rides
SELECT city, sum(CASE WHEN vehicle = 'van' THEN km END) AS van_km, count(CASE WHEN vehicle = 'cab' THEN 1 END) AS cabs FROM rides GROUP BY city;

-- check select_distinct_dimensions: uses r_rides
SELECT DISTINCT vehicle, city FROM rides;

-- check constant_once_per_group: uses r_rides
SELECT 7 AS seven FROM rides GROUP BY city;

-- A NULL city and a subtotal row are told apart only by GROUPING.
-- check rollup_with_real_nulls: uses r_rides
SELECT city, vehicle, grouping(city, vehicle) AS g, count(*) AS n, avg(tip) AS tip FROM rides GROUP BY ROLLUP (city, vehicle);

-- check grouping_sets_with_repeated_set: uses r_rides
SELECT vehicle, seats, max(fare) AS top, count(tip) AS tipped FROM rides GROUP BY GROUPING SETS ((vehicle), (seats), (vehicle), ());

-- check cube_of_empty_input: uses r_rides
SELECT city, seats, count(*) AS n, sum(km) AS km FROM rides WHERE city = 'Cork' AND vehicle = 'cab' GROUP BY CUBE (city, seats);

-- check plain_rows_keep_multiplicity: any
SELECT city, vehicle FROM rides WHERE seats = 2;

-- check filter_on_a_measure: none
SELECT city, sum(fare) FROM rides WHERE fare > 10 GROUP BY city;

-- check average_of_distinct_measure: none
SELECT vehicle, avg(DISTINCT tip) FROM rides GROUP BY vehicle;

-- check measure_type_not_stored: none
SELECT city, max(km) FROM rides GROUP BY city;

-- check product_of_two_measures: none
SELECT city, sum(fare * km) FROM rides GROUP BY city;

-- check constant_added_inside_sum: any
SELECT vehicle, sum(tip + 1) FROM rides GROUP BY vehicle;
