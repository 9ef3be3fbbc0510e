# Debian's etcd, through its JSON gateway, in a closed loop.
# changes: gc-setting log-line one-thread rare-route
name: etcd
limits: {cpu: 200%, memory: 512M}
x-env: &env {CHANGE: none, ETCD: "http://${etcd.addr}", PROGRAM: "${env.DEBIAN_ROOT:-}/usr/bin/etcd"}
processes:
  - name: etcd
    env: *env
    command: |
      level=error
      case $CHANGE in
        gc-setting) export GOGC=5 ;;
        log-line) level=debug; export GODEBUG=http2debug=2 ;;
        one-thread) export GOMAXPROCS=1 ;;
      esac
      exec "$PROGRAM" --data-dir ${etcd.dir}/data --logger zap --log-level $level --heartbeat-interval 10 --election-timeout 100 \
        --listen-client-urls "$ETCD" --advertise-client-urls "$ETCD" --listen-peer-urls http://${etcd.addr.peer}
    ready: {http: "http://${etcd.addr}/health", stable: 0}
    after:
      - [node, seed.js]
load:
  concurrency: 2
  warmup: 200ms
  duration: 1s
  mix:
    - {name: get, weight: 9, http: {url: "http://${etcd.addr}/v3/kv/range", body: {key: azA=}, expect: {contains: value}}}
    - {name: list, http: {url: "http://${etcd.addr}/v3/kv/range", body: {key: aw==, range_end: bA==}, expect: {contains: value}}}
