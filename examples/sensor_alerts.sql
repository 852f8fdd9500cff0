-- Sensor alerts: averages by the minute, alerts against limits that can change, and readings that came too late.
-- The comments after each query are its output.

CREATE TABLE sensors (id TEXT PRIMARY KEY, place TEXT, max_celsius NUMERIC);
INSERT INTO sensors VALUES ('s1', 'boiler', 90), ('s2', 'freezer', -15);

-- Readings may be up to five seconds out of order.
CREATE TABLE readings (sensor TEXT, celsius NUMERIC, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND);

CREATE MATERIALIZED VIEW minutes AS
SELECT sensor, window_start, window_end, round(avg(celsius), 1) AS celsius, count(*) AS readings
FROM TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
GROUP BY sensor, window_start, window_end
LATE ROWS INTO late_readings;

CREATE MATERIALIZED VIEW alerts AS
SELECT s.place, m.window_start, m.celsius, s.max_celsius
FROM minutes m JOIN sensors s ON s.id = m.sensor
WHERE m.celsius > s.max_celsius;

INSERT INTO readings VALUES
    ('s1', 88, '2025-01-01 10:00:10'), ('s2', -18, '2025-01-01 10:00:20'), ('s1', 97, '2025-01-01 10:00:40'),
    ('s2', -16, '2025-01-01 10:01:02'), ('s2', -17, '2025-01-01 10:00:58');

-- The minute is still open.
SELECT * FROM alerts;
-- (no rows)

-- A reading from five seconds into the next minute closes it.
INSERT INTO readings VALUES ('s1', 85, '2025-01-01 10:01:05');
SELECT * FROM alerts;
-- place  | window_start        | celsius | max_celsius
-- boiler | 2025-01-01 10:00:00 | 92.5    | 90

-- The join is kept up to date from both sides: new limits withdraw one alert, and raise another.
UPDATE sensors SET max_celsius = CASE id WHEN 's1' THEN 95 ELSE -20 END;
SELECT * FROM alerts;
-- place   | window_start        | celsius | max_celsius
-- freezer | 2025-01-01 10:00:00 | -17.5   | -20

-- A reading for a closed minute changes nothing, and is kept aside.
INSERT INTO readings VALUES ('s1', 140, '2025-01-01 10:00:30');
SELECT * FROM late_readings;
-- sensor | celsius | ts
-- s1     | 140     | 2025-01-01 10:00:30
