name: ingest
limits: {cpu: 200%, memory: 256M}
build:
  - command: [go, build, -o, "${build.dir}/ingest", .]
processes:
  - name: ingest
    command: ["${build.dir}/ingest", "${ingest.addr}"]
load:
  rate: 40
  warmup: 500ms
  duration: 2s
  http: "http://${ingest.addr}/batch"
