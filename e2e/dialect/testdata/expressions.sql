*
i + j, i - j, i * j, i * i, -i, i + p, p * q, p - q, p + f, b + b, u + 0, - -1, 1--1
i / j, p / i, i / p, p / q, q / 3, f / i, 1 / 3 * 3, i / j * 100, i / 3 / 3, p / 0, 2 / 3 + 2 / 3, n / 2
i DIV j, p DIV 0.3, f DIV 1e18, i % j, p % 3, i MOD 0, MOD(f, 2), -i % 4
i > j, (i > j) + 1, i = NULL, i <=> NULL, NOT i, !b, i AND j, i OR p, i XOR j, i || j, i && j, n IS TRUE, i IS NOT FALSE, i IS NULL, ISNULL(s), TRUE, b = TRUE
n + 1, n * 2, n = 12, n > 5, n > '5', i = '7', i = '7x', p = '10.5', '10' < '9', '10' < 9, s = 'hello, wörld', c = 'x', 0.1 + 0.2 = 0.3, 1e0 / 3
i BETWEEN -7 AND '0', s NOT BETWEEN 'A' AND 'Z', i IN (7, '0', NULL), n IN (12, 42), s IN ('', 'a.b.c'), i NOT IN (1, 2.5), (i, j) = (7, '2'), (i, j) < (7, 3), (i, j) IN ((7, 2), (0, 0))
i & 6, i | j, i ^ 1, ~i, 1 << j, i >> 1, u & 255, (i & 1) = 1, 2 + 3 ^ 1 * 2, CAST(i AS UNSIGNED), CAST(u AS SIGNED), CAST('18446744073709551615' AS UNSIGNED), CAST('.5' AS SIGNED)
IF(i, 'yes', 'no'), IF(s, 1, 2), IF(i > 0, p, 0), IF(b, i, s), IFNULL(p, 0), IFNULL(i, 'none'), COALESCE(q, p, 1), COALESCE(f, 1), NULLIF(i, 7), NULLIF(n, 42), IFNULL(d, 'never'), IF(b, 1 / 3, 1) * 3
CASE WHEN i THEN p WHEN j THEN q END, CASE i WHEN '7' THEN 'seven' WHEN 0 THEN 0 ELSE p END, CASE WHEN b THEN i > 0 ELSE 5 END
GREATEST(i, j), LEAST(p, q, 1), GREATEST(s, n), LEAST(d, dt), GREATEST(f, 1), FIELD(n, '', '42'), ELT(j, 'a', 2), STRCMP(s, n)
ABS(i), ABS(p), SIGN(p), FLOOR(p), CEIL(p), CEILING(f), FLOOR(i / 2), ROUND(p), ROUND(p, 1), ROUND(q, 3), ROUND(i, -1), ROUND(f), ROUND(f, 1), ROUND(i / 3, 6), TRUNCATE(q, 2), TRUNCATE(i, -1), ROUND(2.5), ROUND(-2.5)
SQRT(i), POW(j, 2), EXP(j), LN(i), LOG(j), LOG(2, j), LOG2(j), LOG10(p), SIN(j), ACOS(j), ATAN2(i, j), DEGREES(j), ROUND(PI(), 4)
CAST(p AS SIGNED), CAST(n AS SIGNED), CAST(n AS DECIMAL(6,1)), CAST(i / 7 AS DECIMAL(20,7)), CAST(p AS DECIMAL), CAST(p AS CHAR), CAST(s AS CHAR(3)), CAST(n AS DOUBLE), CONVERT(i, CHAR), CONVERT(s USING utf8mb4)
CONCAT(s, NULL), CONCAT(i, '-', p, '-', f, '-', b, '-', i > 0), CONCAT(d, '|', dt, '|', ms, '|', ts, '|', tm), CONCAT_WS(',', i, NULL, c, p / 3), CONCAT_WS(NULL, 1), CONCAT(1e15, ' ', 1e14, ' ', 1e-5, ' ', 1.5e-20)
"double", 'it''s', 'a\tb\\c\'d', "a""b", 'a' 'b', '\%', LENGTH('\n\_')
LENGTH(s), CHAR_LENGTH(s), LENGTH(c), LENGTH(p), BIT_LENGTH(s), UPPER(s), LCASE(s), REVERSE(s), ASCII(s), HEX(s), HEX(i), MD5(s), SHA1(s), CRC32(s)
SUBSTRING(s, 2), SUBSTRING(s, 0), SUBSTR(s, -4, 2), SUBSTRING(s FROM 2 FOR j), MID(s, -40, 2), LEFT(s, j), RIGHT(s, j), LEFT(s, 9), SUBSTRING_INDEX(s, '.', 2), SUBSTRING_INDEX(s, '.', -1), SUBSTRING_INDEX(s, 'l', j)
TRIM(s), LTRIM(s), RTRIM(s), TRIM(LEADING 'a.' FROM s), TRIM(TRAILING FROM s), TRIM('c' FROM s), TRIM(BOTH 'eH' FROM s), REPLACE(s, 'l', 1), REPLACE(s, '', 'x'), REPEAT(c, j), SPACE(j), LPAD(i, 5, '0'), RPAD(s, j, 'ab'), LPAD(s, 14, 'ab')
LOCATE('r', s), LOCATE('l', s, 4), LOCATE('', s), LOCATE('l', s, j), INSTR(s, 'b'), POSITION('c' IN s), FIND_IN_SET('Hello', s), FIND_IN_SET('', s)
s LIKE 'H%', s LIKE 'h%', s LIKE '%\%y\_%', s NOT LIKE '_._._', s LIKE '%|%%' ESCAPE '|', i LIKE '-%', d LIKE '2024%', s REGEXP '^[a-c.]+$', s NOT RLIKE '\\bw', n REGEXP '[[:alpha:]]'
YEAR(d), MONTH(d), DAY(dt), DAYOFMONTH(ts), QUARTER(d), DAYOFWEEK(d), WEEKDAY(d), DAYOFYEAR(d), HOUR(dt), MINUTE(tm), SECOND(ts), MICROSECOND(ms), HOUR(d), DAYNAME(d), MONTHNAME(dt), LAST_DAY(dt), TO_DAYS(d), DATE(dt), TIME(dt)
WEEK(d), WEEK(d, 1), WEEK(d, 2), WEEK(d, 3), WEEK(d, 4), WEEK(d, 5), WEEK(d, 6), WEEK(d, 7), WEEK(ms), WEEK(ms, 1), WEEK(dt, 6), WEEKOFYEAR(ms), YEARWEEK(d), YEARWEEK(ms, 1), YEARWEEK(dt, 4)
EXTRACT(YEAR FROM d), EXTRACT(WEEK FROM d), EXTRACT(SECOND FROM ms), EXTRACT(YEAR_MONTH FROM dt), YEAR('2020-05-06'), HOUR('10:11:12'), MINUTE('2020-05-06 07:08:09'), MONTH('nonsense'), DATE('2023-02-30'), YEAR(20200506)
DATE_FORMAT(dt, '%Y-%m-%d %H:%i:%s'), DATE_FORMAT(ms, '%a %b %c %D %e %f %h %I %j %k %l %M %p %r %S %T %W %w %y %% %q %'), DATE_FORMAT(d, '%U %u %V %v %X %x'), DATE_FORMAT(ts, 'yyyy'), DATE_FORMAT('2020-01-02', '%e/%c')
d + INTERVAL 1 MONTH, DATE_ADD(d, INTERVAL j DAY), DATE_SUB(d, INTERVAL 1 HOUR), dt - INTERVAL 1 YEAR, INTERVAL 2 WEEK + dt, ADDDATE(d, 3), SUBDATE(dt, INTERVAL '2' QUARTER), CONCAT(ms + INTERVAL 1 MINUTE), dt + INTERVAL 1.5 SECOND, TIMESTAMPADD(DAY, 1, ts), '2020-01-31' + INTERVAL 1 MONTH, DATE_ADD('2020-01-31 10:00:00', INTERVAL -1 DAY)
DATEDIFF(dt, d), DATEDIFF('2024-01-01', d), TIMESTAMPDIFF(MONTH, d, dt), TIMESTAMPDIFF(YEAR, dt, ms), TIMESTAMPDIFF(HOUR, ts, dt), TIMESTAMPDIFF(WEEK, d, ms), UNIX_TIMESTAMP(ts), UNIX_TIMESTAMP(ms), UNIX_TIMESTAMP(d), FROM_UNIXTIME(i), FROM_UNIXTIME(86400 * 365, '%Y')
d = '2024-01-31', d = '2024-1-31 00:00:00', d < '2024-01-31 00:00:01', dt > '2021-01-01', d = 20240131, d < dt, ts >= '2022-01-02', tm < '10:30', d BETWEEN '2023-01-01' AND '2024-01-31', d IN ('2022-01-02', '2016-01-01'), d + 0, dt + 0, d > DATE '2023-01-01'
CAST(dt AS DATE), CAST(d AS DATETIME), CAST('2020-1-2 3:4' AS DATETIME), CAST(dt AS TIME), CAST('x' AS DATE), TIMESTAMP '2020-01-02 03:04:05', STR_TO_DATE('31/12/2020', '%d/%m/%Y'), STR_TO_DATE('May 1, 2013 01:02 PM', '%M %d,%Y %h:%i %p'), STR_TO_DATE(s, '%Y-%m-%d')
1 / 3 = 0.3333, p / 3 > 3.499999, NOT 1 = 2, !1 = 0, 1 < 2 < 3, -2 % 3, 5 - 3 - 1, 007, .5, 1., 9223372036854775808, -9223372036854775808, NULL + 1, NULL / 2, CONCAT(NULL), -NULL, IF(NULL, NULL, NULL), COALESCE(NULL, NULL)
q * q * q, q / q, p / 7 * q, (p + q) / 0.003, ROUND(q / 7, 9), i * 1.0 / 3, 1.0 * f, p + n, FLOOR(n), ROUND(n, 1), ABS(n), -n, CEIL(u / 2), u DIV 10, u % 7, IFNULL(dt, d), COALESCE(d, dt), IFNULL(b, 'x'), IF(b, d, NULL), BINARY s = 'a.b.c', HEX(X'0aff')
