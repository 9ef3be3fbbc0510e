# A Node service on PostgreSQL, traced by the stock OpenTelemetry SDK.
#
#   perfcage run shop.yaml                 passes
#   N_PLUS_ONE=1 perfcage run shop.yaml    fails the per_trace budget, however fast the machine
name: example-shop
limits: {cpu: 200%, memory: 1G}
trace: true

build:
  - test -d node_modules || npm ci --ignore-scripts

x-database: &database
  PGHOST: 127.0.0.1
  PGPORT: ${db.port}
  PGUSER: shop
  PGDATABASE: postgres

processes:
  - name: db
    user: postgres # PostgreSQL refuses root; an ordinary user runs it as themselves
    dir: ${db.dir} # that user may have no access to this file's folder
    env: *database
    before:
      - name: initdb
        command: '"$(pg_config --bindir)/initdb" -D data -U shop --auth trust -E UTF8 --no-locale --no-sync'
        once: true
    command: exec "$(pg_config --bindir)/postgres" -D data -h 127.0.0.1 -k '' -c fsync=off
    ready: {command: "psql -X -c 'SELECT 1'", stable: 0}
    stop_signal: SIGINT # on SIGTERM it waits for its clients

  - name: api
    env:
      <<: *database
      PORT: ${api.port}
    before:
      - command: psql -X -q -v ON_ERROR_STOP=1 -f schema.sql
        once: true # every round of compare, capacity and fit starts from a copy of the seeded database
    command: node --require ./tracing.js server.js
    ready: {http: "http://${api.addr}/healthz", stable: 0}

load:
  rate: 60
  warmup: 2s
  duration: 5s
  users: # each logs in before the clock starts, and keeps its own token and customer
    count: 24
    data: customers.csv
    login:
      http:
        url: http://${api.addr}/login
        body: {user: demo, password: demo}
      capture: {token: token}
  mix:
    - name: list
      weight: 4
      http:
        url: http://${api.addr}/orders?customer=${data.customer}
        headers: &signed-in {Authorization: "Bearer ${var.token}"}
        expect: {contains: quantity}
      slos: [p95 < 100ms]
    - name: order
      http:
        url: http://${api.addr}/orders
        headers: *signed-in
        body:
          customer: "${data.customer}"
          product: "${data.product}"
          quantity: ${data.quantity} # without quotes, a number stays a number
        expect: 201
      slos: [p50 < 50ms]

slos:
  - span("pg.query:SELECT postgres").per_trace <= 2
  - process(api).memory < 256M
