-- CDC to a dashboard: Debezium's change events keep a join and its totals up to date.
-- The paths start at the server's working directory, which must hold this folder.
-- The comments after each query are its output.

-- Both folders are watched: add a line or a file, and the dashboard follows.
CREATE SOURCE customers (id INT PRIMARY KEY NOT ENFORCED, name TEXT, region TEXT)
WITH ('connector' = 'filesystem', 'path' = 'examples/debezium/customers', 'format' = 'debezium-json',
      'source.monitor-interval' = '1 s');

CREATE SOURCE orders (id INT PRIMARY KEY NOT ENFORCED, customer_id INT, amount DECIMAL(10, 2), status TEXT)
WITH ('connector' = 'filesystem', 'path' = 'examples/debezium/orders', 'format' = 'debezium-json',
      'source.monitor-interval' = '1 s');

CREATE MATERIALIZED VIEW order_lines AS
SELECT o.id, c.name, c.region, o.amount, o.status FROM orders o JOIN customers c ON c.id = o.customer_id;

CREATE MATERIALIZED VIEW dashboard AS
SELECT region, count(*) AS orders, sum(amount) AS revenue, count(*) FILTER (WHERE status = 'open') AS to_ship
FROM order_lines WHERE status <> 'cancelled' GROUP BY region;

-- In the files, order 101 is shipped, 103 is cancelled, 104 is deleted, and customer 3 moves from the north to the south.
SELECT * FROM order_lines ORDER BY id;
-- id  | name    | region | amount | status
-- 101 | Bakery  | north  | 120.00 | shipped
-- 102 | Florist | south  | 35.50  | open
-- 103 | Bakery  | north  | 80.00  | cancelled
-- 105 | Garage  | south  | 410.25 | open

-- Point any PostgreSQL client at this view, or follow it: COPY (SUBSCRIBE dashboard) TO STDOUT
SELECT * FROM dashboard ORDER BY region;
-- region | orders | revenue | to_ship
-- north  | 1      | 120.00  | 0
-- south  | 2      | 445.75  | 2
