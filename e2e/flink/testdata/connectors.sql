-- job
CREATE TEMPORARY TABLE t1 (`id` STRING, `k` INT, `v` STRING, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'kafka', 'format' = 'pg', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'properties.auto.offset.reset' = 'earliest', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/clicks', 'properties.isolation.level' = 'read_committed', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'scan.bounded.mode' = 'latest-offset', 'scan.startup.mode' = 'earliest-offset', 'scan.topic-partition-discovery.interval' = '10000 ms', 'topic' = 'clicks');
CREATE TEMPORARY TABLE t2 (`k` INT, `name` STRING)
  WITH ('connector' = 'jdbc', 'filter.handling.policy' = 'never', 'lookup.cache' = 'PARTIAL', 'lookup.partial-cache.expire-after-write' = '60000 ms', 'lookup.partial-cache.max-rows' = '100000', 'password' = '********', 'scan.auto-commit' = 'false', 'scan.fetch-size' = '2000', 'table-name' = '"public"."Names"', 'url' = 'jdbc:postgresql://HOST:PORT/postgres?sslmode=prefer&stringtype=unspecified', 'username' = 'postgres');
CREATE TEMPORARY TABLE t3 (`sku` STRING NOT NULL, `units` INT, PRIMARY KEY (`sku`) NOT ENFORCED)
  WITH ('connector' = 'kafka', 'properties.auto.offset.reset' = 'earliest', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/stock', 'properties.isolation.level' = 'read_committed', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'scan.bounded.mode' = 'latest-offset', 'scan.startup.mode' = 'earliest-offset', 'scan.topic-partition-discovery.interval' = '10000 ms', 'topic' = 'stock', 'value.format' = 'pg', 'value.pg.key' = '0', 'value.pg.syntax' = 'canal-json', 'value.pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t4 (`sku` STRING NOT NULL, `price` INT, PRIMARY KEY (`sku`) NOT ENFORCED)
  WITH ('connector' = 'upsert-kafka', 'key.format' = 'raw', 'properties.auto.offset.reset' = 'earliest', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/prices', 'properties.isolation.level' = 'read_committed', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'scan.bounded.mode' = 'latest-offset', 'topic' = 'prices', 'value.format' = 'pg', 'value.pg.syntax' = 'json', 'value.pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t5 (`sku` STRING, `units` INT)
  WITH ('connector' = 'kafka', 'format' = 'pg', 'pg.syntax' = 'maxwell-json', 'pg.zone' = 'UTC', 'properties.auto.offset.reset' = 'earliest', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/moves', 'properties.isolation.level' = 'read_committed', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'scan.bounded.mode' = 'latest-offset', 'scan.startup.mode' = 'earliest-offset', 'scan.topic-partition-discovery.interval' = '10000 ms', 'topic' = 'moves');
CREATE TEMPORARY TABLE t6 (`id` STRING, `k` STRING, `v` INT, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'kafka', 'format' = 'pg', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'properties.auto.offset.reset' = 'earliest', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/clicks', 'properties.isolation.level' = 'read_committed', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'scan.bounded.mode' = 'latest-offset', 'scan.startup.mode' = 'earliest-offset', 'scan.topic-partition-discovery.interval' = '10000 ms', 'topic' = 'clicks');
CREATE TEMPORARY TABLE t7 (`id` STRING, `k` INT, `v` INT, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'kafka', 'format' = 'pg', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'properties.auto.offset.reset' = 'earliest', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/clicks', 'properties.isolation.level' = 'read_committed', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'scan.bounded.mode' = 'latest-offset', 'scan.startup.mode' = 'earliest-offset', 'scan.topic-partition-discovery.interval' = '10000 ms', 'topic' = 'clicks');
CREATE TEMPORARY TABLE t8 (`sku` STRING NOT NULL, `units` STRING, PRIMARY KEY (`sku`) NOT ENFORCED)
  WITH ('connector' = 'kafka', 'properties.auto.offset.reset' = 'earliest', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/stock', 'properties.isolation.level' = 'read_committed', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'scan.bounded.mode' = 'latest-offset', 'scan.startup.mode' = 'earliest-offset', 'scan.topic-partition-discovery.interval' = '10000 ms', 'topic' = 'stock', 'value.format' = 'pg', 'value.pg.key' = '0', 'value.pg.syntax' = 'canal-json', 'value.pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t9 (`Label` STRING, `amount` DECIMAL(19, 0))
  WITH ('connector' = 'kafka', 'format' = 'pg', 'key.fields' = 'Label', 'key.format' = 'pg', 'key.pg.syntax' = 'json', 'key.pg.zone' = 'UTC', 'pg.syntax' = 'debezium-json', 'pg.zone' = 'UTC', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/changes', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'properties.transaction.timeout.ms' = '900000', 'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = 'streamsql-JOB-9', 'topic' = 'changes');
CREATE TEMPORARY TABLE t10 (`id` STRING, `k` STRING, `v` STRING, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'kafka', 'format' = 'pg', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'properties.auto.offset.reset' = 'earliest', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/clicks', 'properties.isolation.level' = 'read_committed', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'scan.bounded.mode' = 'latest-offset', 'scan.startup.mode' = 'earliest-offset', 'scan.topic-partition-discovery.interval' = '10000 ms', 'topic' = 'clicks');
CREATE TEMPORARY TABLE t11 (`note` STRING NOT NULL, `n` BIGINT, PRIMARY KEY (`note`) NOT ENFORCED)
  WITH ('connector' = 'upsert-kafka', 'key.format' = 'raw', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/counts', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'sink.delivery-guarantee' = 'at-least-once', 'topic' = 'counts', 'value.format' = 'pg', 'value.pg.syntax' = 'json', 'value.pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t12 (`k` INT NOT NULL, `mean` VARCHAR(2000000000), PRIMARY KEY (`k`) NOT ENFORCED)
  WITH ('connector' = 'jdbc', 'password' = '********', 'table-name' = '"means"', 'url' = 'jdbc:postgresql://HOST:PORT/postgres?sslmode=prefer&stringtype=unspecified', 'username' = 'postgres');
CREATE TEMPORARY VIEW v1 AS WITH
  q1 AS (SELECT `k` AS c6, `name` AS c7 FROM t2)
SELECT * FROM q1;
EXECUTE STATEMENT SET BEGIN
INSERT INTO t9 WITH
  q1 AS (SELECT `k` AS c2, `ts` AS c5 FROM t1),
  q2 AS (SELECT c2, c5, c6, c7 FROM (SELECT *, PROCTIME() AS arrival FROM q1) AS q1 LEFT JOIN v1 FOR SYSTEM_TIME AS OF q1.arrival ON (c6 = c2)),
  q3 AS (SELECT c2, c5, c6, c7, CASE WHEN c7 IS NOT NULL THEN CAST(c7 AS STRING) WHEN CAST('none' AS STRING) IS NOT NULL THEN CAST(CAST('none' AS STRING) AS STRING) END AS c9 FROM q2),
  q4 AS (SELECT COUNT(*) AS c8, c9 FROM q3 GROUP BY c9),
  q5 AS (SELECT `sku` AS c10, `units` AS c11 FROM t3),
  q6 AS (SELECT `sku` AS c12, `price` AS c13 FROM t4),
  q7 AS (SELECT c10, c11, c12, c13 FROM q5 INNER JOIN q6 ON (c10 = c12)),
  q8 AS (SELECT c10, c11, c12, c13, CAST(pg_integer('*', c11, c13, 'integer') AS INT) AS c14 FROM q7),
  q9 AS (SELECT c10, c11, c12, c13, c14, CAST(c14 AS BIGINT) AS c17 FROM q8),
  q10 AS (SELECT `sku` AS c18, `units` AS c19 FROM t5),
  q11 AS (SELECT c18, pg_numeric('/', CAST(SUM(CAST(c19 AS BIGINT)) AS STRING), CAST(COUNT(c19) AS STRING)) AS c20 FROM q10 GROUP BY c18),
  q12 AS (SELECT MIN(c20) AS c20, COUNT(*) AS c21 FROM q11 GROUP BY pg_numeric_key(c20)),
  q13 AS (SELECT c20, c21, CAST((CAST('mean ' AS STRING) || CAST(c20 AS STRING)) AS STRING) AS c22 FROM q12),
  q14 AS (SELECT `v` AS c27, `ts` AS c29 FROM t6),
  q15 AS (SELECT c27, c29 FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY c27 ASC NULLS LAST) AS place FROM q14) WHERE place <= 2 GROUP BY c27, c29 HAVING COUNT(*) FILTER (WHERE place = 1) > 0),
  q16 AS (SELECT c27, c29, CAST('lowest' AS STRING) AS c33, CAST(c27 AS BIGINT) AS c34 FROM q15),
  q17 AS (SELECT `k` AS c36, `v` AS c37, `ts` AS c39 FROM t7),
  q18 AS (SELECT c36, c37, c39 FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY c36 DESC NULLS LAST, c37 DESC NULLS FIRST) AS place FROM q17) WHERE place <= 2 GROUP BY c36, c37, c39 HAVING COUNT(*) FILTER (WHERE place = 1) > 0),
  q19 AS (SELECT c36, c37, c39, CAST('best' AS STRING) AS c43, CAST(c37 AS BIGINT) AS c44 FROM q18),
  q20 AS (SELECT `k` AS c46, `ts` AS c49 FROM t1),
  q21 AS (SELECT c46, COUNT(*) AS c50 FROM q20 GROUP BY c46),
  q22 AS (SELECT c46, c50 FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY c50 DESC NULLS FIRST, c46 ASC NULLS LAST) AS place FROM q21) WHERE place <= 2 GROUP BY c46, c50 HAVING COUNT(*) FILTER (WHERE place = 1) > 0),
  q23 AS (SELECT c46, c50, CAST('busiest' AS STRING) AS c54, CAST(c46 AS BIGINT) AS c55 FROM q22),
  q24 AS (SELECT `v` AS c58, `ts` AS c60 FROM t6),
  q25 AS (SELECT c58, c60, pg_numeric('/', CAST(CAST(c58 AS DECIMAL(10, 0)) AS STRING), CAST(CAST(7.0 AS DECIMAL(2, 1)) AS STRING)) AS c62 FROM q24),
  q26 AS (SELECT c58, c60, c62 FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY pg_numeric_key(c62) DESC NULLS FIRST) AS place FROM q25) WHERE place <= 2),
  q27 AS (SELECT c58, c60, c62, CAST('top' AS STRING) AS c65, CAST(c58 AS BIGINT) AS c66 FROM q26),
  q28 AS (SELECT `v` AS c69, `ts` AS c71 FROM t6),
  q29 AS (SELECT `units` AS c73 FROM t5),
  q30 AS (SELECT c73 FROM q29 WHERE (c73 > CAST(5 AS INT))),
  q31 AS (SELECT c69, c71 FROM q28 WHERE NOT EXISTS (SELECT 1 FROM q30 WHERE (c69 = c73))),
  q32 AS (SELECT `units` AS c100 FROM t5),
  q33 AS (SELECT c100 FROM q32 WHERE (c100 > CAST(5 AS INT))),
  q34 AS (SELECT c100, (c100 IS NULL) AS c101 FROM q33),
  q35 AS (SELECT CAST(TRUE AS BOOLEAN) AS c0, CAST(c101 AS BOOLEAN) AS c101 FROM q34 UNION ALL SELECT CAST(NULL AS BOOLEAN) AS c0, CAST(NULL AS BOOLEAN) AS c101),
  q36 AS (SELECT MAX(c101) AS c102 FROM q35),
  q37 AS (SELECT c69, c71, c102 FROM q31 INNER JOIN q36 ON (NOT ((c102 IS NOT NULL) AND (c102 OR (c69 IS NULL))))),
  q38 AS (SELECT CAST(TRUE AS BOOLEAN) AS c0 FROM q37 UNION ALL SELECT CAST(NULL AS BOOLEAN) AS c0),
  q39 AS (SELECT COUNT(c0) AS c75 FROM q38),
  q40 AS (SELECT c75, CAST('unlisted' AS STRING) AS c79 FROM q39),
  q41 AS (SELECT `units` AS c81 FROM t5),
  q42 AS (SELECT c81 FROM q41 WHERE (c81 > CAST(5 AS INT))),
  q43 AS (SELECT CAST(TRUE AS BOOLEAN) AS c0 FROM q42 UNION ALL SELECT CAST(NULL AS BOOLEAN) AS c0),
  q44 AS (SELECT COUNT(c0) AS c82 FROM q43),
  q45 AS (SELECT c82, CAST('large' AS STRING) AS c86 FROM q44),
  q46 AS (SELECT `sku` AS c87, `units` AS c88 FROM t5),
  q47 AS (SELECT `sku` AS c89 FROM t8),
  q48 AS (SELECT c87, c88 FROM q46 WHERE NOT EXISTS (SELECT 1 FROM q47 WHERE (c89 = c87))),
  q49 AS (SELECT CAST(TRUE AS BOOLEAN) AS c0, CAST(c88 AS INT) AS c88 FROM q48 UNION ALL SELECT CAST(NULL AS BOOLEAN) AS c0, CAST(NULL AS INT) AS c88),
  q50 AS (SELECT MIN(c88) AS c92 FROM q49),
  q51 AS (SELECT c92, CAST('least' AS STRING) AS c96, CAST(c92 AS BIGINT) AS c97 FROM q50),
  q52 AS (SELECT CAST(c9 AS STRING) AS c94, CAST(c8 AS BIGINT) AS c95 FROM q4 UNION ALL SELECT CAST(c10 AS STRING) AS c94, CAST(c17 AS BIGINT) AS c95 FROM q9 UNION ALL SELECT CAST(c22 AS STRING) AS c94, CAST(c21 AS BIGINT) AS c95 FROM q13 UNION ALL SELECT CAST(c33 AS STRING) AS c94, CAST(c34 AS BIGINT) AS c95 FROM q16 UNION ALL SELECT CAST(c43 AS STRING) AS c94, CAST(c44 AS BIGINT) AS c95 FROM q19 UNION ALL SELECT CAST(c54 AS STRING) AS c94, CAST(c55 AS BIGINT) AS c95 FROM q23 UNION ALL SELECT CAST(c65 AS STRING) AS c94, CAST(c66 AS BIGINT) AS c95 FROM q27 UNION ALL SELECT CAST(c79 AS STRING) AS c94, CAST(c75 AS BIGINT) AS c95 FROM q40 UNION ALL SELECT CAST(c86 AS STRING) AS c94, CAST(c82 AS BIGINT) AS c95 FROM q45 UNION ALL SELECT CAST(c96 AS STRING) AS c94, CAST(c97 AS BIGINT) AS c95 FROM q51),
  q53 AS (SELECT c94, c95, CAST(c95 AS DECIMAL(19, 0)) AS c98 FROM q52)
SELECT CAST(c94 AS STRING), CAST(c98 AS DECIMAL(19, 0)) FROM q53;
INSERT INTO t11 WITH
  q1 AS (SELECT `note` AS c4, `ts` AS c5 FROM t10),
  q2 AS (SELECT c4, c5 FROM q1 WHERE (c4 IS NOT NULL)),
  q3 AS (SELECT c4, COUNT(*) AS c6 FROM q2 GROUP BY c4)
SELECT CAST(CASE WHEN pg_check(c4 IS NOT NULL, 'null value in column "note" violates not-null constraint') THEN c4 END AS STRING), CAST(c6 AS BIGINT) FROM q3;
INSERT INTO t12 WITH
  q1 AS (SELECT `k` AS c2, `v` AS c3, `ts` AS c5 FROM t7),
  q2 AS (SELECT c2, c3, c5 FROM q1 WHERE (c2 > CAST(0 AS INT))),
  q3 AS (SELECT c2, pg_numeric('/', CAST(SUM(CAST(c3 AS BIGINT)) AS STRING), CAST(COUNT(c3) AS STRING)) AS c6 FROM q2 GROUP BY c2)
SELECT CAST(CASE WHEN pg_check(c2 IS NOT NULL, 'null value in column "k" violates not-null constraint') THEN c2 END AS INT), CAST(c6 AS VARCHAR(2000000000)) FROM q3;
END;

-- metadata
CREATE TEMPORARY TABLE t1 (`page` STRING, `ts` TIMESTAMP_LTZ(3) METADATA FROM 'timestamp' VIRTUAL, `at` BIGINT METADATA FROM 'offset' VIRTUAL, WATERMARK FOR `ts` AS CASE WHEN `ts` <= CAST(CURRENT_ROW_TIMESTAMP() AS TIMESTAMP_LTZ(3)) + INTERVAL '0 00:15:00.000' DAY(3) TO SECOND(3) THEN (`ts` - INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)) END)
  WITH ('connector' = 'kafka', 'format' = 'pg', 'pg.syntax' = 'csv', 'pg.zone' = 'UTC', 'properties.auto.offset.reset' = 'earliest', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/live', 'properties.group.id' = 'readers', 'properties.isolation.level' = 'read_committed', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'scan.topic-partition-discovery.interval' = '10000 ms', 'scan.watermark.idle-timeout' = '10000 ms', 'topic' = 'live');
CREATE TEMPORARY TABLE t2 (`k` INT, `name` STRING)
  WITH ('connector' = 'jdbc', 'filter.handling.policy' = 'never', 'lookup.cache' = 'PARTIAL', 'lookup.partial-cache.expire-after-write' = '60000 ms', 'lookup.partial-cache.max-rows' = '100000', 'password' = '********', 'scan.auto-commit' = 'false', 'scan.fetch-size' = '2000', 'table-name' = '"public"."Names"', 'url' = 'jdbc:postgresql://HOST:PORT/postgres?sslmode=prefer&stringtype=unspecified', 'username' = 'postgres');
CREATE TEMPORARY TABLE t3 (`name` STRING, `ts` TIMESTAMP_LTZ(3))
  WITH ('connector' = 'print');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t3 WITH
  q1 AS (SELECT `ts` AS c2, `at` AS c3 FROM t1),
  q2 AS (SELECT `k` AS c4, `name` AS c5 FROM t2),
  q3 AS (SELECT c2, c3, c4, c5 FROM q1 INNER JOIN q2 ON (c4 = c3))
SELECT CAST(c5 AS STRING), CAST(c2 AS TIMESTAMP_LTZ(3)) FROM q3;
END;

-- written metadata
CREATE TEMPORARY TABLE t1 (`id` STRING, `k` STRING, `v` STRING, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'kafka', 'format' = 'pg', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'properties.auto.offset.reset' = 'earliest', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/clicks', 'properties.isolation.level' = 'read_committed', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'scan.bounded.mode' = 'latest-offset', 'scan.startup.mode' = 'earliest-offset', 'scan.topic-partition-discovery.interval' = '10000 ms', 'topic' = 'clicks');
CREATE TEMPORARY TABLE t2 (`page` STRING, `ts` TIMESTAMP_LTZ(3) METADATA FROM 'timestamp')
  WITH ('connector' = 'kafka', 'format' = 'pg', 'pg.syntax' = 'csv', 'pg.zone' = 'UTC', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/live', 'properties.group.id' = 'readers', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'properties.transaction.timeout.ms' = '900000', 'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = 'streamsql-JOB-2', 'topic' = 'live');
EXECUTE STATEMENT SET BEGIN
INSERT INTO t2 WITH
  q1 AS (SELECT `note` AS c4, `ts` AS c5 FROM t1),
  q2 AS (SELECT c4, c5, CAST(pg_instant(pg_local(pg_instant(c5, 'UTC'), 'UTC'), 'UTC') AS TIMESTAMP_LTZ(3)) AS c6 FROM q1)
SELECT CAST(c4 AS STRING), CAST(c6 AS TIMESTAMP_LTZ(3)) FROM q2;
END;

