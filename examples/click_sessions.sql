-- Click sessions: a visit ends after ten quiet minutes. Further views give a funnel and the top pages.
-- The comments after each query are its output.

CREATE TABLE clicks (visitor INT, page TEXT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE);

-- EMIT ON UPDATE shows visits that are still going on. Without it, each is appended once it has ended.
CREATE MATERIALIZED VIEW visits AS
SELECT visitor, window_start AS began, max(ts) - min(ts) AS lasted, count(*) AS pages,
       bool_or(page = '/cart') AS filled_cart, bool_or(page = '/paid') AS paid
FROM SESSION(TABLE clicks PARTITION BY visitor, DESCRIPTOR(ts), INTERVAL '10' MINUTE)
GROUP BY visitor, window_start, window_end
EMIT ON UPDATE;

CREATE MATERIALIZED VIEW funnel AS
SELECT count(*) AS visits, count(*) FILTER (WHERE filled_cart) AS carts, count(*) FILTER (WHERE paid) AS sales FROM visits;

CREATE MATERIALIZED VIEW top_pages AS
SELECT page, count(*) AS clicks FROM clicks GROUP BY page ORDER BY clicks DESC, page LIMIT 2;

INSERT INTO clicks VALUES
    (1, '/', '2025-01-01 09:00'), (2, '/', '2025-01-01 09:01'), (1, '/lamps', '2025-01-01 09:02'),
    (1, '/cart', '2025-01-01 09:05'), (2, '/lamps', '2025-01-01 09:11:30');
SELECT * FROM visits ORDER BY visitor, began;
-- visitor | began               | lasted   | pages | filled_cart | paid
-- 1       | 2025-01-01 09:00:00 | 00:05:00 | 3     | t           | f
-- 2       | 2025-01-01 09:01:00 | 00:00:00 | 1     | f           | f
-- 2       | 2025-01-01 09:11:30 | 00:00:00 | 1     | f           | f

-- A click that arrives out of order bridges the second visitor's two visits, and they become one.
INSERT INTO clicks VALUES (2, '/', '2025-01-01 09:10:45'), (1, '/paid', '2025-01-01 09:12');
SELECT * FROM visits ORDER BY visitor, began;
-- visitor | began               | lasted   | pages | filled_cart | paid
-- 1       | 2025-01-01 09:00:00 | 00:12:00 | 4     | t           | t
-- 2       | 2025-01-01 09:01:00 | 00:10:30 | 3     | f           | f

SELECT * FROM funnel;
-- visits | carts | sales
-- 2      | 1     | 1

SELECT * FROM top_pages ORDER BY clicks DESC;
-- page   | clicks
-- /      | 3
-- /lamps | 2
