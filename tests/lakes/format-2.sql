-- This made format-2.tar.gz, in /srv/lake. Never make that again: it stands for the lakes that users have.
CREATE SCHEMA shop;
CREATE TYPE size AS ENUM ('S', 'M', 'L');
CREATE MACRO doubled(x) AS 2 * x;
CREATE TABLE shop.sales (id INTEGER NOT NULL, day DATE, size size, amount DECIMAL(6, 2) DEFAULT 1, note STRUCT(tags VARCHAR[]), spare TINYINT)
  PARTITION BY (month(day)) LOCALSORT BY (id);
INSERT INTO shop.sales SELECT i, DATE '2024-01-29' + i::INTEGER, ['S', 'M', 'L'][i % 3 + 1], i / 4, {tags: ['t' || i]}, i FROM range(6) r(i);
CREATE TAG v1;
CREATE BRANCH etl/daily;
DELETE FROM shop.sales WHERE id = 1;
ALTER TABLE shop.sales ALTER id TYPE BIGINT;
ALTER TABLE shop.sales AT BRANCH etl/daily ADD COLUMN channel VARCHAR DEFAULT 'store';
UPDATE shop.sales AT BRANCH etl/daily SET channel = 'web' WHERE id = 4;
MERGE BRANCH etl/daily;
ALTER TABLE shop.sales DROP COLUMN spare;
ALTER TABLE shop.sales RENAME COLUMN amount TO price;
CREATE VIEW totals AS SELECT size, doubled(sum(price)) AS total FROM shop.sales GROUP BY size;
ALTER TABLE shop.sales CREATE AGGREGATE REFLECTION by_size USING DIMENSIONS (size) MEASURES (price);
ALTER TABLE shop.sales AT TAG v1 CREATE RAW REFLECTION frozen USING DISPLAY (id, amount);
INSERT INTO shop.sales AT BRANCH etl/daily (id, day) VALUES (6, '2024-03-01');
