name: pass
limits: {cpu: 100%, memory: 128M}
trace: true
processes:
  - name: api
    command: ./shop -listen ${api.addr} -work 1000 -query 1ms
    ready: {http: "http://${api.addr}/healthz", stable: 0}
    pprof: http://${api.addr}/debug/pprof
load:
  rate: 100
  warmup: 200ms
  duration: 2s
  mix:
    - {name: checkout, weight: 3, http: "http://${api.addr}/checkout"}
    - {name: echo, http: "http://${api.addr}/echo"}
slos:
  - p50 < 50ms
  - p95 < 100ms every 1s
  - mean < 50ms
  - max < 1s
  - errors < 1%
  - throughput > 50/s
  - cpu_per_op < 20ms
  - memory < 100M
  - throttled < 50%
  - op(checkout).p90 < 100ms
  - span(db.query).p95 < 50ms
  - span("GET /checkout", service=api).per_trace <= 1
  - process(api).memory < 100M
