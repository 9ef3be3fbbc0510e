name: recovery
limits: {cpu: 100%, memory: 128M}
processes:
  - name: api
    command: ./shop -listen ${api.addr} -query 1ms
    ready: {http: "http://${api.addr}/healthz", stable: 0}
load:
  rate: 100
  warmup: 200ms
  duration: 4s
  http: http://${api.addr}/checkout
faults:
  - {at: 1s, pause: api, for: 500ms}
slos: [p95 < 100ms, recovery < 2s]
