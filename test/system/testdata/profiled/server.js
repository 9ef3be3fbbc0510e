// An Express server. CHANGE=hot adds a hot function, query one in PostgreSQL, and wait a pause.
const crypto = require('node:crypto');
const express = require('express');

const change = process.env.CHANGE;
const pool = process.env.PGPORT && new (require('pg').Pool)();
const page = Array.from({ length: 3000 }, (_, id) => ({ id, name: `item ${id}` }));

function plantedChecksum() {
  let sum = '';
  for (let i = 0; i < 8; i++) sum = crypto.createHash('sha256').update(JSON.stringify(page)).digest('hex');
  return sum;
}

express().get('/', async (request, response) => {
  if (change === 'hot') plantedChecksum();
  if (change === 'wait') await new Promise((resolve) => setTimeout(resolve, 5));
  if (pool) await pool.query(change === 'query' ? 'SELECT factorial(2500 + $1::int) > 0' : 'SELECT $1::int', [1]);
  response.json(page.slice(0, 100));
}).listen(Number(process.env.PORT), '127.0.0.1');
