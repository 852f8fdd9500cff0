-- windows
CREATE TEMPORARY TABLE t1 (`id` BIGINT, `k` INT, `v` INT, `ts` TIMESTAMP(3), WATERMARK FOR `ts` AS `ts` - INTERVAL '99' YEAR)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '/events');
CREATE TEMPORARY TABLE t2 (`k` INT, `starts` TIMESTAMP(3), `n` BIGINT, `total` DECIMAL(30, 0), `mean` STRING)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'json.encode.decimal-as-plain-number' = 'true', 'path' = '/windows', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1 s');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `id` AS c1, `k` AS c2, `v` AS c3, `ts` AS c5 FROM t1),
  q2 AS (SELECT c1, c2, c3, c5, window_start AS c6, window_end AS c7, window_time AS c8 FROM TABLE(HOP(TABLE q1, DESCRIPTOR(c5), INTERVAL '0 00:00:05.000' DAY(3) TO SECOND(3), INTERVAL '0 00:00:10.000' DAY(3) TO SECOND(3)))),
  q3 AS (SELECT c2, c6, c7, COUNT(*) AS c9, SUM(CAST(c1 AS DECIMAL(38, 0))) AS c10, pg_numeric('/', CAST(SUM(CAST(c3 AS BIGINT)) AS STRING), CAST(COUNT(c3) AS STRING)) AS c11 FROM q2 GROUP BY c2, c6, c7),
  q4 AS (SELECT c2, c6, c7, c9, c10, c11, CAST(CAST(pg_parse(pg_round('round', CAST(pg_numeric('*', CAST(c11 AS STRING), CAST(CAST(100000000000000 AS DECIMAL(15, 0)) AS STRING)) AS STRING), 0), 'bigint') AS BIGINT) AS STRING) AS c12 FROM q3),
  q5 AS (SELECT c2, c6, c7, c9, c10, c11, c12, CAST(pg_fit(CAST(c10 AS STRING), 30, 0) AS DECIMAL(30, 0)) AS c13 FROM q4)
SELECT CAST(c2 AS INT), CAST(c6 AS TIMESTAMP(3)), CAST(c9 AS BIGINT), CAST(c13 AS DECIMAL(30, 0)), CAST(c12 AS STRING) FROM q5;
END;

-- sessions
CREATE TEMPORARY TABLE t1 (`k` INT, `v` INT, `ts` TIMESTAMP(3), WATERMARK FOR `ts` AS `ts` - INTERVAL '99' YEAR)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '/events');
CREATE TEMPORARY TABLE t2 (`k` INT, `ends` TIMESTAMP(3), `n` BIGINT)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'json.encode.decimal-as-plain-number' = 'true', 'path' = '/sessions', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1 s');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `k` AS c2, `v` AS c3, `ts` AS c5 FROM t1),
  q2 AS (SELECT c2, c3, c5, window_start AS c6, window_end AS c7, window_time AS c8 FROM TABLE(SESSION(TABLE q1 PARTITION BY c2, DESCRIPTOR(c5), INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)))),
  q3 AS (SELECT c2, c6, c7, c8, COUNT(c3) AS c9 FROM q2 GROUP BY c2, c6, c7, c8)
SELECT CAST(c2 AS INT), CAST(c7 AS TIMESTAMP(3)), CAST(c9 AS BIGINT) FROM q3;
END;

-- joined
CREATE TEMPORARY TABLE t1 (`id` BIGINT, `k` INT, `ts` TIMESTAMP(3), WATERMARK FOR `ts` AS `ts` - INTERVAL '99' YEAR)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '/events');
CREATE TEMPORARY TABLE t2 (`a` BIGINT, `b` BIGINT)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'json.encode.decimal-as-plain-number' = 'true', 'path' = '/joined', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1 s');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `id` AS c1, `k` AS c2, `ts` AS c5 FROM t1),
  q2 AS (SELECT `id` AS c6, `k` AS c7, `ts` AS c10 FROM t1),
  q3 AS (SELECT c1, c2, c5, c6, c7, c10 FROM q1 LEFT JOIN q2 ON ((c2 = c7) AND (c10 > c5) AND (c10 <= (c5 + INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)))))
SELECT CAST(c1 AS BIGINT), CAST(c6 AS BIGINT) FROM q3;
END;

-- ranked
CREATE TEMPORARY TABLE t1 (`v` INT, `ts` TIMESTAMP(3), WATERMARK FOR `ts` AS `ts` - INTERVAL '99' YEAR)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '/events');
CREATE TEMPORARY TABLE t2 (`ends` TIMESTAMP(3), `v` INT, `place` BIGINT)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'json.encode.decimal-as-plain-number' = 'true', 'path' = '/ranked', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1 s');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `v` AS c3, `ts` AS c5 FROM t1),
  q2 AS (SELECT c3, c5, window_start AS c6, window_end AS c7, window_time AS c8 FROM TABLE(TUMBLE(TABLE q1, DESCRIPTOR(c5), INTERVAL '0 00:00:02.000' DAY(3) TO SECOND(3)))),
  q3 AS (SELECT c3, c5, c6, c7, c8, place AS c12 FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY c6, c7 ORDER BY c3 DESC NULLS FIRST) AS place FROM q2) WHERE place <= 3)
SELECT CAST(c7 AS TIMESTAMP(3)), CAST(c3 AS INT), CAST(c12 AS BIGINT) FROM q3;
END;

-- matched
CREATE TEMPORARY TABLE t1 (`id` BIGINT, `k` INT, `v` INT, `ts` TIMESTAMP(3), WATERMARK FOR `ts` AS `ts` - INTERVAL '99' YEAR)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '/events');
CREATE TEMPORARY TABLE t2 (`k` INT, `low` BIGINT, `rises` BIGINT, `high` INT)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'json.encode.decimal-as-plain-number' = 'true', 'path' = '/matched', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1 s');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `id` AS c1, `k` AS c2, `v` AS c3, `ts` AS c5 FROM t1),
  q2 AS (SELECT c2, c6, c7, c8 FROM q1 MATCH_RECOGNIZE (PARTITION BY c2 ORDER BY c5 MEASURES CAST(LAST(V0.c1, 0) AS BIGINT) AS c6, CAST(COUNT(V1.c5) AS BIGINT) AS c7, CAST(LAST(V1.c3, 0) AS INT) AS c8 ONE ROW PER MATCH AFTER MATCH SKIP TO NEXT ROW PATTERN (V0 V1{1,} V2) WITHIN INTERVAL '0 00:01:00.000' DAY(3) TO SECOND(3) DEFINE V0 AS TRUE, V1 AS (LAST(V1.c3, 0) > LAST(V0.c3, 0)), V2 AS (LAST(V2.c3, 0) <= LAST(V0.c3, 0))))
SELECT CAST(c2 AS INT), CAST(c6 AS BIGINT), CAST(c7 AS BIGINT), CAST(c8 AS INT) FROM q2;
END;

-- computed
CREATE TEMPORARY TABLE t1 (`id` BIGINT, `k` INT, `v` INT, `note` STRING, `ts` TIMESTAMP(3), WATERMARK FOR `ts` AS `ts` - INTERVAL '99' YEAR)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '/events');
CREATE TEMPORARY TABLE t2 (`id` BIGINT, `q` INT, `r` DECIMAL(10, 2), `e` DECIMAL(20, 3), `t` STRING, `n` INT)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'json.encode.decimal-as-plain-number' = 'true', 'path' = '/computed', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1 s');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `id` AS c1, `k` AS c2, `v` AS c3, `note` AS c4, `ts` AS c5 FROM t1),
  q2 AS (SELECT c1, c2, c3, c4, c5 FROM q1 WHERE ((c2 = CAST(0 AS INT)) OR (c2 = CAST(1 AS INT)) OR (c2 = CAST(2 AS INT)))),
  q3 AS (SELECT c1, c2, c3, c4, c5, CASE WHEN (c2 <> CAST(0 AS INT)) THEN CAST(CAST(pg_integer('+', CAST(CAST(pg_integer('/', CAST(c3 AS BIGINT), CAST(c2 AS BIGINT), 'integer') AS INT) AS BIGINT), CAST(CAST(pg_integer('%', CAST(c3 AS BIGINT), CAST(c2 AS BIGINT), 'integer') AS INT) AS BIGINT), 'integer') AS INT) AS INT) ELSE CAST(CAST(pg_integer('-', CAST(0 AS BIGINT), CAST(c3 AS BIGINT), 'integer') AS INT) AS INT) END AS c6, pg_numeric('/', CAST(CAST(c3 AS DECIMAL(10, 0)) AS STRING), CAST(CAST(8.0 AS DECIMAL(2, 1)) AS STRING)) AS c7, CAST(CAST(c1 AS DECIMAL(19, 0)) * CAST(0.908 AS DECIMAL(3, 3)) AS DECIMAL(23, 3)) AS c8, CASE WHEN pg_case(c4, TRUE) IS NOT NULL THEN CAST(pg_case(c4, TRUE) AS STRING) WHEN (CAST('it''s ' AS STRING) || CAST(c2 AS STRING)) IS NOT NULL THEN CAST((CAST('it''s ' AS STRING) || CAST(c2 AS STRING)) AS STRING) END AS c9, CAST(CHAR_LENGTH(CASE WHEN CAST('é' AS STRING) = '' THEN c4 || SUBSTRING(CAST('' AS STRING), 1, 0) ELSE REPLACE(c4, CAST('é' AS STRING), CAST('' AS STRING)) END) AS INT) AS c10 FROM q2),
  q4 AS (SELECT c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, CAST(pg_fit(CAST(c7 AS STRING), 10, 2) AS DECIMAL(10, 2)) AS c11, CAST(pg_fit(CAST(c8 AS STRING), 20, 3) AS DECIMAL(20, 3)) AS c12 FROM q3)
SELECT CAST(c1 AS BIGINT), CAST(c6 AS INT), CAST(c11 AS DECIMAL(10, 2)), CAST(c12 AS DECIMAL(20, 3)), CAST(c9 AS STRING), CAST(c10 AS INT) FROM q4;
END;

-- quoting
CREATE TEMPORARY TABLE t1 (`note` STRING, `ts` TIMESTAMP(3), WATERMARK FOR `ts` AS `ts` - INTERVAL '99' YEAR)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '/events');
CREATE TEMPORARY TABLE t2 (`a``b` STRING)
  WITH ('connector' = 'filesystem', 'format' = 'json', 'json.encode.decimal-as-plain-number' = 'true', 'path' = '********', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1 s');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `note` AS c4, `ts` AS c5 FROM t1),
  q2 AS (SELECT c4, c5, (c4 || CAST('''); --' AS STRING)) AS c6 FROM q1)
SELECT CAST(c6 AS STRING) FROM q2;
END;

