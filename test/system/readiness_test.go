package system

import (
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

// The app answers 503 while it is cold, so load that came too early would fail the run.
func TestEachKindOfProbeHoldsLoadBackUntilTheServerIsWarm(t *testing.T) {
	for kind, probe := range map[string]string{
		"http":    `http: "http://${api.addr}/"`,
		"tcp":     `tcp: "${api.addr.rpc}"`,
		"grpc":    `grpc: "${api.addr.rpc}"`,
		"log":     `log: "^warm at ${api.addr}"`,
		"command": `command: "./app -get http://${api.addr}/"`,
	} {
		t.Run(kind, func(t *testing.T) { newAppSandbox(t).judge(coldAPI("400ms", probe), 0) })
	}
	t.Run("a probe of the wrong thing lets the 503s through", func(t *testing.T) {
		newAppSandbox(t).judge(coldAPI("1h", `tcp: "${api.addr}"`), 1, "503")
	})
	t.Run("a server that stays cold is invalid", func(t *testing.T) {
		newAppSandbox(t).judge(coldAPI("1h", `http: "http://${api.addr}/", timeout: 1s`), 3, "api was not ready within 1s")
	})
}

func coldAPI(cold, probe string) string {
	return `
processes:
  - name: api
    command: ./app -listen ${api.addr} -grpc ${api.addr.rpc} -cold ` + cold + `
    ready: {stable: 0, ` + probe + `}` + briefLoad
}

func TestServerThatRestartsGetsNoLoadUntilItStaysUp(t *testing.T) {
	newAppSandbox(t).judge(`
processes:
  - {name: api, command: "./app -flap -listen ${api.addr}", ready: "http://${api.addr}/"}
load: {rate: 50, duration: 700ms, http: "http://${api.addr}/"}`, 0)
}

// stranger takes the address that a step tells it of, as another program might by chance, and
// answers 200 there.
type stranger struct {
	URL             string
	taken, requests atomic.Int64
}

func newStranger(t *testing.T, most int64) *stranger {
	s := &stranger{}
	control := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if s.taken.Load() == most {
			return
		}
		listener, err := net.Listen("tcp", r.URL.RawQuery)
		if err != nil {
			return // some other program was quicker still
		}
		t.Cleanup(func() { _ = listener.Close() })
		s.taken.Add(1)
		go http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.requests.Add(1) })) //nolint:errcheck // it ends with the listener
	}))
	t.Cleanup(control.Close)
	s.URL = control.URL
	return s
}

func (s *stranger) scenario(command string) string {
	return `
processes:
  - name: api
    before: [[./app, -get, "` + s.URL + `/?${api.addr}"]]
    command: ` + command + `
    ready: {http: "http://${api.addr}/", stable: 0}` + briefLoad
}

func TestLostPortIsRetried(t *testing.T) {
	s, thief := newAppSandbox(t), newStranger(t, 1)
	report := s.judge(thief.scenario("./app -listen ${api.addr}"), 0, "new ports")
	if thief.taken.Load() != 1 || thief.requests.Load() != 0 || report.Load.OK != 20 {
		t.Errorf("the stranger took %d ports and got %d requests; %d operations succeeded", thief.taken.Load(), thief.requests.Load(), report.Load.OK)
	}
}

func TestStrangersListenerIsNeverTakenForTheService(t *testing.T) {
	s, thief := newAppSandbox(t), newStranger(t, 100)
	s.judge(thief.scenario("sleep 600"), 3, "another program took its port")
	if n := thief.requests.Load(); n != 0 {
		t.Errorf("the stranger got %d requests", n)
	}
}
