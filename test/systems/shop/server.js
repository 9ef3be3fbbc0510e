// An Express shop. CHANGE plants one of the changes that scenario.yaml lists.
const fs = require('node:fs');
const express = require('express');
const { Pool } = require('pg');

const change = process.env.CHANGE;
const pool = new Pool(change === 'no-pooling' ? { maxUses: 1 } : { max: 8 });
const rows = async (sql, ...values) => (await pool.query(sql, values)).rows;
const app = express();

if (change === 'compression') app.use(require('compression')({ threshold: 0, level: 9 }));
if (change === 'log-line') {
  const log = fs.openSync(`${process.env.SCRATCH}/debug.log`, 'a');
  app.use((request, response, next) => {
    fs.writeSync(log, `${require('node:util').inspect(request, { depth: 1 })}\n`);
    next();
  });
}
const kept = [];
if (change === 'leak') app.use((request, response, next) => next(void kept.push(Buffer.alloc(256 << 10, 1))));

let catalogue;
async function prices() {
  if (!catalogue || change === 'lost-cache') {
    catalogue = new Map((await rows('SELECT id, price FROM products')).map(({ id, price }) => [id, price]));
  }
  return catalogue;
}

app.get('/healthz', async (request, response) => response.json(await rows('SELECT 1')));

app.get('/orders/:customer', async (request, response) => {
  const orders = await rows('SELECT id FROM orders WHERE customer = $1 ORDER BY id DESC LIMIT 10', request.params.customer);
  const select = 'SELECT order_id, product FROM items WHERE order_id';
  let items = [];
  if (change === 'n-plus-one') {
    for (const order of orders) items.push(...await rows(`${select} = $1`, order.id));
  } else {
    items = await rows(`${select} = ANY($1)`, orders.map(({ id }) => id));
  }
  const price = await prices();
  response.json(items.map((item) => ({ ...item, price: price.get(item.product) })));
});

app.get('/report', async (request, response) => {
  const last = change === 'rare-route' ? 12000 : 3000;
  response.json(await rows('SELECT product % 10 AS shelf, count(*) FROM items WHERE order_id <= $1 GROUP BY 1', last));
});

pool.on('error', (error) => console.error(error));
app.listen(Number(process.env.PORT), '127.0.0.1');
