name: flags
limits: {cpu: 100%, memory: 256M}
build:
  - command: [go, build, -o, "${build.dir}/flags", .]
processes:
  - name: store
    command: [./redis/bin/redis-server, --bind, "${store.host}", --port, "${store.port}", --save, "", --dir, "${store.dir}"]
  - name: flags
    command: ["${build.dir}/flags", "${flags.addr}", "${store.addr}"]
load:
  rate: 20
  warmup: 500ms
  duration: 2s
  http: "http://${flags.addr}/flag/dark-mode"
