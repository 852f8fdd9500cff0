-- An endless auction. Every view has a fixed number of rows or a retention, so the demo can run for ever.
CREATE SCHEMA IF NOT EXISTS demo;

CREATE TABLE IF NOT EXISTS demo.auctions (PRIMARY KEY (id)) AS
SELECT * FROM (VALUES
    (0, 'Brass telescope', 'Instruments', 420), (1, 'Map of the Baltic', 'Books', 150), (2, 'Walnut desk', 'Furniture', 900),
    (3, 'Harbour at dusk', 'Art', 1200), (4, 'Ship''s clock', 'Instruments', 310), (5, 'Atlas of the stars', 'Books', 640),
    (6, 'Oak rocking chair', 'Furniture', 180), (7, 'Bronze heron', 'Art', 760), (8, 'Sextant', 'Instruments', 530),
    (9, 'Herbal with plates', 'Books', 280), (10, 'Cedar chest', 'Furniture', 240), (11, 'Woodcut of a wave', 'Art', 390)
) AS lots (id, item, category, reserve);

CREATE SOURCE IF NOT EXISTS demo.bid_stream (
    whim DOUBLE PRECISION, zeal DOUBLE PRECISION, bidder INT, ts TIMESTAMPTZ(3),
    WATERMARK FOR ts AS ts - INTERVAL '200 milliseconds'
) WITH (
    'connector' = 'datagen', 'rows-per-second' = '200', 'fields.ts.max-past' = '200 ms',
    'fields.whim.min' = '0', 'fields.whim.max' = '1', 'fields.zeal.min' = '0', 'fields.zeal.max' = '1',
    'fields.bidder.min' = '1', 'fields.bidder.max' = '500'
);

-- The crowd's favourite moves on by one lot every six seconds.
CREATE MATERIALIZED VIEW IF NOT EXISTS demo.bids WITH (retention = '5 minutes') AS
SELECT (floor(extract(epoch FROM ts) / 6 - 12 * whim * whim)::bigint % 12)::int AS auction, bidder,
       (20 - 250 * ln(1.0001 - zeal))::numeric(8, 2) AS price, ts
FROM demo.bid_stream;

CREATE MATERIALIZED VIEW IF NOT EXISTS demo.hot_items AS
SELECT a.item, a.category, b.bids, b.best_bid, b.best_bid >= a.reserve AS reserve_met
FROM (SELECT auction, count(*) AS bids, max(price) AS best_bid
      FROM demo.bids WHERE ts > now() - INTERVAL '20 seconds' GROUP BY auction) b
JOIN demo.auctions a ON a.id = b.auction;

CREATE MATERIALIZED VIEW IF NOT EXISTS demo.bids_per_second WITH (retention = '5 minutes') AS
SELECT window_end AS ts, category, count(*) AS bids
FROM TUMBLE(TABLE demo.bids, DESCRIPTOR(ts), INTERVAL '1 second') b
JOIN demo.auctions FOR SYSTEM_TIME AS OF PROCTIME() a ON a.id = b.auction
GROUP BY window_start, window_end, category;

CREATE MATERIALIZED VIEW IF NOT EXISTS demo.top_bidders AS
SELECT bidder, count(*) AS bids, sum(price) AS offered
FROM demo.bids GROUP BY bidder ORDER BY offered DESC LIMIT 10;
