limits: {cpu: 100%, memory: 512M}
build: [npm ci --ignore-scripts --prefer-offline --no-audit --no-fund]
processes:
  - name: stock
    command: [node, stock.js, "${stock.port}"]
  - name: api
    command: [node, server.js, "${api.port}", "http://${stock.addr}"]
load:
  rate: 100
  warmup: 2s
  duration: 2s
  http: {url: "http://${api.addr}/basket", expect: {contains: pears}}
