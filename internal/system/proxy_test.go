package system

import (
	"maps"
	"testing"
)

func TestLoopbackIsExemptFromTheCallersProxy(t *testing.T) {
	const local = "localhost,127.0.0.1,::1"
	type env = map[string]string
	for name, c := range map[string]struct{ given, added env }{
		"no proxy, no change": {env{"no_proxy": "a"}, nil},
		"no list":             {env{"HTTP_PROXY": "p"}, env{"no_proxy": local, "NO_PROXY": local}},
		"one spelling":        {env{"http_proxy": "p", "NO_PROXY": "a, localhost"}, env{"no_proxy": "a," + local, "NO_PROXY": "a," + local}},
		"every host":          {env{"all_proxy": "p", "no_proxy": "*"}, env{"NO_PROXY": "*"}},
		"gRPC's own list":     {env{"grpc_proxy": "p", "no_grpc_proxy": "a"}, env{"no_proxy": local, "NO_PROXY": local, "no_grpc_proxy": "a," + local}},
	} {
		want := maps.Clone(c.given)
		maps.Copy(want, c.added)
		exemptLoopback(c.given)
		if !maps.Equal(c.given, want) {
			t.Errorf("%s: got %v, want %v", name, c.given, want)
		}
	}
}
