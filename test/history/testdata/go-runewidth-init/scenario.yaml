name: columns
limits: {cpu: 100%, memory: 256M}
build:
  - command: [go, build, -o, "${build.dir}/columns", .]
load:
  duration: 2s
  command: ["${build.dir}/columns", apple, pear, quince]
