name: history
limits: {cpu: 100%, memory: 128M}
build: cp shop ${build.dir}/shop
processes:
  - name: api
    command: ${build.dir}/shop -listen ${api.addr} -query 2ms
    ready: {http: "http://${api.addr}/healthz", stable: 0}
load:
  rate: 50
  warmup: 100ms
  duration: 600ms
  http: http://${api.addr}/checkout
compare:
  gates: ["p50 +20%"]
