limits: {cpu: 100%, memory: 512M}
build: [npm ci --ignore-scripts --prefer-offline --no-audit --no-fund]
processes:
  - name: api
    command: [node, server.js, "${api.port}"]
load:
  rate: 300
  warmup: 1s
  duration: 2s
  login: [{http: "http://${api.addr}/login", capture: {token: token}}]
  http: {url: "http://${api.addr}/me", headers: {Authorization: "Bearer ${var.token}"}, expect: {contains: reader}}
