limits: {cpu: 100%, memory: 512M}
build: [npm ci --ignore-scripts --prefer-offline --no-audit --no-fund]
processes:
  - name: api
    command: [node, server.mjs, "${api.port}"]
load:
  rate: 100
  warmup: 2s
  duration: 2s
  http: {url: "http://${api.addr}/grants", expect: {contains: '"grants":100'}}
