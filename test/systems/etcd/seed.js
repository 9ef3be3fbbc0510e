// Stores the keys k0, k1 and so on. With more of them, only the route that lists them all is slower.
const base64 = (text) => Buffer.from(text).toString('base64');
const success = Array.from({ length: process.env.CHANGE === 'rare-route' ? 100 : 30 },
  (_, i) => ({ requestPut: { key: base64(`k${i}`), value: base64('v'.repeat(200)) } }));
fetch(`${process.env.ETCD}/v3/kv/txn`, { method: 'POST', body: JSON.stringify({ success }) })
  .then((reply) => process.exit(reply.ok ? 0 : 1));
