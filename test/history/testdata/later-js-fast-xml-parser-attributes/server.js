// A service that reads a catalogue in XML, whose items have attributes, for each request.
const http = require('node:http');
const parser = require('fast-xml-parser');

const item = (n) => `<item id="${n}" category="books" available="true"><name>Item ${n}</name></item>`;
const xml = `<catalogue>${Array.from({ length: 1000 }, (_, n) => item(n)).join('')}</catalogue>`;

function countItems() {
  return parser.parse(xml).catalogue.item.length;
}

http.createServer((req, res) => res.end(JSON.stringify({ items: countItems() }))).listen(process.argv[2], '127.0.0.1');
