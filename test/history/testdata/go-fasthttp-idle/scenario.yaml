name: plaintext
limits: {cpu: 100%, memory: 256M}
build:
  - command: [go, test, -c, -o, "${build.dir}/plaintext.test", .]
load:
  tool:
    command: ["${build.dir}/plaintext.test", -test.run, NONE, -test.bench, ., -test.benchtime, 1s]
    capped: true
