name: sessions
limits: {cpu: 100%, memory: 256M}
processes:
  - name: store
    command: [./redis/bin/redis-server, --bind, "${store.host}", --port, "${store.port}", --save, "", --dir, "${store.dir}"]
load:
  tool:
    command: [./load.sh, "${store.host}", "${store.port}"]
    figures:
      rps: {regexp: 'home","([0-9.]+)"', better: higher}
