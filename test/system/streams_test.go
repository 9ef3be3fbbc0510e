package system

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
)

const nchanModule = "/usr/lib/nginx/modules/ngx_nchan_module.so"

// Each operation publishes to a channel of its own at nginx's Nchan, and reads it back in four ways. It then watches a key in etcd.
const stockStreams = `
name: streams
processes:
  - name: api
    command: |
      cat >${api.dir}/nginx.conf <<'CONF'
      load_module ` + nchanModule + `;
      daemon off; pid nginx.pid; events {}
      http {
        access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
        server {
          listen ${api.addr}; listen ${api.addr.h2} http2; nchan_channel_id $arg_id;
          location /pub { nchan_publisher; }
          location /sub { nchan_subscriber eventsource websocket; }
          location /lines { nchan_subscriber http-raw-stream; }
          location /chat { nchan_pubsub websocket; }
        }
      }
      CONF
      exec /usr/sbin/nginx -p ${api.dir} -c nginx.conf -e stderr
    ready: {tcp: "${api.addr}", stable: 0}
  - name: etcd
    command: [$CLUSTER, etcd, -listen, "${etcd.addr}", -dir, "${etcd.dir}/data", -no-fsync]
    ready: {grpc: "${etcd.addr}", stable: 0}
load:
  count: 20
  concurrency: 2
  timeout: 5s
  flow:
    - http: {url: "http://${api.addr}/pub?id=${var.seq}", body: {n: 1}}
    - {http: {url: "http://${api.addr}/pub?id=${var.seq}", body: {n: 2}}, think: 1ms..2ms}
    - name: events
      http: {url: "http://${api.addr}/sub?id=${var.seq}", headers: &sse {Accept: text/event-stream}, stream: {messages: 2}, expect: &two {json: {n: 2}}}
    - name: events2
      http: {url: "http://${api.addr.h2}/sub?id=${var.seq}", http2: true, headers: *sse, stream: {until: *two}}
    - name: lines
      http: {url: "http://${api.addr}/lines?id=${var.seq}", stream: {messages: 2}, expect: *two}
    - name: chat
      websocket: {url: "ws://${api.addr}/chat?id=${var.seq}", send: [{n: 3}], stream: {until: {json: {n: 3}}}}
    - grpc: {addr: "${etcd.addr}", method: etcdserverpb.KV/Put, body: {key: aw==, value: dg==}}
      capture: {revision: header.revision}
    - name: watch
      grpc:
        addr: ${etcd.addr}
        method: etcdserverpb.Watch/Watch
        send: [{create_request: {key: aw==, start_revision: "${var.revision}"}}]
        stream: {until: {json: {"events[0].kv.value": dg==}}}
slos: [step(events).first_message.p50 < 2s, gap.max < 4s, step(chat).p50 < 2s]
`

func TestStreamsFromStockServers(t *testing.T) {
	s := newSandbox(t, "/usr/sbin/nginx")
	if _, err := os.Stat(nchanModule); err != nil {
		t.Fatalf("%v; scripts/install-deps installs it", err)
	}
	file := s.write("streams.yaml", strings.ReplaceAll(stockStreams, "$CLUSTER", binary(t, "./cmd/cluster")))
	s.run("run", "--once", file).expect(0, "> WebSocket ", `< data: {"n":2}`, "< code OK", "succeeded")

	ran := s.run("run", "--json", file)
	ran.expect(0)
	var report analyze.Report
	if err := json.Unmarshal([]byte(ran.Stdout), &report); err != nil {
		t.Fatal(err)
	}
	gaps := map[string]int{"events": 20, "events2": 20, "lines": 20, "chat": 40, "watch": 20}
	for _, step := range report.Steps {
		if want := gaps[step.Name]; step.OK != 20 || want > 0 && (step.Gap == nil || step.FirstMessage.OK != 20 || step.Gap.OK != want) {
			t.Errorf("%+v, with gaps %+v", step, step.Gap)
		}
	}
	if len(report.Steps) != 8 {
		t.Errorf("%d steps", len(report.Steps))
	}
}
