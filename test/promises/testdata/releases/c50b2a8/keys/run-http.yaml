x-parts:
  - &tls {ca: cert.pem, cert: cert.pem, key: key.pem, server_name: shop, insecure: false}
  - &reply {status: [200, 2xx], contains: id, regexp: "[0-9]+", json: {"items[0].state": done}}
  - &http
    url: https://127.0.0.1:1/orders
    method: PUT
    headers: {Accept: application/json}
    body: {note: a, tags: [1, gift]}
    http2: true
    tls: *tls
    expect: *reply
  - &step {name: seed, command: [make, seed], env: {A: b}, dir: ., user: nobody, timeout: 2m}
name: shop
limits: {cpu: 150%, memory: 512M, period: 50ms}
trace: yes
build: [*step, make all]
processes:
  - name: db
    command: [postgres, -p, "${db.port}", -D, "${db.dir}"]
    env: {PGHOST: "${db.addr.admin}", PGPORT: "${db.port.admin}", PGUSER: "${env.SHOP_USER:-shop}"}
    dir: .
    user: nobody
    limits: {cpu: 500m, memory: 128Mi, period: 10 ms}
    before: [*step, [make, init]]
    after: *step
    ready:
      http: http://${db.addr}/healthz
      tcp: ${db.addr}
      grpc: ${db.addr}
      log: accepting
      command: psql -c 'select 1'
      timeout: 1m30s
      stable: 2s
    stop_signal: SIGINT
    stop_grace: 10s
  - name: api
    command: ${build.dir}/api -listen ${self.addr} -name ${self.name}
    env: [A=b]
    replicas: 2
    ready: http://${self.addr}/healthz
    pprof: http://${self.addr}/debug/pprof
    exec_trace: on
  - {name: mock, command: ./mock, capped: false}
load:
  name: order
  rate: 200/s
  ramp_to: 24000/min
  arrival: poisson
  seed: 7
  concurrency: 32
  warmup: 2s
  duration: 15s
  timeout: 5s
  data: rows.csv
  http: *http
faults:
  - {at: 1s, kill: api-2}
  - {at: 2s, restart: api-1, for: 1s}
  - {at: 5s, pause: db, for: 200ms}
  - {at: 8s, cpu: 50%, for: 1s}
slos: [p99 < 80ms, recovery < 3s]
