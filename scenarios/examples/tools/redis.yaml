# Redis under its own benchmark. The tool runs outside the cap, once in each round.
name: example-redis
limits: {cpu: 100%, memory: 256M}

processes:
  - name: cache
    command: redis-server --port ${cache.port} --bind 127.0.0.1 --dir ${cache.dir} --save ''
    after_load: redis-cli -p ${cache.port} info commandstats # kept as logs/cache.after_load.log

load:
  tool:
    command: redis-benchmark -p ${cache.port} -t set,get -n 200000 -P 16 -r 10000 --csv
    figures: # a row is "test","rps","avg","min","p50",...
      set: {regexp: '"SET","([0-9.]+)"', unit: /s, better: higher}
      get: {regexp: '"GET","([0-9.]+)"', unit: /s, better: higher}
      get_p50: {regexp: '"GET"(?:,"[0-9.]+"){3},"([0-9.]+)"', unit: ms}

slos:
  - figure(get) > 20000/s
  - figure(get_p50) < 20ms
  - startup < 2s
  - memory < 64M
