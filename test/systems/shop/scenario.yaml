# Express on PostgreSQL, traced, at a fixed rate.
# changes: n-plus-one dropped-index log-line no-pooling lost-cache compression leak rare-route
name: shop
limits: {cpu: 200%, memory: 1G}
trace: true
x-env: &env {CHANGE: none, PGHOST: 127.0.0.1, PGPORT: "${db.port}", PGUSER: shop, PGDATABASE: postgres}
build:
  - test -d node_modules || npm ci --ignore-scripts
processes:
  - name: db
    user: postgres
    dir: ${db.dir}
    env: *env
    before:
      - {once: true, command: '"$(pg_config --bindir)/initdb" -D data -U shop --auth trust -E UTF8 --no-locale --no-sync'}
    command: exec "$(pg_config --bindir)/postgres" -D data -h 127.0.0.1 -k '' -c fsync=off
    ready: {command: "psql -X -c 'SELECT 1'", stable: 0}
    stop_signal: SIGINT
  - name: api
    env: {<<: *env, PORT: "${api.port}", SCRATCH: "${api.dir}"}
    before:
      - {once: true, command: psql -X -q -v ON_ERROR_STOP=1 -v change="$CHANGE" -f schema.sql}
    command: node --require ./tracing.js server.js
    ready: {http: "http://${api.addr}/healthz", stable: 0}
load:
  rate: 100
  warmup: 1s
  duration: 4s
  data: customers.csv
  mix:
    - {name: orders, weight: 9, http: {url: "http://${api.addr}/orders/${data.customer}", headers: {Accept-Encoding: gzip}}}
    - {name: report, http: "http://${api.addr}/report"}
