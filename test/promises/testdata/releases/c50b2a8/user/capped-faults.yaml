name: faults
limits: {cpu: 1, memory: 256Mi, period: 50ms}
build: go build -buildvcs=false -o ${build.dir}/shop ./shop
processes:
  - name: api
    command: ${build.dir}/shop -listen ${api.addr}
    limits: {cpu: 800m, memory: 128M}
    ready: {http: "http://${api.addr}/healthz", stable: 100ms}
    pprof: http://${api.addr}/debug/pprof
    exec_trace: true
  - name: spare
    command: ${build.dir}/shop -listen ${self.addr}
    replicas: 2
    ready: {stable: 0}
load:
  name: checkout
  rate: 2400/min
  ramp_to: 60/s
  arrival: poisson
  seed: 7
  warmup: 200ms
  duration: 3s
  http:
    url: http://${api.addr}/echo?variable=GOMAXPROCS
    expect: {json: {variable: "1"}}
faults:
  - {at: 200ms, pause: api, for: 100ms}
  - {at: 400ms, cpu: 90%, for: 100ms}
  - {at: 600ms, restart: spare-1}
  - {at: 800ms, kill: spare-2}
slos:
  - p50 < 5s every 1s
  - op(checkout).max < 20s
  - recovery < 2s
  - cpu_per_op < 500ms
  - memory < 200M
  - throttled < 95%
  - process(api).memory < 120M
