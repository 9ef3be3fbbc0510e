# Debian's nginx, serving files and caching a proxied route, in a closed loop.
# changes: compression log-line lost-cache no-keepalive rare-route
name: nginx
limits: {cpu: 100%, memory: 256M}
processes:
  - name: web
    user: nobody
    dir: ${web.dir}
    env: {CHANGE: none}
    before:
      - seq 1000 > page.html && seq 10000 > list.html
      - |
        with() { if [ "$CHANGE" = "$1" ]; then echo "$2"; else echo "$3"; fi; }
        cat > nginx.conf <<END
        daemon off; pid nginx.pid; events {}
        http {
          client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
          default_type text/html; proxy_cache_path cache keys_zone=pages:1m;
          access_log $(with log-line access.log off); gzip $(with compression on off);
          keepalive_requests $(with no-keepalive 1 1000000);
          server {
            listen ${web.addr}; root .;
            location /list.html { $(with rare-route 'sub_filter 99 ninety-nine; sub_filter_once off;') }
            location /cached/ { proxy_pass http://${web.addr}/; proxy_cache $(with lost-cache off pages); proxy_cache_valid 1h; }
          }
        }
        END
    command: /usr/sbin/nginx -p ${web.dir} -c nginx.conf -e stderr
    ready: {http: "http://${web.addr}/page.html", stable: 0}
load:
  concurrency: 1
  warmup: 100ms
  duration: 500ms
  mix:
    - {name: page, weight: 7, http: {url: "http://${web.addr}/page.html", headers: {Accept-Encoding: gzip}}}
    - {name: cached, weight: 2, http: "http://${web.addr}/cached/page.html"}
    - {name: list, http: "http://${web.addr}/list.html"}
