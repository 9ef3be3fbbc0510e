name: shop
limits: {cpu: 150%, memory: 512M, period: 50ms}
trace: true
x-quiet: &quiet
  env: {LOG_LEVEL: warn}
build:
  - go build -o ${build.dir}/api ./cmd/api
  - {name: assets, command: [make, assets], env: [A=1], dir: web, user: nobody, timeout: 2m}
processes:
  - name: db
    command: [postgres, -p, "${db.port}"]
    dir: ${db.dir}
    user: postgres
    limits: {cpu: 500m, memory: 128Mi}
    before: initdb ${db.dir}
    ready: {tcp: "${db.addr}", log: accepting, command: psql -c 'select 1', timeout: 30s, stable: 2s}
    after:
      - [psql, -f, seed.sql]
    stop_signal: SIGINT
    stop_grace: 10s
  - name: api
    <<: *quiet
    command: ${build.dir}/api -listen ${api.addr}
    ready: http://${api.addr}/healthz
    pprof: http://${api.addr}/debug/pprof
    exec_trace: true
  - name: mock
    command: ./mock
    replicas: 2
    capped: false
    ready: {grpc: "${self.addr}", stable: 0}
load:
  rate: 200/s
  ramp_to: 400
  arrival: poisson
  seed: 7
  concurrency: 32
  warmup: 2s
  duration: 15s
  timeout: 5s
  data: rows.csv
  login:
    http: {url: "http://${api.addr}/login", method: post, body: user=demo}
    capture: {token: token, session: {cookie: sid}}
  mix:
    - name: list, newest first
      weight: 3
      http: http://${api.addr}/orders
      slos: [p95 < 30ms]
    - name: order
      flow:
        - http:
            url: https://${api.addr}/orders
            headers: {Authorization: "Bearer ${var.token}"}
            body:
              count: ${data.n}
              note: "${data.n}"
              tags: [1, gift]
            http2: true
            tls: {server_name: shop, insecure: true}
            expect: {status: [200, 201], contains: id, regexp: '\d+', json: {ok: true, error: null}}
          capture: {id: {regexp: '"id":(\d+)'}, at: {header: Location}}
        - grpc:
            addr: ${mock-1.addr}
            method: shop.v1.Orders/Get
            body: {id: "${var.id}"}
            metadata: {tenant: a}
            tls: true
            expect: [OK, NOT_FOUND]
          until: {json: {state: DONE}}
          every: 20ms
      slos: errors < 1%
faults:
  - {at: 1s, kill: mock-2}
  - {at: 2s, restart: api, for: 1s}
  - {at: 5s, pause: db, for: 200ms}
  - {at: 8s, cpu: 50%}
slos:
  - p99 < 80ms
  - span("GET /a", service=api).p99 < 9ms
