// A look-up service that keeps the last thousand records that it decoded.
const http = require('node:http');
const { lru } = require('tiny-lru');

const cache = lru(1000);
const languages = ['de', 'en', 'es', 'fr', 'ja', 'pt', 'ru', 'zh'];

function decode(id) {
  const place = (kind) => ({ id, names: Object.fromEntries(languages.map((language) => [language, [kind, id, language].join(' ')])) });
  return { city: place('city'), region: place('region'), country: place('country'), continent: place('continent') };
}

function lookUp(id) {
  let record = cache.get(id);
  if (!record) {
    record = decode(id);
    cache.set(id, record);
  }
  return record;
}

http.createServer((req, res) => res.end(JSON.stringify(lookUp(req.url.slice(1))))).listen(process.argv[2], '127.0.0.1');
