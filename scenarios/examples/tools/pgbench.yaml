# PostgreSQL under pgbench. Its tables are filled once, and every round starts from a copy of them.
name: example-pgbench
limits: {cpu: 100%, memory: 512M}

x-database: &database
  PGHOST: 127.0.0.1
  PGPORT: ${db.port}
  PGUSER: bench
  PGDATABASE: postgres

processes:
  - name: db
    user: postgres # PostgreSQL refuses root; an ordinary user runs it as themselves
    dir: ${db.dir}
    env: *database
    before:
      - command: '"$(pg_config --bindir)/initdb" -D data -U bench --auth trust --no-locale --no-sync'
        once: true
    command: exec "$(pg_config --bindir)/postgres" -D data -h 127.0.0.1 -k '' -c fsync=off
    ready: {command: "psql -X -c 'SELECT 1'"}
    after:
      - {command: pgbench --initialize --quiet, once: true}
    after_load:
      - psql -X -c 'SELECT relname, idx_scan, n_tup_upd FROM pg_stat_user_tables'
    stop_signal: SIGINT

load:
  tool:
    command: pgbench --no-vacuum --client 2 --transactions 2000
    env: *database
    figures:
      tps: {regexp: 'tps = ([0-9.]+)', unit: /s, better: higher}
      latency: {regexp: 'latency average = ([0-9.]+)', unit: ms}

slos:
  - figure(tps) > 200/s
  - figure(latency) < 10ms
