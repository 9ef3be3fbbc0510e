// The service that the API calls.
require('node:http').createServer((req, res) => {
  res.setHeader('content-type', 'application/json');
  res.end(JSON.stringify({ item: req.url.slice(1), left: 12 }));
}).listen(process.argv[2], '127.0.0.1');
