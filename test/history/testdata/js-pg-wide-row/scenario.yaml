limits: {cpu: 100%, memory: 512M}
build: [npm ci --ignore-scripts --prefer-offline --no-audit --no-fund]
processes:
  - name: db
    user: postgres
    dir: ${db.dir}
    env: &database {PGHOST: 127.0.0.1, PGPORT: "${db.port}", PGUSER: app, PGDATABASE: postgres}
    before:
      - {command: '"$(pg_config --bindir)/initdb" -D data -U app --auth trust --no-locale --no-sync', once: true}
    command: exec "$(pg_config --bindir)/postgres" -D data -h 127.0.0.1 -k '' -c fsync=off
    ready: {command: "psql -X -c 'SELECT 1'"}
    stop_signal: SIGINT
  - name: api
    env: *database
    command: [node, server.js, "${api.port}"]
load:
  rate: 100
  warmup: 2s
  duration: 2s
  http: {url: "http://${api.addr}/settings", expect: {contains: option_599}}
