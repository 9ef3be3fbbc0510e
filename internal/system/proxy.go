package system

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/system/proc"
)

// inherited is the caller's environment, with loopback exempt from any proxy that it names. Go
// exempts it unasked; curl, Python and gRPC's C core would send spans and calls to the proxy.
func inherited() map[string]string {
	env := proc.Variables(os.Environ())
	exemptLoopback(env)
	return env
}

func exemptLoopback(env map[string]string) {
	proxies := []string{"http_proxy", "https_proxy", "all_proxy", "grpc_proxy"}
	if !slices.ContainsFunc(proxies, func(name string) bool { return env[name]+env[strings.ToUpper(name)] != "" }) {
		return
	}
	// Programs differ in which spelling they prefer, and gRPC reads its own list in place of both.
	lower, upper := env["no_proxy"], env["NO_PROXY"]
	env["no_proxy"], env["NO_PROXY"] = withLoopback(cmp.Or(lower, upper)), withLoopback(cmp.Or(upper, lower))
	if list := env["no_grpc_proxy"]; list != "" {
		env["no_grpc_proxy"] = withLoopback(list)
	}
}

func withLoopback(list string) string {
	if list == "*" { // it means every host only when it stands alone
		return list
	}
	hosts := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	for _, host := range []string{"localhost", "127.0.0.1", "::1"} {
		if !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return strings.Join(hosts, ",")
}
