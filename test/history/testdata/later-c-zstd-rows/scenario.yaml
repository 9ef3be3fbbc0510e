name: pack
limits: {cpu: 100%, memory: 256M}
build:
  - command: [./build.sh, "${build.dir}/pack"]
load:
  duration: 2s
  command: ["${build.dir}/pack"]
  expect: {contains: bytes packed}
