-- Questions about a web shop, phrased so that Flink and streamsqld run the same text.
-- "check" lists aggregates over a result.

-- name: s1 clicks from the sale, out of quoted CSV
-- check: sum(millis), sum(char_length(page)), min(referrer), max(land)
SELECT visitor, page, upper(country) AS land, referrer, millis FROM clicks WHERE referrer LIKE '%"sale"%';

-- name: s2 order lines, out of untidy JSON
-- check: sum(total), sum(char_length(note)), count(DISTINCT city), max(country)
SELECT order_id, o.ship.country AS country, o.ship.city AS city, amount * qty AS total, note FROM orders o;

-- name: s3 totals of each visitor
-- check: sum(clicks * clicks), sum(spent), max(seen)
SELECT visitor, count(*) AS clicks, sum(millis) AS spent, max(ts) AS seen FROM clicks GROUP BY visitor;

-- name: s4 ten minutes of each country, every two seconds
-- check: sum(clicks), sum(slowest)
SELECT country, window_end, count(*) AS clicks, max(millis) AS slowest
FROM TABLE(HOP(TABLE clicks, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' MINUTE))
GROUP BY country, window_start, window_end;

-- name: s5 each product's revenue so far this hour, every minute
-- check: sum(revenue), sum(sold)
SELECT sku, window_end, sum(amount * qty) AS revenue, count(*) AS sold
FROM TABLE(CUMULATE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '1' HOUR))
GROUP BY sku, window_start, window_end;

-- name: s6 each click with its visitor's last minute
-- check: sum(recent), sum(CAST(recent_millis AS BIGINT))
SELECT visitor, ts, count(*) OVER w AS recent, sum(millis) OVER w AS recent_millis
FROM clicks WINDOW w AS (PARTITION BY visitor ORDER BY ts RANGE BETWEEN INTERVAL '1' MINUTE PRECEDING AND CURRENT ROW);

-- name: s7 prices that rise and then fall
-- check: sum(peak), sum(rises)
SELECT sku, peak, rises FROM orders MATCH_RECOGNIZE (
  PARTITION BY sku ORDER BY ts
  MEASURES LAST(up.amount) AS peak, COUNT(up.amount) AS rises
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (base up+ down) WITHIN INTERVAL '5' MINUTE
  DEFINE up AS up.amount > base.amount, down AS down.amount <= base.amount) AS m;

-- name: s8 the worth of each warehouse, from a changelog
-- check: sum(worth), sum(products)
SELECT warehouse, sum(price * units) AS worth, count(*) AS products FROM stock GROUP BY warehouse;

-- name: s9 sales beside stock, where either may be missing
-- check: sum(sold), sum(units), count(warehouse)
SELECT coalesce(o.sku, s.sku) AS sku, o.sold, s.units, s.warehouse
FROM (SELECT sku, sum(qty) AS sold FROM orders GROUP BY sku) o FULL JOIN stock s ON s.sku = o.sku;

-- name: s10 each order with the clicks just before it, if any
-- check: sum(amount), count(page), sum(millis)
SELECT o.order_id, o.amount, c.page, c.millis
FROM orders o LEFT JOIN clicks c ON c.visitor = o.visitor AND c.ts BETWEEN o.ts - INTERVAL '10' SECOND AND o.ts;

-- name: s11 the three most visited pages of each minute
-- check: sum(clicks), sum(clicks * place)
SELECT * FROM (
  SELECT window_end, page, clicks, row_number() OVER (PARTITION BY window_start, window_end ORDER BY clicks DESC) AS place
  FROM (SELECT window_start, window_end, page, count(*) AS clicks
        FROM TABLE(TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) GROUP BY window_start, window_end, page) counted) ranked
WHERE place <= 3;
