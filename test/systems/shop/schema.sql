CREATE TABLE products AS SELECT id, 100 + id % 900 AS price FROM generate_series(1, 500) AS id;
CREATE TABLE orders AS SELECT id, id % 1000 AS customer FROM generate_series(1, 20000) AS id;
CREATE TABLE items AS SELECT id AS order_id, 1 + id * n % 500 AS product FROM orders, generate_series(1, 3) AS n;
CREATE INDEX ON items (order_id);
SELECT :'change' <> 'dropped-index' AS indexed \gset
\if :indexed
CREATE INDEX ON orders (customer, id);
\endif
VACUUM ANALYZE;
