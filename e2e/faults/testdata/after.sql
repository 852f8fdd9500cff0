ALTER JOB behind RESUME;
DELETE FROM items WHERE id IN (3, 4);
UPDATE items SET v = v + 3 WHERE grp = 1;
UPDATE rates SET rate = rate + 10, ts = '2000-01-01 00:01:40';
INSERT INTO events SELECT n, n % 3, n * 7 % 11, n * 1.25, timestamp '2000-01-01' + n * INTERVAL '3' SECOND FROM generate_series(26, 45) n;
INSERT INTO events VALUES (100, 0, 1, 1, '2000-01-02');
UPDATE rates SET ts = '2000-01-03';
DELETE FROM bulk WHERE k % 100 > 0;
