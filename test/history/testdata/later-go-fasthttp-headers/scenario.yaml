name: browse
limits: {cpu: 100%, memory: 256M}
build:
  - command: [go, test, -c, -o, "${build.dir}/browse.test", .]
load:
  tool:
    command: ["${build.dir}/browse.test", -test.run, NONE, -test.bench, ., -test.benchtime, 1s]
    capped: true
