name: gates
limits: {cpu: 100%, memory: 128M}
trace: true
processes:
  - name: api
    command: ./shop -listen ${api.addr} -query 2ms
    ready: {http: "http://${api.addr}/healthz", stable: 0}
load:
  rate: 50
  warmup: 100ms
  duration: 600ms
  mix:
    - {name: checkout, http: "http://${api.addr}/checkout"}
    - {name: echo, http: "http://${api.addr}/echo"}
compare:
  gates: ["op(checkout).p50 +10%", "memory +50%", "span(*).per_trace +10%"]
  budget: 20s
