// An order service. With N_PLUS_ONE=1 it fetches each order's items in a query of its own,
// the mistake that the scenario's per_trace budget is there to catch.
const crypto = require('node:crypto');
const http = require('node:http');
const { json } = require('node:stream/consumers');
const { Pool } = require('pg');

const pool = new Pool({ max: 8 }); // the address comes from PGHOST, PGPORT and the like
const tokens = new Set();
const nPlusOne = process.env.N_PLUS_ONE === '1';

const rows = async (sql, ...values) => (await pool.query(sql, values)).rows;

async function login(request) {
  const { user, password } = await json(request);
  const found = await rows(
    "SELECT 1 FROM staff WHERE name = $1 AND password_sha256 = sha256(convert_to($2, 'UTF8'))", user, password);
  if (found.length === 0) return [401, { error: 'wrong user or password' }];
  const token = crypto.randomUUID();
  tokens.add(token);
  return [200, { token }];
}

async function itemsOf(orders) {
  const select = 'SELECT order_id, product, quantity FROM items WHERE order_id';
  if (!nPlusOne) return rows(`${select} = ANY($1)`, orders.map((order) => order.id));
  const items = [];
  for (const order of orders) items.push(...await rows(`${select} = $1`, order.id));
  return items;
}

async function listOrders(request, url) {
  const customer = url.searchParams.get('customer');
  const orders = await rows('SELECT id FROM orders WHERE customer = $1 ORDER BY id DESC LIMIT 10', customer);
  if (orders.length === 0) return [404, { error: 'no such customer' }];
  const items = await itemsOf(orders);
  return [200, { customer, orders: orders.map(({ id }) => ({ id, items: items.filter((item) => item.order_id === id) })) }];
}

async function placeOrder(request) {
  const { customer, product, quantity } = await json(request);
  const [order] = await rows(
    `WITH placed AS (INSERT INTO orders (customer) VALUES ($1) RETURNING id)
     INSERT INTO items SELECT id, $2, $3 FROM placed RETURNING order_id AS id`, customer, product, quantity);
  return [201, order];
}

function route(request) {
  const url = new URL(request.url, 'http://localhost');
  const name = `${request.method} ${url.pathname}`;
  if (name === 'GET /healthz') return rows('SELECT 1').then(() => [200, {}]);
  if (name === 'POST /login') return login(request);
  if (!tokens.has(request.headers.authorization?.replace(/^Bearer /, ''))) return [401, { error: 'log in first' }];
  if (name === 'GET /orders') return listOrders(request, url);
  if (name === 'POST /orders') return placeOrder(request);
  return [404, { error: 'no such route' }];
}

pool.on('error', (error) => console.error(error));

http.createServer(async (request, response) => {
  let status, body;
  try {
    [status, body] = await route(request);
  } catch (error) {
    console.error(error);
    [status, body] = [500, { error: 'internal error' }];
  }
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}).listen(Number(process.env.PORT), '127.0.0.1');
