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
CREATE TEMPORARY TABLE t6 (`sku` STRING NOT NULL, `units` STRING, PRIMARY KEY (`sku`) NOT ENFORCED)
  WITH ('connector' = 'kafka', 'properties.auto.offset.reset' = 'earliest', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/stock', 'properties.isolation.level' = 'read_committed', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'scan.bounded.mode' = 'latest-offset', 'scan.startup.mode' = 'earliest-offset', 'scan.topic-partition-discovery.interval' = '10000 ms', 'topic' = 'stock', 'value.format' = 'pg', 'value.pg.key' = '0', 'value.pg.syntax' = 'canal-json', 'value.pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t7 (`Label` STRING, `amount` DECIMAL(19, 0))
  WITH ('connector' = 'kafka', 'format' = 'pg', 'key.fields' = 'Label', 'key.format' = 'pg', 'key.pg.syntax' = 'json', 'key.pg.zone' = 'UTC', 'pg.syntax' = 'debezium-json', 'pg.zone' = 'UTC', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/changes', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'properties.transaction.timeout.ms' = '900000', 'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = 'streamsql-JOB-7', 'topic' = 'changes');
CREATE TEMPORARY TABLE t8 (`id` STRING, `k` STRING, `v` STRING, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'kafka', 'format' = 'pg', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'properties.auto.offset.reset' = 'earliest', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/clicks', 'properties.isolation.level' = 'read_committed', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'scan.bounded.mode' = 'latest-offset', 'scan.startup.mode' = 'earliest-offset', 'scan.topic-partition-discovery.interval' = '10000 ms', 'topic' = 'clicks');
CREATE TEMPORARY TABLE t9 (`note` STRING NOT NULL, `n` BIGINT, PRIMARY KEY (`note`) NOT ENFORCED)
  WITH ('connector' = 'upsert-kafka', 'key.format' = 'raw', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/counts', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'sink.delivery-guarantee' = 'at-least-once', 'topic' = 'counts', 'value.format' = 'pg', 'value.pg.syntax' = 'json', 'value.pg.zone' = 'UTC');
CREATE TEMPORARY TABLE t10 (`id` STRING, `k` INT, `v` INT, `note` STRING, `ts` TIMESTAMP(3) NOT NULL, WATERMARK FOR `ts` AS (`ts` - INTERVAL '0 00:00:01.000' DAY(3) TO SECOND(3)))
  WITH ('connector' = 'kafka', 'format' = 'pg', 'pg.syntax' = 'json', 'pg.zone' = 'UTC', 'properties.auto.offset.reset' = 'earliest', 'properties.bootstrap.servers' = 'HOST:PORT', 'properties.client.id' = '/clicks', 'properties.isolation.level' = 'read_committed', 'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="ann" password=********;', 'properties.sasl.mechanism' = 'PLAIN', 'properties.security.protocol' = 'SASL_PLAINTEXT', 'scan.bounded.mode' = 'latest-offset', 'scan.startup.mode' = 'earliest-offset', 'scan.topic-partition-discovery.interval' = '10000 ms', 'topic' = 'clicks');
CREATE TEMPORARY TABLE t11 (`k` INT NOT NULL, `mean` VARCHAR(2000000000), PRIMARY KEY (`k`) NOT ENFORCED)
  WITH ('connector' = 'jdbc', 'password' = '********', 'table-name' = '"means"', 'url' = 'jdbc:postgresql://HOST:PORT/postgres?sslmode=prefer&stringtype=unspecified', 'username' = 'postgres');
CREATE TEMPORARY VIEW v1 AS WITH
  q1 AS (SELECT `k` AS c6, `name` AS c7 FROM t2)
SELECT * FROM q1;
EXECUTE STATEMENT SET BEGIN
INSERT INTO t7 WITH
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
  q14 AS (SELECT `sku` AS c25, `units` AS c26 FROM t5),
  q15 AS (SELECT `sku` AS c27 FROM t6),
  q16 AS (SELECT c25, c26 FROM q14 WHERE NOT EXISTS (SELECT 1 FROM q15 WHERE (c27 = c25))),
  q17 AS (SELECT MIN(c26) AS c30 FROM q16),
  q18 AS (SELECT c30, CAST('least' AS STRING) AS c34, CAST(c30 AS BIGINT) AS c35 FROM q17),
  q19 AS (SELECT CAST(c9 AS STRING) AS c32, CAST(c8 AS BIGINT) AS c33 FROM q4 UNION ALL SELECT CAST(c10 AS STRING) AS c32, CAST(c17 AS BIGINT) AS c33 FROM q9 UNION ALL SELECT CAST(c22 AS STRING) AS c32, CAST(c21 AS BIGINT) AS c33 FROM q13 UNION ALL SELECT CAST(c34 AS STRING) AS c32, CAST(c35 AS BIGINT) AS c33 FROM q18),
  q20 AS (SELECT c32, c33, CAST(c33 AS DECIMAL(19, 0)) AS c36 FROM q19)
SELECT CAST(c32 AS STRING), CAST(c36 AS DECIMAL(19, 0)) FROM q20;
INSERT INTO t9 WITH
  q1 AS (SELECT `note` AS c4, `ts` AS c5 FROM t8),
  q2 AS (SELECT c4, c5 FROM q1 WHERE (c4 IS NOT NULL)),
  q3 AS (SELECT c4, COUNT(*) AS c6 FROM q2 GROUP BY c4)
SELECT CAST(CASE WHEN pg_present(c4 IS NOT NULL, 'note') THEN c4 END AS STRING), CAST(c6 AS BIGINT) FROM q3;
INSERT INTO t11 WITH
  q1 AS (SELECT `k` AS c2, `v` AS c3, `ts` AS c5 FROM t10),
  q2 AS (SELECT c2, c3, c5 FROM q1 WHERE (c2 > CAST(0 AS INT))),
  q3 AS (SELECT c2, pg_numeric('/', CAST(SUM(CAST(c3 AS BIGINT)) AS STRING), CAST(COUNT(c3) AS STRING)) AS c6 FROM q2 GROUP BY c2)
SELECT CAST(CASE WHEN pg_present(c2 IS NOT NULL, 'k') THEN c2 END AS INT), CAST(c6 AS VARCHAR(2000000000)) FROM q3;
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

