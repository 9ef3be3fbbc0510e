// A carrier's API, which takes 40 ms over a quote.
import http from 'node:http';

http.createServer((request, response) => {
  if (request.url.startsWith('/quotes/')) setTimeout(() => response.end('{"cents": 495}'), 40);
  else response.end('{"state": "delivered"}');
}).listen(Number(process.env.PORT), '127.0.0.1');
