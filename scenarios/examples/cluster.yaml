# The reference cluster, driven through YAML alone. One operation is a whole task:
# take a slot from the coordinator, submit to the worker that it names, and wait for the result.
name: example-cluster
limits: {cpu: 200%, memory: 1G}
trace: true

build:
  - go build -o ${build.dir}/cluster ../../cmd/cluster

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
    replicas: 2
    limits: {memory: 256M}
    command: >
      ${build.dir}/cluster worker -listen ${self.addr} -debug ${self.addr.debug}
      -etcd ${etcd.addr} -coordinator ${coordinator.addr} -executors 4

load:
  name: task
  rate: 60
  warmup: 1s
  duration: 5s
  flow:
    - grpc: {addr: "${coordinator.addr}", method: cluster.v1.Coordinator/AcquireSlot}
      capture: {slot: slot, worker: worker}
    - grpc:
        addr: ${var.worker}
        method: cluster.v1.Worker/Submit
        body:
          slot: "${var.slot}"
          task: {payload: "task number ${var.seq}", calls: 4, rounds: 1000, reads: 5, seed: "${var.seq}", plugin: etcd}
      capture: {id: id}
    - grpc:
        addr: ${var.worker}
        method: cluster.v1.Worker/Wait
        body: {id: "${var.id}"}
        expect: {contains: digest}

slos:
  - p95 < 100ms
  - span(plugin, service=worker).p95 < 50ms
  - span(call).per_trace <= 4
  - process(worker).memory < 200M
