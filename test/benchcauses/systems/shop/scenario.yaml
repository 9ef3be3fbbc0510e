# Express on PostgreSQL, with a second service.
name: shop
limits: {cpu: 200%, memory: 1G}
build:
  - npm ci --ignore-scripts --prefer-offline --no-audit --no-fund
processes:
  - name: db
    user: postgres
    dir: ${db.dir}
    env: {PGHOST: 127.0.0.1, PGPORT: "${db.port}", PGUSER: shop, PGDATABASE: postgres}
    before:
      - {once: true, command: '"$(pg_config --bindir)/initdb" -D data -U shop --auth trust -E UTF8 --no-locale --no-sync'}
    command: exec "$(pg_config --bindir)/postgres" -D data -h 127.0.0.1 -k '' -c fsync=off
    ready: {command: "psql -X -c 'SELECT 1'", stable: 0}
    stop_signal: SIGINT
  - name: shipping
    env: {PORT: "${shipping.port}"}
    command: node shipping.js
    ready: {http: "http://${shipping.addr}/", stable: 0}
  - name: api
    env:
      PGHOST: 127.0.0.1
      PGPORT: ${db.port}
      PGUSER: shop
      PGDATABASE: postgres
      SHIPPING_URL: http://${shipping.addr}
      PORT: ${api.port}
      SCRATCH: ${api.dir}
    before:
      - {once: true, command: psql -X -q -v ON_ERROR_STOP=1 -f schema.sql}
    command: node server.js
    ready: {http: "http://${api.addr}/healthz", stable: 0}
load:
  rate: 80
  warmup: 500ms
  duration: 2s
  data: customers.csv
  mix:
    - {name: orders, weight: 3, http: "http://${api.addr}/orders/${data.customer}"}
    - {name: receipt, weight: 2, http: "http://${api.addr}/receipt/${data.customer}"}
    - {name: account, weight: 2, http: "http://${api.addr}/account/${data.customer}"}
    - {name: quote, weight: 4, http: "http://${api.addr}/quote/${data.customer}"}
