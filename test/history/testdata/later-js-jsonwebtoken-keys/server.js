// An API that checks a bearer token, signed with an elliptic-curve key, on each request.
const crypto = require('node:crypto');
const http = require('node:http');
const jwt = require('jsonwebtoken');

const { publicKey, privateKey } = crypto.generateKeyPairSync('ec', {
  namedCurve: 'P-256',
  publicKeyEncoding: { type: 'spki', format: 'pem' },
  privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
});

function whoAmI(req) {
  const token = (req.headers.authorization ?? '').replace('Bearer ', '');
  return jwt.verify(token, publicKey, { algorithms: ['ES256'] });
}

http.createServer((req, res) => {
  res.setHeader('content-type', 'application/json');
  try {
    const reply = req.url === '/login' ? { token: jwt.sign({ sub: 'ada', role: 'reader' }, privateKey, { algorithm: 'ES256', expiresIn: '1h' }) } : whoAmI(req);
    res.end(JSON.stringify(reply));
  } catch {
    res.writeHead(401).end('{}');
  }
}).listen(process.argv[2], '127.0.0.1');
