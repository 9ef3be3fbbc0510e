name: missed
limits: {cpu: 100%, memory: 128M}
trace: true
processes:
  - name: api
    command: ./shop -listen ${api.addr} -query 1ms -slow-every 20
    ready: {http: "http://${api.addr}/healthz", stable: 0}
    pprof: http://${api.addr}/debug/pprof
load:
  rate: 160
  warmup: 200ms
  duration: 2s
  http: http://${api.addr}/checkout
slos: [p50 < 30ms, p99 < 30ms, span(db.query).p99 < 30ms]
