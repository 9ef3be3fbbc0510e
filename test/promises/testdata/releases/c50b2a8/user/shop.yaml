# The shop echoes what it was sent, so a key that is accepted but has lost its effect fails the run.
name: shop
limits: {cpu: 100%, memory: 256M}
trace: true
x-quick: &quick {stable: 0, timeout: 30s}
build:
  - go build -buildvcs=false -o ${build.dir}/shop ./shop
processes:
  - name: api
    command: ${build.dir}/shop -listen ${api.addr} -grpc ${api.addr.rpc}
    env: {COLOUR: "${env.SHOP_COLOUR:-green}"}
    dir: ${api.dir}
    before: touch created
    ready: {<<: *quick, http: "http://${api.addr}/healthz", grpc: "${api.addr.rpc}", log: open for business}
    after:
      - {name: seeded, command: test -f created, timeout: 30s}
    stop_signal: SIGINT
    stop_grace: 10s
  - name: mock
    command: ["${build.dir}/shop", -listen, "${self.addr}"]
    env: ["WHO=${self.name}"]
    replicas: 2
    capped: false
    ready: {<<: *quick, tcp: "${self.addr}"}
load:
  concurrency: 2
  count: 40
  timeout: 30s
  data: rows.csv
  login:
    - http: {url: "http://${api.addr}/login", body: user=demo}
      capture: {token: token, sid: {cookie: sid}, region: {header: X-Region}, name: {regexp: 'hello ([\w-]+)'}}
  mix:
    - name: checkout
      weight: 2
      http: http://${api.addr}/checkout
      slos: [p50 < 10s]
    - name: echo
      http:
        url: http://${api.addr}/echo?variable=COLOUR
        method: put
        headers: {X-Note: "${var.token} ${var.sid} ${var.region} ${var.name}"}
        body: {id: "${data.id}", seq: "${var.seq}"}
        http2: true
        expect:
          status: 200
          regexp: 'id\\":\\"[12]\\"'
          json: {method: PUT, protocol: HTTP/2.0, variable: green, note: token-value cookie-value region-value name-value}
    - name: job
      flow:
        - http: {url: "http://${api.addr}/jobs", method: POST, expect: 201}
          capture: {id: job.id}
        - http: http://${api.addr}/jobs/${var.id}
          until: {json: {done: true}}
          every: 1ms
        - http: {url: "http://${mock-2.addr}/echo?variable=WHO", body_file: body.txt, expect: {json: {variable: mock-2, body: from a file}}}
    - name: health
      grpc:
        addr: ${api.addr.rpc}
        method: grpc.health.v1.Health/Check
        body: {service: ""}
        metadata: {tenant: maple}
        expect: {status: OK, contains: SERVING}
slos:
  - max < 30s
  - errors < 1%
  - op(echo).mean < 10s
  - op(job).throughput > 0.01/s
  - op(health).p50 < 10s
  - span(db.query).p50 < 10s
  - span("GET /checkout", service=api).per_trace <= 1
