name: suites
limits: {cpu: 100%, memory: 256M}
build:
  - command: [go, build, -o, "${build.dir}/suites", .]
  - command: [./suite.sh, "${build.dir}/suite.yaml"]
load:
  duration: 2s
  command: ["${build.dir}/suites", "${build.dir}/suite.yaml"]
  expect: {contains: 100 checks}
