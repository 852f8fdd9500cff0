-- Fraud patterns: small test payments before a large one, and one card in two countries at once.
-- The comments after each query are its output.

CREATE TABLE payments (card TEXT, country TEXT, amount NUMERIC(10, 2), ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '10' SECOND);

CREATE MATERIALIZED VIEW card_testing AS
SELECT * FROM payments MATCH_RECOGNIZE (
    PARTITION BY card ORDER BY ts
    MEASURES count(probe.amount) AS probes, big.amount AS amount, big.ts AS ts
    AFTER MATCH SKIP PAST LAST ROW
    PATTERN (probe{2,} big) WITHIN INTERVAL '10' MINUTE
    DEFINE probe AS amount < 2, big AS amount > 500);

-- The bounds on time let the join forget each payment after half an hour.
CREATE MATERIALIZED VIEW far_apart AS
SELECT a.card, a.country AS first_country, b.country AS second_country, b.ts
FROM payments a JOIN payments b
  ON b.card = a.card AND b.country <> a.country AND b.ts > a.ts AND b.ts <= a.ts + INTERVAL '30' MINUTE;

CREATE MATERIALIZED VIEW suspects AS
SELECT card, ts, format('%s small payments, then %s', probes, amount) AS reason FROM card_testing
UNION ALL
SELECT card, ts, format('used in %s, then in %s', first_country, second_country) FROM far_apart;

-- Card C is slow enough on both counts.
INSERT INTO payments VALUES
    ('A', 'FR', 1.00, '2025-01-01 12:00'), ('C', 'SE', 1.00, '2025-01-01 12:00'), ('A', 'FR', 0.50, '2025-01-01 12:01'),
    ('C', 'SE', 1.20, '2025-01-01 12:02'), ('A', 'FR', 1.50, '2025-01-01 12:03'), ('B', 'DE', 40.00, '2025-01-01 12:04'),
    ('A', 'FR', 899.00, '2025-01-01 12:05'), ('B', 'BR', 75.00, '2025-01-01 12:20'), ('C', 'NO', 650.00, '2025-01-01 12:45');

SELECT * FROM suspects ORDER BY ts;
-- card | ts                  | reason
-- A    | 2025-01-01 12:05:00 | 3 small payments, then 899.00
-- B    | 2025-01-01 12:20:00 | used in DE, then in BR
