# HyperKitty, the mailing list archiver of GNU Mailman, on Django and MariaDB with Redis as its cache.
name: hyperkitty
limits: {cpu: 200%, memory: 1G}
processes:
  - name: db
    dir: ${db.dir}
    env:
      OPTIONS: --no-defaults --user=root --innodb-log-file-size=8M --innodb-buffer-pool-size=64M --innodb-file-per-table=0 --debug-no-sync --character-set-server=utf8mb4
    before:
      - {once: true, command: mkdir -p data/archive}
    command: exec /usr/sbin/mariadbd $OPTIONS --datadir="$PWD/data" --socket= --skip-grant-tables --skip-name-resolve --bind-address=127.0.0.1 --port=${db.port}
    ready: {command: "mariadb --no-defaults -h 127.0.0.1 -P ${db.port} -e 'SELECT 1'", stable: 0}
  - name: cache
    dir: ${cache.dir}
    before:
      # Debian's redis-server is a link to this program too.
      - {once: true, command: ln -s /usr/bin/redis-check-rdb redis-server}
    command: ./redis-server --bind 127.0.0.1 --port ${cache.port} --save ''
    ready: {log: Ready to accept connections, stable: 0}
  - name: web
    env:
      PYTHONPATH: .:vendor/site-packages:${env.DEBIAN_ROOT}/usr/lib/python3/dist-packages
      DJANGO_SETTINGS_MODULE: settings
      DB_PORT: ${db.port}
      CACHE_URL: redis://${cache.addr}/0
      SCRATCH: ${web.dir}
    before:
      - {once: true, command: /usr/bin/python3 seed.py}
    command: [/usr/bin/python3, -m, gunicorn, --threads, "4", --bind, "${web.addr}", "django.core.wsgi:get_wsgi_application()"]
    ready: {http: "http://${web.addr}/list/dev@lists.test/thread/T1/replies", stable: 0}
    stop_signal: SIGINT
load:
  rate: 20
  warmup: 500ms
  duration: 2s
  mix:
    - {name: replies, http: "http://${web.addr}/list/dev@lists.test/thread/T${gen.int(1,20)}/replies"}
    - {name: thread, http: "http://${web.addr}/api/list/dev@lists.test/thread/T${gen.int(1,20)}/"}
    - {name: message, http: "http://${web.addr}/api/list/dev@lists.test/email/M${gen.int(7,400)}/"}
