// A service that keeps the records of its last KEEP requests, each of about 3 kB. A negative KEEP is a leak.
const keep = Number(process.env.KEEP), kept = new Map();
let next = 0;

function remember() {
  const record = {id: ++next, lines: Array.from({length: 10}, () => Buffer.alloc(270, String(next % 10)).toString())};
  kept.set(next, record);
  if (keep >= 0) kept.delete(next - keep);
  return record;
}

const [host, port] = process.env.ADDR.split(':');
require('http').createServer((_, reply) => reply.end(JSON.stringify(remember()))).listen(port, host);
