# Wall-clock budgets for this repository's own tests. .ci/run gives each layer its own command.
# The limits are one and a half to three times what a quiet 2-core machine takes, and more where a layer builds programs.
layers:
  - name: perf
    packages: [./scenarios]
    wall: 75s
    per_test: 20s
  - name: browser
    packages: [./test/browser]
    wall: 4m
  - name: system
    packages: [./test/system, ./test/promises, ./internal/budget, ./internal/render/ci]
    wall: 16m
    per_test: 4m
  - name: orchestrators
    packages: [./test/qemu, ./test/kubernetes]
    run: ^(TestEngines|TestTheAPISide)$
    wall: 9m
  - name: contract
    packages: [./internal/system/cgroup, ./internal/system/proc/..., ./test/qemu]
    wall: 10m
  - name: unit
    packages: [./...]
    wall: 90s
    per_test: 15s
