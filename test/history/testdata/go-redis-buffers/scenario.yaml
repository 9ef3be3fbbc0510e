name: visits
limits: {cpu: 100%, memory: 512M}
build:
  - command: [go, build, -o, "${build.dir}/visits", .]
processes:
  - name: store
    command: [./redis/bin/redis-server, --bind, "${store.host}", --port, "${store.port}", --save, "", --dir, "${store.dir}"]
  - name: visits
    command: ["${build.dir}/visits", "${visits.addr}", "${store.addr}"]
load:
  concurrency: 32
  warmup: 500ms
  duration: 2s
  http: "http://${visits.addr}/visit/${gen.int(1,100)}"
