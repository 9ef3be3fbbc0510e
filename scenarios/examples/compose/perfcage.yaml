# Two services from a compose file, under one cap. It needs Go, and docker or podman with compose.
name: compose
limits: {cpu: 100%, memory: 256M}
trace: true
build: [{command: go build -o shop ., env: {CGO_ENABLED: 0, GOOS: linux}}]
compose: compose.yaml
processes:
  - {name: web, ready: {http: "http://${web.addr}/health"}, limits: {memory: 128M}}
load:
  rate: 20
  warmup: 1s
  duration: 3s
  http: http://${web.addr}/cart
slos:
  - p50 < 50ms
  - span("GET /stock", service=stock).per_trace <= 1
