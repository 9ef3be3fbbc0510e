// A service that reads one row of a table with 600 columns.
const http = require('node:http');
const { Pool } = require('pg');

const pool = new Pool({ max: 4 });

async function settings() {
  const { rows } = await pool.query('SELECT * FROM settings WHERE id = $1', [1]);
  return rows[0];
}

const columns = Array.from({ length: 600 }, (_, n) => `${n} AS option_${n}`);
pool.query(`CREATE TABLE IF NOT EXISTS settings AS SELECT 1 AS id, ${columns.join(', ')}`).then(() => {
  http.createServer((req, res) => {
    settings().then((row) => res.end(JSON.stringify(row)), () => res.writeHead(500).end());
  }).listen(process.argv[2], '127.0.0.1');
});
