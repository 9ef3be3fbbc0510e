limits: {cpu: 100%, memory: 512M}
build: [npm ci --ignore-scripts --prefer-offline --no-audit --no-fund]
processes:
  - name: api
    command: [node, server.js, "${api.port}"]
load:
  rate: 500
  warmup: 1s
  duration: 2s
  http: {url: "http://${api.addr}/${gen.int(1,3000)}", expect: {contains: names}}
