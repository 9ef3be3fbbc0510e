name: flow
limits: {cpu: 100%, memory: 128M}
processes:
  - name: api
    command: ./shop -listen ${api.addr} -query 1ms
    ready: {http: "http://${api.addr}/healthz", stable: 0}
load:
  rate: 40
  duration: 1s
  users:
    count: 4
    login: [{http: {url: "http://${api.addr}/login", form: {user: demo}}}]
  flow:
    - {name: look, http: "http://${api.addr}/echo", think: 1ms..2ms}
    - {name: pay, http: "http://${api.addr}/checkout"}
    - {name: feed, http: {url: "http://${api.addr}/debug/pprof/goroutine?debug=1", stream: {messages: 3}}}
slos: [p50 < 100ms, step(pay).p50 < 50ms, step(feed).first_message.p50 < 50ms, step(feed).gap.max < 1s]
