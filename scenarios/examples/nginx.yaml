# Debian's nginx, unmodified, on half a core. It takes its port only from a configuration file,
# so a step writes one into the process's scratch folder.
name: example-nginx
limits: {cpu: 50%, memory: 128M}

processes:
  - name: web
    user: nobody # applies only when perfcage runs as root
    dir: ${web.dir}
    before:
      - name: write the site
        command: echo '<h1>hello</h1>' > index.html && seq 20000 > numbers.txt
      - name: write the configuration
        command: |
          cat > nginx.conf <<END
          daemon off;
          worker_processes 2;
          pid nginx.pid;
          events {}
          http {
            access_log off;
            client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
            server { listen ${web.addr}; root .; }
          }
          END
    command: /usr/sbin/nginx -p ${web.dir} -c nginx.conf -e stderr
    ready: {http: "http://${web.addr}/", stable: 0}
    stop_signal: SIGQUIT

load:
  rate: 500
  arrival: poisson
  warmup: 500ms
  duration: 3s
  mix:
    - name: page
      weight: 8
      http: {url: "http://${web.addr}/", expect: {contains: hello}}
      slos: [p99 < 50ms]
    - name: download
      http: http://${web.addr}/numbers.txt
      slos: [p95 < 50ms]
    - name: missing
      http: {url: "http://${web.addr}/missing", expect: 404}

slos:
  - cpu_per_op < 1ms
  - memory < 64M
