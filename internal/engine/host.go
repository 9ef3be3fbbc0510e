package engine

import (
	"os"
	"regexp"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/version"
)

var cpuModel = regexp.MustCompile(`(?m)^model name\s*: (.*)$`)

func describeHost() artifacts.Host {
	host := artifacts.Host{OS: runtime.GOOS, Arch: runtime.GOARCH, Cores: runtime.NumCPU(), Perfcage: version.String()}
	var name unix.Utsname
	if unix.Uname(&name) == nil {
		host.Kernel = unix.ByteSliceToString(name.Release[:])
	}
	if info, err := os.ReadFile("/proc/cpuinfo"); err == nil {
		if m := cpuModel.FindSubmatch(info); m != nil {
			host.CPUModel = string(m[1])
		}
	}
	return host
}
