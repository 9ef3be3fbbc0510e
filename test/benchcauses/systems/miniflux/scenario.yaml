# Miniflux, a feed reader in Go, on PostgreSQL. Its scheduler is off, so it fetches nothing.
name: miniflux
limits: {cpu: 200%, memory: 1G}
x-auth: &auth {X-Auth-Token: bench-reader-key}
build:
  - go build -o ${build.dir}/miniflux .
processes:
  - name: db
    user: postgres
    dir: ${db.dir}
    env: {PGHOST: 127.0.0.1, PGPORT: "${db.port}", PGUSER: miniflux, PGDATABASE: postgres}
    before:
      - {once: true, command: '"$(pg_config --bindir)/initdb" -D data -U miniflux --auth trust -E UTF8 --no-locale --no-sync'}
    command: exec "$(pg_config --bindir)/postgres" -D data -h 127.0.0.1 -k '' -c fsync=off
    ready: {command: "psql -X -c 'SELECT 1'", stable: 0}
    stop_signal: SIGINT
  - name: app
    env:
      DATABASE_URL: postgres://miniflux@${db.addr}/postgres?sslmode=disable
      DATABASE_MIN_CONNS: 10
      DATABASE_MAX_CONNS: 10
      LISTEN_ADDR: ${app.addr}
      DISABLE_SCHEDULER_SERVICE: 1
      LOG_LEVEL: warning
      SCRATCH: ${app.dir}
    before:
      - {once: true, command: "${build.dir}/miniflux -migrate"}
      - {once: true, command: psql -X -q -v ON_ERROR_STOP=1 -f seed.sql "$DATABASE_URL"}
    command: ${build.dir}/miniflux
    ready: {http: "http://${app.addr}/healthcheck", stable: 0}
load:
  rate: 50
  warmup: 500ms
  duration: 2s
  mix:
    - {name: list, weight: 2, http: {url: "http://${app.addr}/v1/feeds/${gen.int(1,100)}/entries?limit=20", headers: *auth}}
    - {name: entry, weight: 2, http: {url: "http://${app.addr}/v1/entries/${gen.int(1,8000)}", headers: *auth}}
    - {name: feeds, http: {url: "http://${app.addr}/v1/feeds", headers: *auth}}
