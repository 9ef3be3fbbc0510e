limits: {cpu: 100%, memory: 512M}
build: [npm ci --ignore-scripts --prefer-offline --no-audit --no-fund]
processes:
  - name: api
    command: [node, server.js, "${api.port}"]
load:
  rate: 100
  warmup: 2s
  duration: 2s
  http: {url: "http://${api.addr}/items", expect: {contains: '"items":1000'}}
