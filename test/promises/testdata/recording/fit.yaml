name: checkout
limits: {cpu: 100%, memory: 128M}
processes:
  - name: api
    command: ./shop -listen ${api.addr} -work 3000 -hold 24
    ready: {http: "http://${api.addr}/healthz", stable: 0}
load:
  rate: 60
  warmup: 100ms
  duration: 1s
  http: http://${api.addr}/checkout
slos: [p90 < 50ms]
