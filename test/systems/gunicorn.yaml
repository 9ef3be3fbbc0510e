# Debian's gunicorn, serving the standard library's demonstration application, in a closed loop.
name: gunicorn
limits: {cpu: 200%, memory: 512M}
processes:
  - name: web
    command: [gunicorn, -b, "${web.addr}", "wsgiref.simple_server:demo_app"]
    ready: {http: "http://${web.addr}/", stable: 0}
load:
  concurrency: 1
  warmup: 200ms
  duration: 1s
  http: "http://${web.addr}/"
