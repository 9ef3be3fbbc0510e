# Go benchmarks, here of the standard library; for your own, name your package. Each benchmark and unit is a figure.
# They are what is under test, so they are capped, and in a comparison each side builds its own.
name: example-gobench
limits: {cpu: 100%, memory: 1G}

build:
  - go test -c -o ${build.dir}/bench encoding/hex

load:
  tool:
    command: ${build.dir}/bench -test.run NONE -test.bench 'Encode/1024$|Dump/1024$' -test.benchmem -test.benchtime 200ms
    capped: true

slos:
  - figure(BenchmarkEncode/1024 ns/op) < 20us
  - figure(BenchmarkEncode/1024 allocs/op) <= 0
