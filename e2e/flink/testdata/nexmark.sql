-- q0
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `ts` TIMESTAMP(3), `extra` STRING)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `auction` AS c1, `bidder` AS c2, `price` AS c3, `ts` AS c6, `extra` AS c7 FROM t1)
SELECT CAST(c1 AS BIGINT), CAST(c2 AS BIGINT), CAST(c3 AS BIGINT), CAST(c6 AS TIMESTAMP(3)), CAST(c7 AS STRING) FROM q1;
END;

-- q1
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `bidder` BIGINT, `euros` DECIMAL(23, 3), `ts` TIMESTAMP(3), `extra` STRING)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `auction` AS c1, `bidder` AS c2, `price` AS c3, `ts` AS c6, `extra` AS c7 FROM t1),
  q2 AS (SELECT c1, c2, c3, c6, c7, CAST(CAST(c3 AS DECIMAL(19, 0)) * CAST(0.908 AS DECIMAL(3, 3)) AS DECIMAL(23, 3)) AS c8 FROM q1)
SELECT CAST(c1 AS BIGINT), CAST(c2 AS BIGINT), CAST(c8 AS DECIMAL(23, 3)), CAST(c6 AS TIMESTAMP(3)), CAST(c7 AS STRING) FROM q2;
END;

-- q2
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` STRING, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `price` BIGINT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `auction` AS c1, `price` AS c3, `ts` AS c6 FROM t1),
  q2 AS (SELECT c1, c3, c6 FROM q1 WHERE (CAST(pg_integer('%', c1, CAST(123 AS BIGINT), 'bigint') AS BIGINT) = CAST(0 AS BIGINT)))
SELECT CAST(c1 AS BIGINT), CAST(c3 AS BIGINT) FROM q2;
END;

-- q3
CREATE TEMPORARY TABLE t1 (`id` BIGINT, `name` STRING, `email` STRING, `card` STRING, `city` STRING, `state` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/person', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`id` BIGINT, `item` STRING, `description` STRING, `initial_bid` STRING, `reserve` STRING, `ts` TIMESTAMP(3) NOT NULL, `expires` STRING, `seller` BIGINT, `category` BIGINT, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/auction', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t3 (`name` STRING, `city` STRING, `state` STRING, `id` BIGINT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t3 WITH
  q1 AS (SELECT `id` AS c1, `name` AS c2, `city` AS c5, `state` AS c6, `ts` AS c7 FROM t1),
  q2 AS (SELECT c1, c2, c5, c6, c7 FROM q1 WHERE ((c6 = CAST('CA' AS STRING)) OR (c6 = CAST('ID' AS STRING)) OR (c6 = CAST('OR' AS STRING)))),
  q3 AS (SELECT `id` AS c9, `ts` AS c14, `seller` AS c16, `category` AS c17 FROM t2),
  q4 AS (SELECT c9, c14, c16, c17 FROM q3 WHERE (c17 = CAST(10 AS BIGINT))),
  q5 AS (SELECT c1, c2, c5, c6, c7, c9, c14, c16, c17 FROM q2 INNER JOIN q4 ON (c16 = c1))
SELECT CAST(c2 AS STRING), CAST(c5 AS STRING), CAST(c6 AS STRING), CAST(c9 AS BIGINT) FROM q5;
END;

-- q4
CREATE TEMPORARY TABLE t1 (`id` BIGINT, `item` STRING, `description` STRING, `initial_bid` STRING, `reserve` STRING, `ts` TIMESTAMP(3) NOT NULL, `expires` TIMESTAMP(3), `seller` STRING, `category` BIGINT, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/auction', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `bidder` STRING, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t3 (`category` BIGINT, `mean_price` VARCHAR(2000000000))
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t3 WITH
  q1 AS (SELECT `id` AS c1, `ts` AS c6, `expires` AS c7, `category` AS c9 FROM t1),
  q2 AS (SELECT `auction` AS c11, `price` AS c13, `ts` AS c16 FROM t2),
  q3 AS (SELECT c1, c6, c7, c9, c11, c13, c16 FROM q1 INNER JOIN q2 ON ((c11 = c1) AND (c16 >= c6) AND (c16 <= c7))),
  q4 AS (SELECT c1, c9, MAX(c13) AS c18 FROM q3 GROUP BY c1, c9),
  q5 AS (SELECT c9, pg_numeric('/', CAST(SUM(CAST(c18 AS DECIMAL(38, 0))) AS STRING), CAST(COUNT(c18) AS STRING)) AS c23 FROM q4 GROUP BY c9)
SELECT CAST(c9 AS BIGINT), CAST(c23 AS VARCHAR(2000000000)) FROM q5;
END;

-- q5
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` STRING, `price` STRING, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `bids` BIGINT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `auction` AS c1, `ts` AS c6 FROM t1),
  q2 AS (SELECT c1, c6, window_start AS c8, window_end AS c9, window_time AS c10 FROM TABLE(HOP(TABLE q1, DESCRIPTOR(c6), INTERVAL '0 00:00:02.000' DAY(3) TO SECOND(3), INTERVAL '0 00:00:10.000' DAY(3) TO SECOND(3)))),
  q3 AS (SELECT c1, c8, c9, COUNT(*) AS c11 FROM q2 GROUP BY c8, c9, c1),
  q4 AS (SELECT c8 AS c31, c9 AS c32, c1 AS c33, c11 AS c34 FROM q3),
  q5 AS (SELECT c8 AS c27, c9 AS c28, c1 AS c29, c11 AS c30 FROM q3),
  q6 AS (SELECT MAX(c30) AS c17, c27, c28 FROM q5 GROUP BY c27, c28),
  q7 AS (SELECT c17, c27, c28, c31, c32, c33, c34 FROM q4 INNER JOIN q6 ON ((c31 = c27) AND (c32 = c28) AND (c34 >= c17)))
SELECT CAST(c33 AS BIGINT), CAST(c34 AS BIGINT) FROM q7;
END;

-- q7
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` STRING, `bidder` STRING, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t3 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `ts` TIMESTAMP(3), `extra` STRING)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t3 WITH
  q1 AS (SELECT `auction` AS c13, `bidder` AS c14, `price` AS c15, `ts` AS c18, `extra` AS c19 FROM t1),
  q2 AS (SELECT `price` AS c3, `ts` AS c6 FROM t2),
  q3 AS (SELECT c3, c6, window_start AS c8, window_end AS c9, window_time AS c10 FROM TABLE(TUMBLE(TABLE q2, DESCRIPTOR(c6), INTERVAL '0 00:00:10.000' DAY(3) TO SECOND(3)))),
  q4 AS (SELECT c8, c9, MAX(c3) AS c11 FROM q3 GROUP BY c8, c9),
  q5 AS (SELECT c8, c9, c11, c13, c14, c15, c18, c19 FROM q1 INNER JOIN q4 ON ((c15 = c11) AND (c18 >= (c9 - INTERVAL '0 00:00:10.000' DAY(3) TO SECOND(3))) AND (c18 <= c9)))
SELECT CAST(c13 AS BIGINT), CAST(c14 AS BIGINT), CAST(c15 AS BIGINT), CAST(c18 AS TIMESTAMP(3)), CAST(c19 AS STRING) FROM q5;
END;

-- q8
CREATE TEMPORARY TABLE t1 (`id` BIGINT, `name` STRING, `email` STRING, `card` STRING, `city` STRING, `state` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/person', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`id` STRING, `item` STRING, `description` STRING, `initial_bid` STRING, `reserve` STRING, `ts` TIMESTAMP(3) NOT NULL, `expires` STRING, `seller` BIGINT, `category` STRING, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/auction', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t3 (`id` BIGINT, `name` STRING, `window_start` TIMESTAMP(3))
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t3 WITH
  q1 AS (SELECT `id` AS c1, `name` AS c2, `ts` AS c7 FROM t1),
  q2 AS (SELECT c1, c2, c7, window_start AS c9, window_end AS c10, window_time AS c11 FROM TABLE(TUMBLE(TABLE q1, DESCRIPTOR(c7), INTERVAL '0 00:00:10.000' DAY(3) TO SECOND(3)))),
  q3 AS (SELECT c1, c2, c9, c10 FROM q2 GROUP BY c9, c10, c1, c2),
  q4 AS (SELECT `ts` AS c18, `seller` AS c20 FROM t2),
  q5 AS (SELECT c18, c20, window_start AS c23, window_end AS c24, window_time AS c25 FROM TABLE(TUMBLE(TABLE q4, DESCRIPTOR(c18), INTERVAL '0 00:00:10.000' DAY(3) TO SECOND(3)))),
  q6 AS (SELECT c20, c23, c24 FROM q5 GROUP BY c23, c24, c20),
  q7 AS (SELECT c1, c2, c9, c10, c20, c23, c24 FROM q3 INNER JOIN q6 ON ((c20 = c1) AND (c23 = c9) AND (c24 = c10)))
SELECT CAST(c1 AS BIGINT), CAST(c2 AS STRING), CAST(c9 AS TIMESTAMP(3)) FROM q7;
END;

-- q9
CREATE TEMPORARY TABLE t1 (`id` BIGINT, `item` STRING, `description` STRING, `initial_bid` BIGINT, `reserve` BIGINT, `ts` TIMESTAMP(3) NOT NULL, `expires` TIMESTAMP(3), `seller` BIGINT, `category` BIGINT, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/auction', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t3 (`id` BIGINT, `item` STRING, `description` STRING, `initial_bid` BIGINT, `reserve` BIGINT, `opened` TIMESTAMP(3), `expires` TIMESTAMP(3), `seller` BIGINT, `category` BIGINT, `extra` STRING, `bidder` BIGINT, `price` BIGINT, `placed` TIMESTAMP(3), `bid_extra` STRING)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t3 WITH
  q1 AS (SELECT `id` AS c1, `item` AS c2, `description` AS c3, `initial_bid` AS c4, `reserve` AS c5, `ts` AS c6, `expires` AS c7, `seller` AS c8, `category` AS c9, `extra` AS c10 FROM t1),
  q2 AS (SELECT `auction` AS c11, `bidder` AS c12, `price` AS c13, `ts` AS c16, `extra` AS c17 FROM t2),
  q3 AS (SELECT c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c16, c17 FROM q1 INNER JOIN q2 ON ((c11 = c1) AND (c16 >= c6) AND (c16 <= c7))),
  q4 AS (SELECT c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c16, c17 FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY c1 ORDER BY c13 DESC NULLS FIRST) AS place FROM q3) WHERE place <= 1)
SELECT CAST(c1 AS BIGINT), CAST(c2 AS STRING), CAST(c3 AS STRING), CAST(c4 AS BIGINT), CAST(c5 AS BIGINT), CAST(c6 AS TIMESTAMP(3)), CAST(c7 AS TIMESTAMP(3)), CAST(c8 AS BIGINT), CAST(c9 AS BIGINT), CAST(c10 AS STRING), CAST(c12 AS BIGINT), CAST(c13 AS BIGINT), CAST(c16 AS TIMESTAMP(3)), CAST(c17 AS STRING) FROM q4;
END;

-- q10
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `ts` TIMESTAMP(3), `extra` STRING, `dt` STRING, `hm` STRING)
  PARTITIONED BY (`dt`, `hm`) WITH ('connector' = 'filesystem', 'format' = 'pg', 'path' = '/out', 'pg.syntax' = 'csv', 'pg.zone' = 'UTC', 'sink.rolling-policy.check-interval' = '1 s', 'sink.rolling-policy.rollover-interval' = '1000 ms');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `auction` AS c1, `bidder` AS c2, `price` AS c3, `ts` AS c6, `extra` AS c7 FROM t1),
  q2 AS (SELECT c1, c2, c3, c6, c7, CAST(DATE_FORMAT(c6, CAST('yyyy-MM-dd' AS STRING)) AS STRING) AS c8, CAST(DATE_FORMAT(c6, CAST('HH-mm' AS STRING)) AS STRING) AS c9 FROM q1)
SELECT CAST(c1 AS BIGINT), CAST(c2 AS BIGINT), CAST(c3 AS BIGINT), CAST(c6 AS TIMESTAMP(3)), CAST(c7 AS STRING), CAST(CASE WHEN pg_check(c8 <> '', 'the cluster cannot write empty text in the column "dt" of PARTITIONED BY') THEN c8 END AS STRING), CAST(CASE WHEN pg_check(c9 <> '', 'the cluster cannot write empty text in the column "hm" of PARTITIONED BY') THEN c9 END AS STRING) FROM q2;
END;

-- q11
CREATE TEMPORARY TABLE t1 (`auction` STRING, `bidder` BIGINT, `price` STRING, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`bidder` BIGINT, `bids` BIGINT, `starts` TIMESTAMP(3), `ends` TIMESTAMP(3))
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `bidder` AS c2, `ts` AS c6 FROM t1),
  q2 AS (SELECT c2, c6, window_start AS c8, window_end AS c9, window_time AS c10 FROM TABLE(SESSION(TABLE q1 PARTITION BY (c2), DESCRIPTOR(c6), INTERVAL '0 00:00:10.000' DAY(3) TO SECOND(3)))),
  q3 AS (SELECT c2, c8, c9, c10, COUNT(*) AS c11 FROM q2 GROUP BY c2, c8, c9, c10)
SELECT CAST(c2 AS BIGINT), CAST(c11 AS BIGINT), CAST(c8 AS TIMESTAMP(3)), CAST(c9 AS TIMESTAMP(3)) FROM q3;
END;

-- q12
CREATE TEMPORARY TABLE t1 (`auction` STRING, `bidder` BIGINT, `price` STRING, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`bidder` BIGINT, `bids` BIGINT, `window_start` TIMESTAMP_LTZ(3), `window_end` TIMESTAMP_LTZ(3))
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `bidder` AS c2, `ts` AS c6 FROM t1),
  q2 AS (SELECT c2, c6, PROCTIME() AS c8 FROM q1),
  q3 AS (SELECT c2, c6, c8, window_start AS c12, window_end AS c13, window_time AS c14 FROM TABLE(TUMBLE(TABLE q2, DESCRIPTOR(c8), INTERVAL '0 00:00:10.000' DAY(3) TO SECOND(3)))),
  q4 AS (SELECT c2, c12, c13, COUNT(*) AS c15 FROM q3 GROUP BY c2, c12, c13)
SELECT CAST(c2 AS BIGINT), CAST(c15 AS BIGINT), CAST(c12 AS TIMESTAMP_LTZ(3)), CAST(c13 AS TIMESTAMP_LTZ(3)) FROM q4;
END;

-- q13
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`side_key` BIGINT, `side_value` STRING)
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/side', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t3 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `ts` TIMESTAMP(3), `side_value` STRING)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t3 WITH
  q1 AS (SELECT `auction` AS c1, `bidder` AS c2, `price` AS c3, `ts` AS c6 FROM t1),
  q2 AS (SELECT `side_key` AS c8, `side_value` AS c9 FROM t2),
  q3 AS (SELECT c1, c2, c3, c6, c8, c9 FROM q1 INNER JOIN q2 ON (c8 = CAST(pg_integer('%', c1, CAST(10000 AS BIGINT), 'bigint') AS BIGINT)))
SELECT CAST(c1 AS BIGINT), CAST(c2 AS BIGINT), CAST(c3 AS BIGINT), CAST(c6 AS TIMESTAMP(3)), CAST(c9 AS STRING) FROM q3;
END;

-- q14
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `bidder` BIGINT, `euros` DECIMAL(23, 3), `ts` TIMESTAMP(3), `extra` STRING, `day_part` STRING, `letter_cs` INT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `auction` AS c1, `bidder` AS c2, `price` AS c3, `ts` AS c6, `extra` AS c7 FROM t1),
  q2 AS (SELECT c1, c2, c3, c6, c7, CAST(CAST(c3 AS DECIMAL(19, 0)) * CAST(0.908 AS DECIMAL(3, 3)) AS DECIMAL(23, 3)) AS c8 FROM q1),
  q3 AS (SELECT c1, c2, c3, c6, c7, c8 FROM q2 WHERE ((c8 > CAST(1000000 AS DECIMAL(7, 0))) AND (c8 < CAST(50000000 AS DECIMAL(8, 0))))),
  q4 AS (SELECT c1, c2, c3, c6, c7, c8, CASE WHEN ((pg_field('hour', c6) >= CAST(8 AS BIGINT)) AND (pg_field('hour', c6) <= CAST(18 AS BIGINT))) THEN CAST(CAST('light' AS STRING) AS STRING) WHEN ((pg_field('hour', c6) >= CAST(7 AS BIGINT)) AND (pg_field('hour', c6) <= CAST(19 AS BIGINT))) THEN CAST(CAST('dusky' AS STRING) AS STRING) ELSE CAST(CAST('night' AS STRING) AS STRING) END AS c9, CAST(pg_integer('-', CAST(CHAR_LENGTH(c7) AS INT), CAST(CHAR_LENGTH(CAST(pg_replace(c7, CAST('c' AS STRING), CAST('' AS STRING)) AS STRING)) AS INT), 'integer') AS INT) AS c10 FROM q3)
SELECT CAST(c1 AS BIGINT), CAST(c2 AS BIGINT), CAST(c8 AS DECIMAL(23, 3)), CAST(c6 AS TIMESTAMP(3)), CAST(c7 AS STRING), CAST(c9 AS STRING), CAST(c10 AS INT) FROM q4;
END;

-- q15
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`dt` STRING, `bids` BIGINT, `low_bids` BIGINT, `mid_bids` BIGINT, `high_bids` BIGINT, `bidders` BIGINT, `low_bidders` BIGINT, `mid_bidders` BIGINT, `high_bidders` BIGINT, `auctions` BIGINT, `low_auctions` BIGINT, `mid_auctions` BIGINT, `high_auctions` BIGINT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `auction` AS c1, `bidder` AS c2, `price` AS c3, `ts` AS c6 FROM t1),
  q2 AS (SELECT c1, c2, c3, c6, (c3 < CAST(10000 AS BIGINT)) AS c8, (c3 >= CAST(1000000 AS BIGINT)) AS c9, CAST(DATE_FORMAT(c6, CAST('yyyy-MM-dd' AS STRING)) AS STRING) AS c10 FROM q1),
  q3 AS (SELECT c1, c2, c3, c6, c8, c9, c10, ((NOT c8) AND (NOT c9)) AS c24 FROM q2),
  q4 AS (SELECT c10, COUNT(*) AS c22, COUNT(*) FILTER (WHERE c8) AS c23, COUNT(*) FILTER (WHERE c24) AS c25, COUNT(*) FILTER (WHERE c9) AS c26, COUNT(DISTINCT c2) AS c27, COUNT(DISTINCT c2) FILTER (WHERE c8) AS c28, COUNT(DISTINCT c2) FILTER (WHERE c24) AS c29, COUNT(DISTINCT c2) FILTER (WHERE c9) AS c30, COUNT(DISTINCT c1) AS c31, COUNT(DISTINCT c1) FILTER (WHERE c8) AS c32, COUNT(DISTINCT c1) FILTER (WHERE c24) AS c33, COUNT(DISTINCT c1) FILTER (WHERE c9) AS c34 FROM q3 GROUP BY c10)
SELECT CAST(c10 AS STRING), CAST(c22 AS BIGINT), CAST(c23 AS BIGINT), CAST(c25 AS BIGINT), CAST(c26 AS BIGINT), CAST(c27 AS BIGINT), CAST(c28 AS BIGINT), CAST(c29 AS BIGINT), CAST(c30 AS BIGINT), CAST(c31 AS BIGINT), CAST(c32 AS BIGINT), CAST(c33 AS BIGINT), CAST(c34 AS BIGINT) FROM q4;
END;

-- q16
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`channel` STRING, `dt` STRING, `latest` STRING, `bids` BIGINT, `low_bids` BIGINT, `mid_bids` BIGINT, `high_bids` BIGINT, `bidders` BIGINT, `low_bidders` BIGINT, `mid_bidders` BIGINT, `high_bidders` BIGINT, `auctions` BIGINT, `low_auctions` BIGINT, `mid_auctions` BIGINT, `high_auctions` BIGINT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `auction` AS c1, `bidder` AS c2, `price` AS c3, `channel` AS c4, `ts` AS c6 FROM t1),
  q2 AS (SELECT c1, c2, c3, c4, c6, (c3 < CAST(10000 AS BIGINT)) AS c8, (c3 >= CAST(1000000 AS BIGINT)) AS c9, CAST(DATE_FORMAT(c6, CAST('yyyy-MM-dd' AS STRING)) AS STRING) AS c10 FROM q1),
  q3 AS (SELECT c1, c2, c3, c4, c6, c8, c9, c10, CAST(DATE_FORMAT(c6, CAST('HH:mm' AS STRING)) AS STRING) AS c22, ((NOT c8) AND (NOT c9)) AS c26 FROM q2),
  q4 AS (SELECT c4, c10, MAX(c22) AS c23, COUNT(*) AS c24, COUNT(*) FILTER (WHERE c8) AS c25, COUNT(*) FILTER (WHERE c26) AS c27, COUNT(*) FILTER (WHERE c9) AS c28, COUNT(DISTINCT c2) AS c29, COUNT(DISTINCT c2) FILTER (WHERE c8) AS c30, COUNT(DISTINCT c2) FILTER (WHERE c26) AS c31, COUNT(DISTINCT c2) FILTER (WHERE c9) AS c32, COUNT(DISTINCT c1) AS c33, COUNT(DISTINCT c1) FILTER (WHERE c8) AS c34, COUNT(DISTINCT c1) FILTER (WHERE c26) AS c35, COUNT(DISTINCT c1) FILTER (WHERE c9) AS c36 FROM q3 GROUP BY c4, c10)
SELECT CAST(c4 AS STRING), CAST(c10 AS STRING), CAST(c23 AS STRING), CAST(c24 AS BIGINT), CAST(c25 AS BIGINT), CAST(c27 AS BIGINT), CAST(c28 AS BIGINT), CAST(c29 AS BIGINT), CAST(c30 AS BIGINT), CAST(c31 AS BIGINT), CAST(c32 AS BIGINT), CAST(c33 AS BIGINT), CAST(c34 AS BIGINT), CAST(c35 AS BIGINT), CAST(c36 AS BIGINT) FROM q4;
END;

-- q17
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` STRING, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `dt` STRING, `bids` BIGINT, `low_bids` BIGINT, `mid_bids` BIGINT, `high_bids` BIGINT, `lowest` BIGINT, `highest` BIGINT, `mean_price` VARCHAR(2000000000), `total` DECIMAL(38, 0))
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `auction` AS c1, `price` AS c3, `ts` AS c6 FROM t1),
  q2 AS (SELECT c1, c3, c6, (c3 < CAST(10000 AS BIGINT)) AS c8, (c3 >= CAST(1000000 AS BIGINT)) AS c9, CAST(DATE_FORMAT(c6, CAST('yyyy-MM-dd' AS STRING)) AS STRING) AS c10 FROM q1),
  q3 AS (SELECT c1, c3, c6, c8, c9, c10, ((NOT c8) AND (NOT c9)) AS c24 FROM q2),
  q4 AS (SELECT c1, c10, COUNT(*) AS c22, COUNT(*) FILTER (WHERE c8) AS c23, COUNT(*) FILTER (WHERE c24) AS c25, COUNT(*) FILTER (WHERE c9) AS c26, MIN(c3) AS c27, MAX(c3) AS c28, pg_numeric('/', CAST(SUM(CAST(c3 AS DECIMAL(38, 0))) AS STRING), CAST(COUNT(c3) AS STRING)) AS c29, SUM(CAST(c3 AS DECIMAL(38, 0))) AS c30 FROM q3 GROUP BY c1, c10)
SELECT CAST(c1 AS BIGINT), CAST(c10 AS STRING), CAST(c22 AS BIGINT), CAST(c23 AS BIGINT), CAST(c25 AS BIGINT), CAST(c26 AS BIGINT), CAST(c27 AS BIGINT), CAST(c28 AS BIGINT), CAST(c29 AS VARCHAR(2000000000)), CAST(c30 AS DECIMAL(38, 0)) FROM q4;
END;

-- q18
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3), `extra` STRING)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `auction` AS c1, `bidder` AS c2, `price` AS c3, `channel` AS c4, `url` AS c5, `ts` AS c6, `extra` AS c7 FROM t1),
  q2 AS (SELECT c1, c2, c3, c4, c5, c6, c7 FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY c1, c2 ORDER BY c6 DESC NULLS FIRST) AS place FROM q1) WHERE place <= 1)
SELECT CAST(c1 AS BIGINT), CAST(c2 AS BIGINT), CAST(c3 AS BIGINT), CAST(c4 AS STRING), CAST(c5 AS STRING), CAST(c6 AS TIMESTAMP(3)), CAST(c7 AS STRING) FROM q2;
END;

-- q19
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3), `extra` STRING, `place` BIGINT)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `auction` AS c1, `bidder` AS c2, `price` AS c3, `channel` AS c4, `url` AS c5, `ts` AS c6, `extra` AS c7 FROM t1),
  q2 AS (SELECT c1, c2, c3, c4, c5, c6, c7, place AS c10 FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY c1 ORDER BY c3 DESC NULLS FIRST) AS place FROM q1) WHERE place <= 10)
SELECT CAST(c1 AS BIGINT), CAST(c2 AS BIGINT), CAST(c3 AS BIGINT), CAST(c4 AS STRING), CAST(c5 AS STRING), CAST(c6 AS TIMESTAMP(3)), CAST(c7 AS STRING), CAST(c10 AS BIGINT) FROM q2;
END;

-- q20
CREATE TEMPORARY TABLE t1 (`id` BIGINT, `item` STRING, `description` STRING, `initial_bid` BIGINT, `reserve` BIGINT, `ts` TIMESTAMP(3) NOT NULL, `expires` TIMESTAMP(3), `seller` BIGINT, `category` BIGINT, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/auction', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t3 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `placed` TIMESTAMP(3), `bid_extra` STRING, `item` STRING, `description` STRING, `initial_bid` BIGINT, `reserve` BIGINT, `opened` TIMESTAMP(3), `expires` TIMESTAMP(3), `seller` BIGINT, `category` BIGINT, `auction_extra` STRING)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t3 WITH
  q1 AS (SELECT `id` AS c1, `item` AS c2, `description` AS c3, `initial_bid` AS c4, `reserve` AS c5, `ts` AS c6, `expires` AS c7, `seller` AS c8, `category` AS c9, `extra` AS c10 FROM t1),
  q2 AS (SELECT c1, c2, c3, c4, c5, c6, c7, c8, c9, c10 FROM q1 WHERE (c9 = CAST(10 AS BIGINT))),
  q3 AS (SELECT `auction` AS c11, `bidder` AS c12, `price` AS c13, `channel` AS c14, `url` AS c15, `ts` AS c16, `extra` AS c17 FROM t2),
  q4 AS (SELECT c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17 FROM q2 INNER JOIN q3 ON (c11 = c1))
SELECT CAST(c11 AS BIGINT), CAST(c12 AS BIGINT), CAST(c13 AS BIGINT), CAST(c14 AS STRING), CAST(c15 AS STRING), CAST(c16 AS TIMESTAMP(3)), CAST(c17 AS STRING), CAST(c2 AS STRING), CAST(c3 AS STRING), CAST(c4 AS BIGINT), CAST(c5 AS BIGINT), CAST(c6 AS TIMESTAMP(3)), CAST(c7 AS TIMESTAMP(3)), CAST(c8 AS BIGINT), CAST(c9 AS BIGINT), CAST(c10 AS STRING) FROM q4;
END;

-- q21
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `channel_id` STRING)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `auction` AS c1, `bidder` AS c2, `price` AS c3, `channel` AS c4, `url` AS c5, `ts` AS c6 FROM t1),
  q2 AS (SELECT c1, c2, c3, c4, c5, c6, CASE WHEN (CAST(pg_case(c4, FALSE) AS STRING) = CAST('apple' AS STRING)) THEN CAST(CAST('0' AS STRING) AS STRING) WHEN (CAST(pg_case(c4, FALSE) AS STRING) = CAST('google' AS STRING)) THEN CAST(CAST('1' AS STRING) AS STRING) WHEN (CAST(pg_case(c4, FALSE) AS STRING) = CAST('facebook' AS STRING)) THEN CAST(CAST('2' AS STRING) AS STRING) WHEN (CAST(pg_case(c4, FALSE) AS STRING) = CAST('baidu' AS STRING)) THEN CAST(CAST('3' AS STRING) AS STRING) ELSE CAST(CAST(REGEXP_EXTRACT(c5, CAST('(^|&)channel_id=([^&]*)' AS STRING), CAST(2 AS INT)) AS STRING) AS STRING) END AS c8 FROM q1),
  q3 AS (SELECT c1, c2, c3, c4, c5, c6, c8 FROM q2 WHERE (c8 IS NOT NULL))
SELECT CAST(c1 AS BIGINT), CAST(c2 AS BIGINT), CAST(c3 AS BIGINT), CAST(c4 AS STRING), CAST(c8 AS STRING) FROM q3;
END;

-- q22
CREATE TEMPORARY TABLE t1 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `url` STRING, `ts` TIMESTAMP(3) NOT NULL, `extra` STRING, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:04.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'pg-files', 'format' = 'pg', 'path' = '/bid', 'pg.syntax' = 'json', 'pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t2 (`auction` BIGINT, `bidder` BIGINT, `price` BIGINT, `channel` STRING, `first_dir` STRING, `second_dir` STRING, `third_dir` STRING)
  WITH ('connector' = 'blackhole');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `auction` AS c1, `bidder` AS c2, `price` AS c3, `channel` AS c4, `url` AS c5, `ts` AS c6 FROM t1),
  q2 AS (SELECT c1, c2, c3, c4, c5, c6, CAST(pg_split_index(c5, CAST('/' AS STRING), CAST(3 AS INT)) AS STRING) AS c8, CAST(pg_split_index(c5, CAST('/' AS STRING), CAST(4 AS INT)) AS STRING) AS c9, CAST(pg_split_index(c5, CAST('/' AS STRING), CAST(5 AS INT)) AS STRING) AS c10 FROM q1)
SELECT CAST(c1 AS BIGINT), CAST(c2 AS BIGINT), CAST(c3 AS BIGINT), CAST(c4 AS STRING), CAST(c8 AS STRING), CAST(c9 AS STRING), CAST(c10 AS STRING) FROM q2;
END;

