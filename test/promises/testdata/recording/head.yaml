name: checkout
limits: {cpu: 100%, memory: 128M}
trace: true
processes:
  - name: api
    command: ./shop -listen ${api.addr} -query 6ms
    ready: {http: "http://${api.addr}/healthz", stable: 0}
load:
  rate: 50
  warmup: 100ms
  duration: 600ms
  http: http://${api.addr}/checkout
slos: [p50 < 100ms]
