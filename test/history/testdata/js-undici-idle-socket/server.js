// An API that asks another service about three items in turn, over kept-alive connections.
const http = require('node:http');
const { Pool } = require('undici');

const stock = new Pool(process.argv[3]);

async function basket() {
  const lines = [];
  for (const item of ['apples', 'pears', 'plums']) {
    const { body } = await stock.request({ method: 'GET', path: `/${item}` });
    lines.push(await body.json());
  }
  return lines;
}

http.createServer((req, res) => {
  basket().then((lines) => res.end(JSON.stringify(lines)), () => res.writeHead(502).end());
}).listen(process.argv[2], '127.0.0.1');
