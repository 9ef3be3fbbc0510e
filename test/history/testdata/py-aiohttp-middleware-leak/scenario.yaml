limits: {cpu: 100%, memory: 512M}
processes:
  - name: api
    command: [runtime/bin/python, server.py, "${api.port}"]
load:
  rate: 300
  warmup: 500ms
  duration: 2s
  mix:
    - {name: item, http: "http://${api.addr}/items/${gen.int(1,100)}"}
    - {name: missing, http: {url: "http://${api.addr}/old/${gen.int(1,100)}", expect: {status: [404]}}}
