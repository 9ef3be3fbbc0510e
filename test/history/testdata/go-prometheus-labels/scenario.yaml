name: instrumented
limits: {cpu: 100%, memory: 256M}
build:
  - command: [go, test, -c, -o, "${build.dir}/instrumented.test", .]
load:
  tool:
    command: ["${build.dir}/instrumented.test", -test.run, NONE, -test.bench, ., -test.benchtime, 1s]
    capped: true
