SELECT * FROM k
SELECT * FROM `Orders`
SELECT ID, T.I FROM t AS T WHERE I # a comment
SELECT id, i FROM t ORDER BY i, id
SELECT id, i FROM t ORDER BY i DESC LIMIT 1, 10
SELECT id, s FROM t ORDER BY 2 LIMIT 2 OFFSET 1
SELECT id FROM t ORDER BY id LIMIT 2, 18446744073709551615
SELECT id, -i AS m FROM t ORDER BY m IS NULL, ABS(m), id LIMIT 3
SELECT DISTINCT i > 0 FROM t ORDER BY i > 0
SELECT COUNT(*), COUNT(i), COUNT(DISTINCT b), COUNT(DISTINCT i, j), SUM(i), SUM(p), SUM(i > 0), SUM(n), MIN(s), MAX(p), MAX(i > 0), MIN(d), CONCAT(MAX(ms)) FROM t
SELECT AVG(i), AVG(p), AVG(q), AVG(j > 0), AVG(n), AVG(DISTINCT b), SUM(p) / COUNT(*), AVG(j) * 3, SUM(j / 3), ROUND(STD(j), 3), ROUND(VARIANCE(p), 3), ROUND(STDDEV_SAMP(j), 3) FROM t
SELECT SUM(i), AVG(p), GROUP_CONCAT(s), GROUP_CONCAT(DISTINCT i), COUNT(*) FROM t WHERE 0
SELECT tid, GROUP_CONCAT(tag ORDER BY tag, orderid), GROUP_CONCAT(DISTINCT tag ORDER BY tag DESC SEPARATOR ' | '), GROUP_CONCAT(orderid, ':', amount ORDER BY amount, 1), GROUP_CONCAT(DISTINCT orderid ORDER BY orderid) FROM `Orders` GROUP BY tid
SELECT tid, SUM(amount) AS total FROM `Orders` GROUP BY tid HAVING total > 3 ORDER BY total, tid
SELECT tid, SUM(amount) AS amount FROM `Orders` GROUP BY tid HAVING amount > 3 AND MAX(amount) < 7
SELECT amount > 2 AS big, COUNT(*) FROM `Orders` GROUP BY big
SELECT amount / 2, COUNT(*) FROM `Orders` GROUP BY amount / 2
SELECT DATE_FORMAT(d, '%Y'), COUNT(*) FROM t GROUP BY 1
SELECT id, i * 2 AS twice FROM t HAVING twice > 0
SELECT id FROM t HAVING id > 2
SELECT tid, tag, COUNT(*) FROM `Orders` GROUP BY tid, tag WITH ROLLUP
SELECT tid, COUNT(*) FROM `Orders` WHERE orderid > 1000 GROUP BY tid WITH ROLLUP
SELECT t.id, s, COUNT(o.orderid) FROM t LEFT JOIN `Orders` o ON o.tid = t.id GROUP BY t.id, s
SELECT t.id, o.orderid FROM t, `Orders` o WHERE o.tid = t.id AND o.amount
SELECT t.id, k.id AS kid FROM t RIGHT JOIN k ON t.b = k.id
SELECT id, code, i FROM t JOIN k USING (id)
SELECT COUNT(*) FROM t JOIN k CROSS JOIN `Orders` o ON o.tid = k.id
SELECT id, (SELECT AVG(amount) FROM `Orders` WHERE tid = t.id) AS a, EXISTS (SELECT 1 FROM k WHERE k.id = t.id) AS e FROM t
SELECT id, n IN (SELECT orderid + 30 FROM `Orders`) AS a, id NOT IN (SELECT tid FROM `Orders`) AS b, id > ALL (SELECT tid FROM `Orders` WHERE tid < 3) AS c, p < ANY (SELECT amount FROM `Orders`) AS d FROM t
SELECT id FROM t WHERE NOT EXISTS (SELECT * FROM `Orders` WHERE tid = id)
SELECT x / 2 FROM (SELECT SUM(p) AS x FROM t) AS y
SELECT i FROM t UNION SELECT p FROM t UNION ALL SELECT NULL
SELECT id FROM t UNION SELECT 'x' UNION SELECT '01' ORDER BY 1 DESC LIMIT 6
SELECT id FROM t EXCEPT SELECT id FROM k INTERSECT SELECT tid FROM `Orders`
(SELECT id FROM t ORDER BY i, id LIMIT 2) UNION ALL (SELECT id FROM k ORDER BY id DESC LIMIT 1)
WITH a AS (SELECT tid, AVG(amount) m FROM `Orders` GROUP BY tid), b (x) AS (SELECT m * 3 FROM a) SELECT x FROM b
SELECT id FROM t WHERE dt < NOW() - INTERVAL 1 DAY AND d < CURDATE()
SELECT 1 + 1 FROM DUAL
SELECT id, ROW_NUMBER() OVER (ORDER BY i, id) a, COUNT(*) OVER () f FROM t
SELECT id, RANK() OVER w b, SUM(p) OVER w c FROM t WINDOW w AS (PARTITION BY b ORDER BY i DESC)
SELECT id, AVG(p) OVER (ORDER BY id ROWS 1 PRECEDING) d, LAG(p) OVER (ORDER BY id) e, LEAD(s, 2) OVER (ORDER BY id) f, NTILE(2) OVER (ORDER BY id) g FROM t
SELECT tid, SUM(amount) s, SUM(SUM(amount)) OVER (ORDER BY tid) r FROM `Orders` GROUP BY tid
SELECT c, COUNT(*), GROUP_CONCAT(DISTINCT c ORDER BY c), GROUP_CONCAT(DISTINCT dt ORDER BY dt) FROM t GROUP BY c
SELECT tid, SUM(amount) AS amount FROM `Orders` GROUP BY tid HAVING SUM(amount) > 3 ORDER BY SUM(amount) DESC, tid
SELECT ROUND(amount, 1) r, FLOOR(amount / 10) * 10 bucket, COUNT(*) FROM `Orders` GROUP BY ROUND(amount, 1), FLOOR(amount / 10)
SELECT id, (SELECT 'a') = 'a' x, (id, 'a') IN (SELECT id, code FROM k) y, (SELECT MAX(d) FROM t) - INTERVAL id DAY z FROM t
SELECT id, i FROM t WHERE id > 1 GROUP BY id, i HAVING id IN (SELECT tid FROM `Orders`) OR i
