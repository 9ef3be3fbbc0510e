profile: true
processes:
  - name: cache
    image: redis:8
    ports: [6379, 9121]
    volumes: ["./users.csv:/users.csv"]
    profile: false
    ready: {exec: redis-cli ping}
  - name: web
    command: [./web, -listen, "${web.addr}", -cache, "${cache.addr}", -metrics, "${cache.addr.9121}"]
    before: [{command: ./migrate, once: true}]
    after: ["docker exec ${cache.container} true"]
load:
  rate: 100
  duration: 10s
  websocket: {url: "ws://${web.addr}/chat", send: hello, stream: {messages: 1}}
compare:
  gates: ["p50 +5%", "op(*).p50 +10%", "cpu_per_op +5%"]
  round: 2s
  budget: 20s
  patience: 2m
