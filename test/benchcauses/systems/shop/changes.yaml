# Mistakes to plant. The first cause must have one of the kinds, one of the services, and a text that matches.
- name: n-plus-one
  cause: {kinds: [more-calls], services: [db], text: 'FROM items\b'}
  edits:
    - file: server.js
      find: "await rows('SELECT order_id, product FROM items WHERE order_id = ANY($1)', orders.map(({ id }) => id));"
      put: |-
        [];
          for (const { id } of orders) items.push(...await rows('SELECT order_id, product FROM items WHERE order_id = $1', id));

- name: http-call-for-each-order
  cause: {kinds: [more-calls], services: [shipping], text: /parcels/}
  edits:
    - file: server.js
      find: "  response.json(items);"
      put: |2-
          const parcels = {};
          for (const { order_id: id } of items) parcels[id] ??= await shipping(`/parcels/${id}`);
          response.json({ items, parcels });

- name: lost-cache
  cause: {kinds: [more-calls], services: [db], text: 'FROM products\b'}
  edits:
    - {file: server.js, find: "catalogue ??=", put: "catalogue ="}

- name: dropped-index
  cause: {kinds: [slower], services: [db], text: 'FROM items\b'}
  edits:
    - {file: schema.sql, find: "CREATE INDEX ON items (order_id);\n", put: ""}

- name: pool-of-one
  cause: {kinds: [connections], services: [db, api], text: connection}
  both:
    - {file: scenario.yaml, find: "- name: db\n", put: "- name: db\n    delay: 2ms\n"}
  edits:
    - {file: server.js, find: "max: 8", put: "max: 1"}

- name: polling-sleep
  cause: {kinds: [waiting], services: [api], text: '\borders\b'}
  edits:
    - file: server.js
      find: "  const items = await recentItems(request.params.customer);"
      put: |2-
          let items, failure;
          recentItems(request.params.customer).then((found) => { items = found; }, (error) => { failure = error; });
          while (!items && !failure) await new Promise((resolve) => setTimeout(resolve, 25));
          if (failure) throw failure;

- name: lock-across-call
  cause: {kinds: [waiting], services: [api], text: '\bquote\b'}
  edits:
    - {file: server.js, find: "await shipping(`/quotes/${request.params.customer}`)", put: "await exclusively(() => shipping(`/quotes/${request.params.customer}`))"}
    - file: server.js
      put: |
        let turn = Promise.resolve();
        function exclusively(work) {
          const result = turn.then(work);
          turn = result.catch(() => {});
          return result;
        }

- name: synced-audit-log
  cause: {kinds: [disk], services: [api], text: (?i)sync|writ}
  edits:
    - file: server.js
      find: "const app = express();"
      put: |-
        const app = express();
        const fs = await import('node:fs');
        const audit = fs.openSync(`${process.env.SCRATCH}/audit.log`, 'a');
        app.use((request, response, next) => {
          for (const field of [request.url, ...request.rawHeaders]) {
            fs.writeSync(audit, `${field}\n`);
            fs.fsyncSync(audit);
          }
          next();
        });

- name: leak
  cause: {kinds: [memory], services: [api], text: keepForReplay}
  edits:
    - file: server.js
      find: "const app = express();"
      put: |-
        const app = express();
        const replays = [];
        app.use(function keepForReplay(request, response, next) {
          replays.push(Buffer.alloc(512 << 10, request.url));
          next();
        });

- name: slow-function
  cause: {kinds: [function], services: [api], text: similarProduct}
  edits:
    - {file: server.js, find: "response.json(items);", put: "response.json(items.map((item) => ({ ...item, similar: similarProduct(item) })));"}
    - file: server.js
      put: |
        function similarProduct(item) {
          let best, most = -1;
          for (const { id, title } of catalogue.values()) {
            let shared = 0;
            for (let i = 0; i < title.length; i++) if (title.charCodeAt(i) === item.title.charCodeAt(i)) shared++;
            if (id !== item.id && shared > most) [best, most] = [id, shared];
          }
          return best;
        }

# The published versions, as they are: the later one splits its text with Intl.Segmenter.
- name: dependency-upgrade
  cause: {kinds: [function], services: [api], text: string-width}
  run: [npm, install, --package-lock-only, --save-exact, --ignore-scripts, --no-audit, --no-fund, string-width@7.2.0]

- name: slow-start
  cause: {kinds: [startup], services: [api], text: api}
  edits:
    - file: server.js
      find: "app.listen("
      put: |-
        app.locals.signingKey = (await import('node:crypto')).pbkdf2Sync('shop', 'cookies', 3_000_000, 64, 'sha512');
        app.listen(
