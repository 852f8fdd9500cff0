-- s1
CREATE TEMPORARY TABLE t1 (`visitor` STRING, `page` STRING, `referrer` STRING, `country` STRING, `millis` INT, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:05.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/clicks', 'pg.syntax' = 'csv', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`visitor` STRING, `page` STRING, `land` STRING, `referrer` STRING, `millis` INT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `visitor` AS c1, `page` AS c2, `referrer` AS c3, `country` AS c4, `millis` AS c5, `ts` AS c6 FROM t1),
  q2 AS (SELECT c1, c2, c3, c4, c5, c6 FROM q1 WHERE pg_like(c3, CAST('%"sale"%' AS STRING))),
  q3 AS (SELECT c1, c2, c3, c4, c5, c6, CAST(pg_case(c4, TRUE) AS STRING) AS c7 FROM q2)
SELECT CAST(c1 AS STRING), CAST(c2 AS STRING), CAST(c7 AS STRING), CAST(c3 AS STRING), CAST(c5 AS INT) FROM q3;
END;

-- s2
CREATE TEMPORARY TABLE t1 (`order_id` STRING, `visitor` STRING, `sku` STRING, `amount` DECIMAL(10, 2), `qty` INT, `ship` ROW<`country` STRING, `city` STRING>, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:05.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/orders', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`order_id` STRING, `country` STRING, `city` STRING, `total` DECIMAL(21, 2), `note` STRING)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `order_id` AS c1, `amount` AS c4, `qty` AS c5, `ship` AS c6, `note` AS c7, `ts` AS c8 FROM t1),
  q2 AS (SELECT c1, c4, c5, c6, c7, c8, (c6).`country` AS c9, (c6).`city` AS c10, CAST(c4 * CAST(c5 AS DECIMAL(10, 0)) AS DECIMAL(21, 2)) AS c11 FROM q1)
SELECT CAST(c1 AS STRING), CAST(c9 AS STRING), CAST(c10 AS STRING), CAST(c11 AS DECIMAL(21, 2)), CAST(c7 AS STRING) FROM q2;
END;

-- s3
CREATE TEMPORARY TABLE t1 (`visitor` STRING, `page` STRING, `referrer` STRING, `country` STRING, `millis` INT, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:05.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/clicks', 'pg.syntax' = 'csv', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`visitor` STRING, `clicks` BIGINT, `spent` BIGINT, `seen` TIMESTAMP(3))
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `visitor` AS c1, `millis` AS c5, `ts` AS c6 FROM t1),
  q2 AS (SELECT c1, COUNT(*) AS c7, SUM(CAST(c5 AS BIGINT)) AS c8, MAX(c6) AS c9 FROM q1 GROUP BY c1)
SELECT CAST(c1 AS STRING), CAST(c7 AS BIGINT), CAST(c8 AS BIGINT), CAST(c9 AS TIMESTAMP(3)) FROM q2;
END;

-- s4
CREATE TEMPORARY TABLE t1 (`visitor` STRING, `page` STRING, `referrer` STRING, `country` STRING, `millis` INT, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:05.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/clicks', 'pg.syntax' = 'csv', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`country` STRING, `window_end` TIMESTAMP(3), `clicks` BIGINT, `slowest` INT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `country` AS c4, `millis` AS c5, `ts` AS c6 FROM t1),
  q2 AS (SELECT c4, c5, c6, window_start AS c7, window_end AS c8, window_time AS c9 FROM TABLE(HOP(TABLE q1, DESCRIPTOR(c6), INTERVAL '0 00:00:02.000' DAY(3) TO SECOND(3), INTERVAL '0 00:10:00.000' DAY(3) TO SECOND(3)))),
  q3 AS (SELECT c4, c7, c8, COUNT(*) AS c10, MAX(c5) AS c11 FROM q2 GROUP BY c4, c7, c8)
SELECT CAST(c4 AS STRING), CAST(c8 AS TIMESTAMP(3)), CAST(c10 AS BIGINT), CAST(c11 AS INT) FROM q3;
END;

-- s5
CREATE TEMPORARY TABLE t1 (`order_id` STRING, `visitor` STRING, `sku` STRING, `amount` DECIMAL(10, 2), `qty` INT, `ship` STRING, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:05.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/orders', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`sku` STRING, `window_end` TIMESTAMP(3), `revenue` DECIMAL(38, 2), `sold` BIGINT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `sku` AS c3, `amount` AS c4, `qty` AS c5, `ts` AS c8 FROM t1),
  q2 AS (SELECT c3, c4, c5, c8, CAST(c4 * CAST(c5 AS DECIMAL(10, 0)) AS DECIMAL(21, 2)) AS c12 FROM q1),
  q3 AS (SELECT c3, c4, c5, c8, window_start AS c9, window_end AS c10, window_time AS c11, c12 FROM TABLE(CUMULATE(TABLE q2, DESCRIPTOR(c8), INTERVAL '0 00:01:00.000' DAY(3) TO SECOND(3), INTERVAL '0 01:00:00.000' DAY(3) TO SECOND(3)))),
  q4 AS (SELECT c3, c9, c10, SUM(CAST(c12 AS DECIMAL(38, 2))) AS c13, COUNT(*) AS c14 FROM q3 GROUP BY c3, c9, c10)
SELECT CAST(c3 AS STRING), CAST(c10 AS TIMESTAMP(3)), CAST(c13 AS DECIMAL(38, 2)), CAST(c14 AS BIGINT) FROM q4;
END;

-- s6
CREATE TEMPORARY TABLE t1 (`visitor` STRING, `page` STRING, `referrer` STRING, `country` STRING, `millis` INT, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:05.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/clicks', 'pg.syntax' = 'csv', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`visitor` STRING, `ts` TIMESTAMP(3), `recent` BIGINT, `recent_millis` BIGINT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `visitor` AS c1, `millis` AS c5, `ts` AS c6 FROM t1),
  q2 AS (SELECT c1, c5, c6, (c6 - INTERVAL '0 00:01:00.000' DAY(3) TO SECOND(3)) AS c9 FROM q1),
  q3 AS (SELECT c1, c5, c6, c9, COUNT(*) OVER (PARTITION BY c1 ORDER BY c6 RANGE BETWEEN INTERVAL '0 00:01:00.000' DAY(3) TO SECOND(3) PRECEDING AND CURRENT ROW) AS c10, SUM(CAST(c5 AS BIGINT)) OVER (PARTITION BY c1 ORDER BY c6 RANGE BETWEEN INTERVAL '0 00:01:00.000' DAY(3) TO SECOND(3) PRECEDING AND CURRENT ROW) AS c12 FROM q2)
SELECT CAST(c1 AS STRING), CAST(c6 AS TIMESTAMP(3)), CAST(c10 AS BIGINT), CAST(c12 AS BIGINT) FROM q3;
END;

-- s7
CREATE TEMPORARY TABLE t1 (`order_id` STRING, `visitor` STRING, `sku` STRING, `amount` DECIMAL(10, 2), `qty` STRING, `ship` STRING, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:05.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/orders', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`sku` STRING, `peak` DECIMAL(10, 2), `rises` BIGINT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `sku` AS c3, `amount` AS c4, `ts` AS c8 FROM t1),
  q2 AS (SELECT c3, c9, c10 FROM q1 MATCH_RECOGNIZE (PARTITION BY c3 ORDER BY c8 MEASURES CAST(LAST(V1.c4, 0) AS DECIMAL(10, 2)) AS c9, CAST(COUNT(V1.c4) AS BIGINT) AS c10 ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW PATTERN (V0 V1{1,} V2) WITHIN INTERVAL '0 00:05:00.000' DAY(3) TO SECOND(3) DEFINE V0 AS TRUE, V1 AS (LAST(V1.c4, 0) > LAST(V0.c4, 0)), V2 AS (LAST(V2.c4, 0) <= LAST(V0.c4, 0))))
SELECT CAST(c3 AS STRING), CAST(c9 AS DECIMAL(10, 2)), CAST(c10 AS BIGINT) FROM q2;
END;

-- s8
CREATE TEMPORARY TABLE t1 (`sku` STRING, `warehouse` STRING, `units` INT, `price` DECIMAL(10, 2))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/stock', 'pg.syntax' = 'debezium-json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`warehouse` STRING, `worth` DECIMAL(38, 2), `products` BIGINT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `warehouse` AS c2, `units` AS c3, `price` AS c4 FROM t1),
  q2 AS (SELECT c2, c3, c4, CAST(c4 * CAST(c3 AS DECIMAL(10, 0)) AS DECIMAL(21, 2)) AS c5 FROM q1),
  q3 AS (SELECT c2, SUM(CAST(c5 AS DECIMAL(38, 2))) AS c6, COUNT(*) AS c7 FROM q2 GROUP BY c2)
SELECT CAST(c2 AS STRING), CAST(c6 AS DECIMAL(38, 2)), CAST(c7 AS BIGINT) FROM q3;
END;

-- s9
CREATE TEMPORARY TABLE t1 (`order_id` STRING, `visitor` STRING, `sku` STRING, `amount` STRING, `qty` INT, `ship` STRING, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:05.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/orders', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`sku` STRING, `warehouse` STRING, `units` INT, `price` STRING)
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/stock', 'pg.syntax' = 'debezium-json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t3 (`sku` STRING, `sold` BIGINT, `units` INT, `warehouse` STRING)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t3 WITH
  q1 AS (SELECT `sku` AS c3, `qty` AS c5, `ts` AS c8 FROM t1),
  q2 AS (SELECT c3, SUM(CAST(c5 AS BIGINT)) AS c9 FROM q1 GROUP BY c3),
  q3 AS (SELECT `sku` AS c10, `warehouse` AS c11, `units` AS c12 FROM t2),
  q4 AS (SELECT c3, c9, c10, c11, c12 FROM q2 FULL JOIN q3 ON (c10 = c3)),
  q5 AS (SELECT c3, c9, c10, c11, c12, CASE WHEN c3 IS NOT NULL THEN CAST(c3 AS STRING) WHEN c10 IS NOT NULL THEN CAST(c10 AS STRING) END AS c14 FROM q4)
SELECT CAST(c14 AS STRING), CAST(c9 AS BIGINT), CAST(c12 AS INT), CAST(c11 AS STRING) FROM q5;
END;

-- s10
CREATE TEMPORARY TABLE t1 (`order_id` STRING, `visitor` STRING, `sku` STRING, `amount` DECIMAL(10, 2), `qty` STRING, `ship` STRING, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:05.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/orders', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`visitor` STRING, `page` STRING, `referrer` STRING, `country` STRING, `millis` INT, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:05.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/clicks', 'pg.syntax' = 'csv', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t3 (`order_id` STRING, `amount` DECIMAL(10, 2), `page` STRING, `millis` INT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t3 WITH
  q1 AS (SELECT `order_id` AS c1, `visitor` AS c2, `amount` AS c4, `ts` AS c8 FROM t1),
  q2 AS (SELECT `visitor` AS c9, `page` AS c10, `millis` AS c13, `ts` AS c14 FROM t2),
  q3 AS (SELECT c1, c2, c4, c8, c9, c10, c13, c14 FROM q1 LEFT JOIN q2 ON ((c9 = c2) AND (c14 >= (c8 - INTERVAL '0 00:00:10.000' DAY(3) TO SECOND(3))) AND (c14 <= c8)))
SELECT CAST(c1 AS STRING), CAST(c4 AS DECIMAL(10, 2)), CAST(c10 AS STRING), CAST(c13 AS INT) FROM q3;
END;

-- s11
CREATE TEMPORARY TABLE t1 (`visitor` STRING, `page` STRING, `referrer` STRING, `country` STRING, `millis` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:05.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/clicks', 'pg.syntax' = 'csv', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`window_end` TIMESTAMP(3), `page` STRING, `clicks` BIGINT, `place` BIGINT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `page` AS c2, `ts` AS c6 FROM t1),
  q2 AS (SELECT c2, c6, window_start AS c7, window_end AS c8, window_time AS c9 FROM TABLE(TUMBLE(TABLE q1, DESCRIPTOR(c6), INTERVAL '0 00:01:00.000' DAY(3) TO SECOND(3)))),
  q3 AS (SELECT c2, c7, c8, COUNT(*) AS c10 FROM q2 GROUP BY c7, c8, c2),
  q4 AS (SELECT c2, c7, c8, c10, place AS c14 FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY c7, c8 ORDER BY c10 DESC NULLS FIRST) AS place FROM q3) WHERE place <= 3)
SELECT CAST(c8 AS TIMESTAMP(3)), CAST(c2 AS STRING), CAST(c10 AS BIGINT), CAST(c14 AS BIGINT) FROM q4;
END;

