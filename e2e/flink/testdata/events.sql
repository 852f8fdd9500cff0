-- timed
CREATE TEMPORARY TABLE t1 (`id` BIGINT, `k` INT, `v` INT, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS CASE WHEN `ts` <= CAST(CURRENT_ROW_TIMESTAMP() AS TIMESTAMP(3)) + INTERVAL '0 14:15:00.000' DAY(3) TO SECOND(3) THEN (`ts` - INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)) END)
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/events', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'scan.watermark.idle-timeout' = '60000 ms', 'source.monitor-interval' = '60000 ms');
CREATE TEMPORARY TABLE t2 (`k` INT, `starts` TIMESTAMP(3), `n` BIGINT, `total` DECIMAL(30, 0), `mean` STRING)
  WITH ('connector' = 'filesystem', 'format' = 'pg', 'path' = '/windows', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1000 ms');
CREATE TEMPORARY TABLE t3 (`id` STRING, `k` INT, `v` INT, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS CASE WHEN `ts` <= CAST(CURRENT_ROW_TIMESTAMP() AS TIMESTAMP(3)) + INTERVAL '0 14:15:00.000' DAY(3) TO SECOND(3) THEN (`ts` - INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)) END)
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/events', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'scan.watermark.idle-timeout' = '60000 ms', 'source.monitor-interval' = '60000 ms');
CREATE TEMPORARY TABLE t4 (`k` INT, `ends` TIMESTAMP(3), `n` BIGINT)
  WITH ('connector' = 'filesystem', 'format' = 'pg', 'path' = '/sessions', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1000 ms');
CREATE TEMPORARY TABLE t5 (`id` BIGINT, `k` INT, `v` STRING, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS CASE WHEN `ts` <= CAST(CURRENT_ROW_TIMESTAMP() AS TIMESTAMP(3)) + INTERVAL '0 14:15:00.000' DAY(3) TO SECOND(3) THEN (`ts` - INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)) END)
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/events', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'scan.watermark.idle-timeout' = '60000 ms', 'source.monitor-interval' = '60000 ms');
CREATE TEMPORARY TABLE t6 (`a` BIGINT, `b` BIGINT)
  WITH ('connector' = 'filesystem', 'format' = 'pg', 'path' = '/joined', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1000 ms');
CREATE TEMPORARY TABLE t7 (`id` STRING, `k` STRING, `v` INT, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS CASE WHEN `ts` <= CAST(CURRENT_ROW_TIMESTAMP() AS TIMESTAMP(3)) + INTERVAL '0 14:15:00.000' DAY(3) TO SECOND(3) THEN (`ts` - INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)) END)
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/events', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'scan.watermark.idle-timeout' = '60000 ms', 'source.monitor-interval' = '60000 ms');
CREATE TEMPORARY TABLE t8 (`ends` TIMESTAMP(3), `v` INT, `place` BIGINT)
  WITH ('connector' = 'filesystem', 'format' = 'pg', 'path' = '/ranked', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1000 ms');
CREATE TEMPORARY TABLE t9 (`k` INT, `low` BIGINT, `rises` BIGINT, `high` INT)
  WITH ('connector' = 'filesystem', 'format' = 'pg', 'path' = '/matched', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1000 ms');
CREATE TEMPORARY TABLE t10 (`id` BIGINT, `n` BIGINT, `mean` VARCHAR(2000000000), `top` INT)
  WITH ('connector' = 'filesystem', 'format' = 'pg', 'path' = '/running', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1000 ms');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `id` AS c1, `k` AS c2, `v` AS c3, `ts` AS c5 FROM t1),
  q2 AS (SELECT c1, c2, c3, c5, window_start AS c6, window_end AS c7, window_time AS c8 FROM TABLE(HOP(TABLE q1, DESCRIPTOR(c5), INTERVAL '0 00:00:05.000' DAY(3) TO SECOND(3), INTERVAL '0 00:00:10.000' DAY(3) TO SECOND(3)))),
  q3 AS (SELECT c2, c6, c7, COUNT(*) AS c9, SUM(CAST(c1 AS DECIMAL(38, 0))) AS c10, pg_numeric('/', CAST(SUM(CAST(c3 AS BIGINT)) AS STRING), CAST(COUNT(c3) AS STRING)) AS c11 FROM q2 GROUP BY c2, c6, c7),
  q4 AS (SELECT c2, c6, c7, c9, c10, c11, CAST(CAST(pg_parse(pg_round('round', CAST(pg_numeric('*', CAST(c11 AS STRING), CAST(CAST(100000000000000 AS DECIMAL(15, 0)) AS STRING)) AS STRING), 0), 'bigint') AS BIGINT) AS STRING) AS c12 FROM q3),
  q5 AS (SELECT c2, c6, c7, c9, c10, c11, c12, CAST(pg_fit(CAST(c10 AS STRING), 30, 0) AS DECIMAL(30, 0)) AS c13 FROM q4)
SELECT CAST(c2 AS INT), CAST(c6 AS TIMESTAMP(3)), CAST(c9 AS BIGINT), CAST(c13 AS DECIMAL(30, 0)), CAST(c12 AS STRING) FROM q5;
INSERT INTO t4 WITH
  q1 AS (SELECT `k` AS c2, `v` AS c3, `ts` AS c5 FROM t3),
  q2 AS (SELECT c2, c3, c5, window_start AS c6, window_end AS c7, window_time AS c8 FROM TABLE(SESSION(TABLE q1 PARTITION BY (c2), DESCRIPTOR(c5), INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)))),
  q3 AS (SELECT c2, c6, c7, c8, COUNT(c3) AS c9 FROM q2 GROUP BY c2, c6, c7, c8)
SELECT CAST(c2 AS INT), CAST(c7 AS TIMESTAMP(3)), CAST(c9 AS BIGINT) FROM q3;
INSERT INTO t6 WITH
  q1 AS (SELECT `id` AS c1, `k` AS c2, `ts` AS c5 FROM t5),
  q2 AS (SELECT `id` AS c6, `k` AS c7, `ts` AS c10 FROM t5),
  q3 AS (SELECT c1, c2, c5, c6, c7, c10 FROM q1 LEFT JOIN q2 ON ((c2 = c7) AND (c10 > c5) AND (c10 <= (c5 + INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)))))
SELECT CAST(c1 AS BIGINT), CAST(c6 AS BIGINT) FROM q3;
INSERT INTO t8 WITH
  q1 AS (SELECT `v` AS c3, `ts` AS c5 FROM t7),
  q2 AS (SELECT c3, c5, window_start AS c6, window_end AS c7, window_time AS c8 FROM TABLE(TUMBLE(TABLE q1, DESCRIPTOR(c5), INTERVAL '0 00:00:02.000' DAY(3) TO SECOND(3)))),
  q3 AS (SELECT c3, c5, c6, c7, c8, place AS c12 FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY c6, c7 ORDER BY c3 DESC NULLS FIRST) AS place FROM q2) WHERE place <= 3)
SELECT CAST(c7 AS TIMESTAMP(3)), CAST(c3 AS INT), CAST(c12 AS BIGINT) FROM q3;
INSERT INTO t9 WITH
  q1 AS (SELECT `id` AS c1, `k` AS c2, `v` AS c3, `ts` AS c5 FROM t1),
  q2 AS (SELECT c2, c6, c7, c8 FROM q1 MATCH_RECOGNIZE (PARTITION BY c2 ORDER BY c5 MEASURES CAST(LAST(V0.c1, 0) AS BIGINT) AS c6, CAST(COUNT(V1.c5) AS BIGINT) AS c7, CAST(LAST(V1.c3, 0) AS INT) AS c8 ONE ROW PER MATCH AFTER MATCH SKIP TO NEXT ROW PATTERN (V0 V1{1,} V2) WITHIN INTERVAL '0 00:01:00.000' DAY(3) TO SECOND(3) DEFINE V0 AS TRUE, V1 AS (LAST(V1.c3, 0) > LAST(V0.c3, 0)), V2 AS (LAST(V2.c3, 0) <= LAST(V0.c3, 0))))
SELECT CAST(c2 AS INT), CAST(c6 AS BIGINT), CAST(c7 AS BIGINT), CAST(c8 AS INT) FROM q2;
INSERT INTO t10 WITH
  q1 AS (SELECT `id` AS c1, `k` AS c2, `v` AS c3, `ts` AS c5 FROM t1),
  q2 AS (SELECT c1, c2, c3, c5, (c5 - INTERVAL '0 00:00:02.000' DAY(3) TO SECOND(3)) AS c8, (c3 < CAST(0 AS INT)) AS c12 FROM q1),
  q3 AS (SELECT c1, c2, c3, c5, c8, COUNT(*) OVER (PARTITION BY c2 ORDER BY c5 RANGE BETWEEN INTERVAL '0 00:00:02.000' DAY(3) TO SECOND(3) PRECEDING AND CURRENT ROW) AS c9, pg_numeric('/', CAST(SUM(CAST(c3 AS BIGINT)) OVER (PARTITION BY c2 ORDER BY c5 RANGE BETWEEN INTERVAL '0 00:00:02.000' DAY(3) TO SECOND(3) PRECEDING AND CURRENT ROW) AS STRING), CAST(COUNT(c3) OVER (PARTITION BY c2 ORDER BY c5 RANGE BETWEEN INTERVAL '0 00:00:02.000' DAY(3) TO SECOND(3) PRECEDING AND CURRENT ROW) AS STRING)) AS c11, c12, MAX(CASE WHEN c12 THEN c3 END) OVER (PARTITION BY c2 ORDER BY c5 RANGE BETWEEN INTERVAL '0 00:00:02.000' DAY(3) TO SECOND(3) PRECEDING AND CURRENT ROW) AS c13 FROM q2)
SELECT CAST(c1 AS BIGINT), CAST(c9 AS BIGINT), CAST(c11 AS VARCHAR(2000000000)), CAST(c13 AS INT) FROM q3;
END;

-- quoting
CREATE TEMPORARY TABLE t1 (`id` STRING, `k` STRING, `v` STRING, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS CASE WHEN `ts` <= CAST(CURRENT_ROW_TIMESTAMP() AS TIMESTAMP(3)) + INTERVAL '0 14:15:00.000' DAY(3) TO SECOND(3) THEN (`ts` - INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)) END)
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/events', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'scan.watermark.idle-timeout' = '60000 ms', 'source.monitor-interval' = '60000 ms');
CREATE TEMPORARY TABLE t2 (`a``b` STRING)
  WITH ('connector' = 'filesystem', 'format' = 'pg', 'path' = '********', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1000 ms');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `note` AS c4, `ts` AS c5 FROM t1),
  q2 AS (SELECT c4, c5, CAST((c4 || CAST('''); --' AS STRING)) AS STRING) AS c6 FROM q1)
SELECT CAST(c6 AS STRING) FROM q2;
END;

