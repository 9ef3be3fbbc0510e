name: checkout
limits: {cpu: 100%, memory: 128M}
processes:
  - name: api
    command: ./shop -listen ${api.addr} -query 8ms
    ready: {http: "http://${api.addr}/healthz", stable: 0}
load:
  rate: 50
  warmup: 100ms
  duration: 1s
  http: http://${api.addr}/checkout
slos: [p90 < 60ms]
