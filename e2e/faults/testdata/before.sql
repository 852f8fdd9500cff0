CREATE TABLE events (n int8, k int, v int, price numeric(10, 2), ts timestamp, WATERMARK FOR ts AS ts - INTERVAL '7' SECOND);
CREATE TABLE items (id int PRIMARY KEY, grp int, v int, name text UNIQUE);
CREATE INDEX ON items (grp);
CREATE TABLE rates (k int PRIMARY KEY, rate int, ts timestamp, WATERMARK FOR ts AS ts);
CREATE TABLE kinds (b bool, f float8, d date, i interval, z timestamptz, u uuid, j jsonb, a int[], y bytea);
CREATE TABLE bulk (k int PRIMARY KEY, pad text);
CREATE TABLE imported (n int8);
CREATE TABLE shares (share int);
CREATE TABLE numbers (n int8) WITH ('connector' = 'probe');
CREATE TABLE pairs (a int8, b int8) WITH ('connector' = 'probe');
CREATE FUNCTION twice(x int) RETURNS int LANGUAGE sql RETURN 2 * x;
CREATE VIEW plain AS SELECT twice(id) FROM items;
CREATE MATERIALIZED VIEW grouped AS
  SELECT k, count(*) AS c, sum(v) AS total, avg(price) AS mean, min(v) AS least, count(DISTINCT v) AS kinds FROM events GROUP BY k;
CREATE MATERIALIZED VIEW retracting AS
  SELECT grp, max(v), stddev_pop(v)::numeric(12,4), string_agg(name, ',' ORDER BY name), count(DISTINCT v) FROM items GROUP BY grp;
CREATE MATERIALIZED VIEW joined AS
  SELECT e.n, i.name FROM events e LEFT JOIN items i ON i.id = e.v;
CREATE MATERIALIZED VIEW unmatched AS
  SELECT id FROM items WHERE id NOT IN (SELECT v FROM events);
CREATE MATERIALIZED VIEW above AS
  SELECT id FROM items WHERE v > (SELECT avg(v) FROM items);
CREATE MATERIALIZED VIEW nearby AS
  SELECT a.n, b.n AS other FROM events a JOIN events b ON a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '20' SECOND;
CREATE MATERIALIZED VIEW priced AS
  SELECT e.n, r.rate FROM events e JOIN rates FOR SYSTEM_TIME AS OF e.ts AS r ON r.k = e.k;
CREATE MATERIALIZED VIEW looked_up AS
  SELECT e.n, i.name FROM events e JOIN items FOR SYSTEM_TIME AS OF PROCTIME() i ON i.id = e.v;
CREATE MATERIALIZED VIEW best AS
  SELECT grp, id FROM (SELECT *, row_number() OVER (PARTITION BY grp ORDER BY v DESC, id) AS r FROM items) x WHERE r <= 2;
CREATE MATERIALIZED VIEW earliest AS
  SELECT v, n FROM (SELECT *, row_number() OVER (PARTITION BY v ORDER BY ts) AS r FROM events) x WHERE r = 1;
CREATE MATERIALIZED VIEW running AS
  SELECT n, sum(v) OVER (PARTITION BY k ORDER BY ts ROWS 3 PRECEDING) FROM events;
CREATE MATERIALIZED VIEW ranked AS
  SELECT id, rank() OVER (PARTITION BY grp ORDER BY v) FROM items;
CREATE MATERIALIZED VIEW tumbling AS
  SELECT window_start, sum(v) FROM TUMBLE(events, ts, INTERVAL '30' SECOND) GROUP BY window_start, window_end LATE ROWS INTO too_late;
CREATE MATERIALIZED VIEW hopping AS
  SELECT window_start, max(v), count(*) FROM HOP(events, ts, INTERVAL '10' SECOND, INTERVAL '40' SECOND) GROUP BY window_start, window_end;
CREATE MATERIALIZED VIEW sessions AS
  SELECT k, window_start, count(*) FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '15' SECOND) GROUP BY k, window_start, window_end;
CREATE MATERIALIZED VIEW counted AS
  SELECT k, window_id, sum(v) FROM COUNT_TUMBLE(TABLE events PARTITION BY k, 4) GROUP BY k, window_id;
CREATE MATERIALIZED VIEW rises AS
  SELECT * FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES low.n AS low, high.n AS high PATTERN (low up* high)
    DEFINE up AS v > PREV(v), high AS v < PREV(v));
CREATE MATERIALIZED VIEW recent AS
  SELECT n FROM events WHERE ts > now() - INTERVAL '200 years';
CREATE MATERIALIZED VIEW overall AS
  SELECT sum(total) FROM grouped;
CREATE MATERIALIZED VIEW behind AS
  SELECT max(c) FROM grouped;
CREATE MATERIALIZED VIEW failing AS
  SELECT id, 10 / (id - 3) AS share FROM items;
CREATE MATERIALIZED VIEW expiring WITH (state_ttl = '50000 d') AS SELECT k, count(*) FROM events GROUP BY k;
CREATE JOB importer AS INSERT INTO imported SELECT n FROM numbers;
CREATE JOB sender AS INSERT INTO pairs SELECT n, v FROM events;
CREATE JOB skipper WITH (on_error = 'skip') AS INSERT INTO shares SELECT 100 / (n - 5) FROM events;
INSERT INTO items SELECT n, n % 3, n * 5 % 7, 'item ' || n FROM generate_series(1, 12) n;
INSERT INTO rates SELECT k, 10 + k, '2000-01-01' FROM generate_series(0, 2) k;
INSERT INTO kinds VALUES (true, 1.5, '2000-02-29', '1 mon 2 days 3 s', '2000-01-01 12:00+02', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": [1, null]}', '{1,NULL}', 'bytes');
ALTER TABLE kinds ADD COLUMN added int DEFAULT 7;
INSERT INTO bulk SELECT k, repeat('x', 3000) FROM generate_series(1, 900) k;
INSERT INTO events SELECT n, n % 3, n * 7 % 11, n * 1.25, timestamp '2000-01-01' + n * INTERVAL '3' SECOND FROM generate_series(1, 15) n;
CHECKPOINT;
ALTER JOB behind PAUSE;
CREATE OR REPLACE JOB skipper WITH (on_error = 'skip') AS INSERT INTO shares SELECT 200 / (n - 5) FROM events;
INSERT INTO events SELECT n, n % 3, n * 7 % 11, n * 1.25, timestamp '2000-01-01' + n * INTERVAL '3' SECOND FROM generate_series(16, 25) n;
INSERT INTO events VALUES (0, 0, 0, 0, '2000-01-01');
