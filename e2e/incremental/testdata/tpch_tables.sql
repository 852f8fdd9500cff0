-- The tables of TPC-H, with a few thousand rows. Values come from narrower ranges than the
-- specification's, so that every query has an answer at this size. A blank line ends a statement.

CREATE FUNCTION draw(k bigint, salt int, n int) RETURNS int LANGUAGE sql IMMUTABLE
RETURN ((k * 7919 + salt * 104729) % 1000003 * ((k * 15485863 + salt * 31) % 999983) % 1000033 % n)::int

CREATE FUNCTION word(k bigint, salt int, words text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN (string_to_array(words, ','))[1 + draw(k, salt, cardinality(string_to_array(words, ',')))]

CREATE TABLE region (r_regionkey int PRIMARY KEY, r_name text, r_comment text)

CREATE TABLE nation (n_nationkey int PRIMARY KEY, n_name text, n_regionkey int, n_comment text)

CREATE TABLE supplier (s_suppkey int PRIMARY KEY, s_name text, s_address text, s_nationkey int, s_phone text,
  s_acctbal numeric(15, 2), s_comment text)

CREATE TABLE customer (c_custkey int PRIMARY KEY, c_name text, c_address text, c_nationkey int, c_phone text,
  c_acctbal numeric(15, 2), c_mktsegment text, c_comment text)

CREATE TABLE part (p_partkey int PRIMARY KEY, p_name text, p_mfgr text, p_brand text, p_type text, p_size int,
  p_container text, p_retailprice numeric(15, 2), p_comment text)

CREATE TABLE partsupp (ps_partkey int, ps_suppkey int, ps_availqty int, ps_supplycost numeric(15, 2), ps_comment text,
  PRIMARY KEY (ps_partkey, ps_suppkey))

CREATE TABLE orders (o_orderkey int PRIMARY KEY, o_custkey int, o_orderstatus text, o_totalprice numeric(15, 2),
  o_orderdate date, o_orderpriority text, o_clerk text, o_shippriority int, o_comment text)

CREATE TABLE lineitem (l_orderkey int, l_linenumber int, l_partkey int, l_suppkey int, l_quantity numeric(15, 2),
  l_extendedprice numeric(15, 2), l_discount numeric(15, 2), l_tax numeric(15, 2), l_returnflag text, l_linestatus text,
  l_shipdate date, l_commitdate date, l_receiptdate date, l_shipinstruct text, l_shipmode text, l_comment text,
  PRIMARY KEY (l_orderkey, l_linenumber))

INSERT INTO region VALUES (0, 'AFRICA', ''), (1, 'AMERICA', ''), (2, 'ASIA', ''), (3, 'EUROPE', ''), (4, 'MIDDLE EAST', '')

INSERT INTO nation VALUES (0, 'KENYA', 0, ''), (1, 'BRAZIL', 1, ''), (2, 'CANADA', 1, ''), (3, 'INDIA', 2, ''),
  (4, 'JAPAN', 2, ''), (5, 'FRANCE', 3, ''), (6, 'GERMANY', 3, ''), (7, 'SAUDI ARABIA', 4, '')

INSERT INTO supplier
SELECT i, 'Supplier#' || i, md5(i::text), i % 8, 10 + i % 8 || '-555-' || i, draw(i, 1, 1000000) * 0.01 - 999,
  word(i, 2, 'plain,quick,even,Customer has Complaints')
FROM generate_series(1, 40) i

INSERT INTO customer
SELECT i, 'Customer#' || i, md5(i::text), draw(i, 1, 8), 10 + draw(i, 2, 25) || '-555-' || i, draw(i, 3, 1000000) * 0.01 - 999,
  word(i, 4, 'AUTOMOBILE,BUILDING,FURNITURE'), 'plain'
FROM generate_series(1, 150) i

INSERT INTO part
SELECT i, word(i, 1, 'forest,green,ivory') || ' ' || word(i, 2, 'green,lace,navy'), 'Manufacturer#' || i % 5,
  word(i, 3, 'Brand#12,Brand#23,Brand#34,Brand#45'),
  word(i, 4, 'ECONOMY ANODIZED STEEL,PROMO PLATED BRASS,MEDIUM POLISHED TIN,SMALL BRUSHED BRASS'),
  word(i, 5, '3,9,14,15,45')::int, word(i, 6, 'SM CASE,MED BOX,LG PACK'), 900 + i * 0.1, 'plain'
FROM generate_series(1, 200) i

INSERT INTO partsupp
SELECT p, 1 + (p + s * 11) % 40, 1 + draw(p * 4 + s, 1, 200), 1 + draw(p * 4 + s, 2, 100000) * 0.01, 'plain'
FROM generate_series(1, 200) p, generate_series(0, 3) s

CREATE VIEW all_orders (k, customer, status, price, day, priority, clerk, ship, note) AS
SELECT i, 1 + draw(i, 1, 100), word(i, 2, 'F,O,P'), 1000 + i * 1.25, date '1993-01-01' + draw(i, 3, 1400),
  word(i, 4, '1-URGENT,2-HIGH,3-MEDIUM,4-NOT SPECIFIED,5-LOW'), 'Clerk#' || i % 9, 0, word(i, 5, 'plain,special small requests,requests')
FROM generate_series(1, 1200) i

CREATE VIEW all_lines (k, line, part, supplier, quantity, price, discount, tax, flag, status, shipped, due, received, how, mode, note) AS
SELECT k, line, p, 1 + (p + draw(i, 2, 4) * 11) % 40, 1 + draw(i, 3, 70), 900 + draw(i, 4, 9000000) * 0.01,
  draw(i, 5, 11) * 0.01, draw(i, 6, 9) * 0.01, word(i, 7, 'A,N,R'), word(i, 8, 'F,O'),
  shipped, day + 30 + draw(i, 9, 60), shipped + 1 + draw(i, 10, 30),
  word(i, 11, 'DELIVER IN PERSON,NONE'), word(i, 12, 'AIR,AIR REG,MAIL,SHIP'), 'plain'
FROM (SELECT k, line, day, k * 8 + line AS i, 1 + draw(k * 8 + line, 1, 200) AS p, day + 1 + draw(k * 8 + line, 13, 120) AS shipped
  FROM all_orders, generate_series(1, 1 + k % 7) line) l

INSERT INTO orders SELECT * FROM all_orders WHERE k <= 1000

INSERT INTO lineitem SELECT * FROM all_lines WHERE k <= 1000
