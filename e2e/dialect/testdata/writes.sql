INSERT INTO t VALUES (1, 7, 2, 10.50, 3.14159, 2.5, 'Hello, wörld', '12abc', 'ab ', '2024-01-31', '2024-02-29 13:05:09', '2021-01-03 00:00:00.120', '2024-03-10 01:02:03', '10:11:12', TRUE, 18446744073709551615)
INSERT INTO t VALUES (2, -7, 3, -0.05, 0.00007, -1e20, "a.b.c", ' 1.5e1', 'x', '2023-12-31', '2020-12-31 23:59:59', '2024-12-30 12:00:00.000', '2001-09-09 01:46:40', '00:00:00', FALSE, 0)
INSERT INTO t VALUES (3, 0, 0, 0, 0, 0, '', '', '', '2022/1/2', '22-1-2 3:4:5', 20220102030405, '2022-01-02', '23:59', 2, '5')
INSERT t (id) VALUE (4)
INSERT INTO t SET id = 5, i = 2147483647, j = '-4.5', p = 1/3, q = '2.000005', f = 0.1, s = '  x%y_z  ', n = 42, c = 1 < 2, d = '20160101', dt = '2017-01-01T00:00:01', b = 1
INSERT INTO `Orders` (orderid, tid, amount, tag) VALUES (1, 1, 10, 'b'), (2, 1, 20.25, 'a'), (3, 1, 5, 'b'), (4, 2, NULL, NULL), (5, NULL, 7.77, 'B'), (6, 9, DEFAULT, DEFAULT)
INSERT INTO `Orders` (orderid, tid) SELECT id + 10, id > 2 FROM t
! INSERT INTO `Orders` (orderid, amount) VALUES (99, 0)
! INSERT INTO `Orders` (orderid) VALUES (-1)
INSERT INTO k (id, code) VALUES (1, 'a'), (2, 'b'), (3, NULL), (4, 'd')
! INSERT INTO k (id, code) VALUES (5, 'a')
! INSERT INTO k VALUES (5)
! INSERT INTO k (id, small) VALUES (5, 256)
! INSERT INTO k (id, hits) VALUES (5, '12abc')
! INSERT INTO k (id, seen) VALUES (5, '2023-02-29')
! INSERT INTO k (id, seen) VALUES (5, 'today')
! INSERT INTO k (id, code) VALUES (5, 'too long')
INSERT IGNORE INTO k (id, code) VALUES (1, 'x'), (5, 'a'), (6, 'f'), (6, 'g')
INSERT INTO k (id, code, hits) VALUES (1, 'z', 5), (7, 'b', 2), (8, 'h', 1), (8, 'i', 10), (1, 'a', 100) ON DUPLICATE KEY UPDATE hits = hits + VALUES(hits), was = hits
! INSERT INTO k (id) VALUES (1) ON DUPLICATE KEY UPDATE code = 'b'
INSERT INTO k (id) VALUES (6), (6), (60) ON DUPLICATE KEY UPDATE id = id * 10
REPLACE INTO k (id, code, hits) VALUES (3, 'd', 33), (9, 'r', 1), (10, 'r', 2), (4, 'e', 4)
UPDATE k SET hits = hits + 1, was = hits * 2, k.hits = hits + 1 WHERE id % 2
UPDATE k AS x SET x.code = x.id / 4 > 2, seen = '2020.2.3' WHERE code = 'r'
UPDATE `Orders` SET amount = amount / 3 WHERE tid IN (SELECT id FROM t WHERE b)
DELETE FROM `Orders` WHERE NOT orderid - 12
