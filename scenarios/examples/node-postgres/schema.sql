CREATE TABLE staff (name text PRIMARY KEY, password_sha256 bytea NOT NULL);
CREATE TABLE orders (id serial PRIMARY KEY, customer text NOT NULL);
CREATE TABLE items (order_id integer NOT NULL REFERENCES orders, product text NOT NULL, quantity integer NOT NULL);
CREATE INDEX ON orders (customer, id);
CREATE INDEX ON items (order_id);

-- The load's own data file seeds the database: 200 orders of three items for each customer.
CREATE TEMPORARY TABLE seed (customer text, product text, quantity integer);
\copy seed FROM 'customers.csv' CSV HEADER
INSERT INTO staff VALUES ('demo', sha256('demo'));
INSERT INTO orders (customer) SELECT customer FROM seed, generate_series(1, 200);
INSERT INTO items SELECT id, product, n FROM orders JOIN seed USING (customer), generate_series(1, 3) AS n;
ANALYZE;
