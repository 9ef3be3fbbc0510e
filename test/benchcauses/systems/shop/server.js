// The shop of test/systems with no tracing, and with a carrier to call.
import http from 'node:http';
import { json } from 'node:stream/consumers';
import express from 'express';
import pg from 'pg';
import stringWidth from 'string-width';

const pool = new pg.Pool({ max: 8 });
const rows = async (sql, ...values) => (await pool.query(sql, values)).rows;
const shipping = (path) => new Promise((resolve, reject) => {
  http.get(`${process.env.SHIPPING_URL}${path}`, (reply) => resolve(json(reply))).on('error', reject);
});
const app = express();

let catalogue;
async function products() {
  catalogue ??= new Map((await rows('SELECT id, title, price FROM products')).map((product) => [product.id, product]));
  return catalogue;
}

async function recentItems(customer) {
  const orders = await rows('SELECT id FROM orders WHERE customer = $1 ORDER BY id DESC LIMIT 10', customer);
  const items = await rows('SELECT order_id, product FROM items WHERE order_id = ANY($1)', orders.map(({ id }) => id));
  const known = await products();
  return items.map((item) => ({ ...item, ...known.get(item.product) }));
}

function receiptLine({ title, price }) {
  let shown = title;
  while (stringWidth(shown) > 28) shown = shown.slice(0, -1);
  return `${shown}  ${price}\n`;
}

app.get('/healthz', async (request, response) => response.json(await rows('SELECT 1')));

app.get('/orders/:customer', async (request, response) => {
  const items = await recentItems(request.params.customer);
  response.json(items);
});

app.get('/receipt/:customer', async (request, response) => {
  response.type('text').send((await recentItems(request.params.customer)).map(receiptLine).join(''));
});

app.get('/account/:customer', async (request, response) => {
  response.json(await Promise.all([
    'SELECT name FROM customers WHERE id = $1',
    'SELECT street FROM addresses WHERE customer = $1',
    'SELECT code FROM vouchers WHERE customer = $1',
    'SELECT count(*) FROM orders WHERE customer = $1',
  ].map((sql) => rows(sql, request.params.customer))));
});

app.get('/quote/:customer', async (request, response) => {
  response.json(await shipping(`/quotes/${request.params.customer}`));
});

pool.on('error', (error) => console.error(error));
app.listen(Number(process.env.PORT), '127.0.0.1');
