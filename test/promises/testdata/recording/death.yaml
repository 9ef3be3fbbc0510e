name: death
limits: {cpu: 100%, memory: 128M}
processes:
  - name: api
    command: ./shop -listen ${api.addr} -die-at 80
    ready: {http: "http://${api.addr}/healthz", stable: 0}
load:
  rate: 100
  duration: 2s
  http: http://${api.addr}/checkout
slos: [p95 < 100ms]
