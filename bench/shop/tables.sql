CREATE TABLE clicks (
  visitor VARCHAR, page VARCHAR, referrer VARCHAR, country VARCHAR, millis INT, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = '$DATA/clicks', 'format' = 'csv');

CREATE TABLE orders (
  order_id VARCHAR, visitor VARCHAR, sku VARCHAR, amount DECIMAL(10, 2), qty INT,
  ship ROW<country VARCHAR, city VARCHAR>, note VARCHAR, ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = '$DATA/orders', 'format' = 'json');

CREATE TABLE stock (sku VARCHAR, warehouse VARCHAR, units INT, price DECIMAL(10, 2))
WITH ('connector' = 'filesystem', 'path' = '$DATA/stock', 'format' = 'debezium-json');
