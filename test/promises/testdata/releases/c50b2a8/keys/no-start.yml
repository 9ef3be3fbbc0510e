processes: [{name: api, command: "false", ready: {log: never}}]
load: {rate: 10, duration: 1s, http: "http://${api.addr}/"}
slos: [p50 < 1s]
