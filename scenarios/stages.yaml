# The stages as one mix, for perfcage bisect and perfcage trend. Each is a named request, so each has its own gate.
# The tasks are those of internal/cluster/stage, with a shorter payload.
name: stages
limits: {cpu: 400%, memory: 8G}
trace: true

build:
  - go build -buildvcs=false -trimpath -o ${build.dir}/cluster ../cmd/cluster

x-role: &role
  ready: {http: "http://${self.addr.debug}/healthz", stable: 0}
  pprof: http://${self.addr.debug}/debug/pprof

processes:
  - name: etcd
    <<: *role
    command: ${build.dir}/cluster etcd -listen ${self.addr} -debug ${self.addr.debug} -dir ${self.dir} -no-fsync
  - name: coordinator
    <<: *role
    command: ${build.dir}/cluster coordinator -listen ${self.addr} -debug ${self.addr.debug} -etcd ${etcd.addr}
  - name: worker
    <<: *role
    command: >
      ${build.dir}/cluster worker -listen ${self.addr} -debug ${self.addr.debug}
      -etcd ${etcd.addr} -coordinator ${coordinator.addr} -executors 4

x-sentence: &sentence "the quick brown fox jumps over the lazy dog"
x-acquire: &acquire
  grpc: {addr: "${coordinator.addr}", method: cluster.v1.Coordinator/AcquireSlot}
  capture: {slot: slot, worker: worker}
x-submit: &submit {addr: "${var.worker}", method: cluster.v1.Worker/Submit}
x-wait: &wait
  grpc: {addr: "${var.worker}", method: cluster.v1.Worker/Wait, body: {id: "${var.id}"}}

load:
  concurrency: 1
  warmup: 300ms
  duration: 2s
  mix:
    - name: s0_framework
      flow:
        - *acquire
        - grpc: {<<: *submit, body: {slot: "${var.slot}", task: {seed: "${var.seq}"}}}
          capture: {id: id}
        - *wait
    - name: s1_builder
      flow:
        - *acquire
        - grpc: {<<: *submit, body: {slot: "${var.slot}", task: {payload: *sentence, seed: "${var.seq}"}}}
          capture: {id: id}
        - *wait
    - name: s2_call_count
      flow:
        - *acquire
        - grpc: {<<: *submit, body: {slot: "${var.slot}", task: {payload: *sentence, calls: 10, seed: "${var.seq}"}}}
          capture: {id: id}
        - *wait
    - name: s3_cpu
      flow:
        - *acquire
        - grpc: {<<: *submit, body: {slot: "${var.slot}", task: {payload: *sentence, calls: 10, rounds: 80000, seed: "${var.seq}"}}}
          capture: {id: id}
        - *wait
    - name: s4_io
      flow:
        - *acquire
        - grpc: {<<: *submit, body: {slot: "${var.slot}", task: {payload: *sentence, calls: 10, rounds: 80000, reads: 5, keys: 256, seed: "${var.seq}"}}}
          capture: {id: id}
        - *wait
    - name: s5_plugin
      flow:
        - *acquire
        - grpc: {<<: *submit, body: {slot: "${var.slot}", task: {payload: *sentence, calls: 10, rounds: 80000, reads: 5, keys: 256, plugin: etcd, seed: "${var.seq}"}}}
          capture: {id: id}
        - *wait
