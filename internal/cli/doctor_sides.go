package cli

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/perfcage/perfcage/internal/study/side"
)

func diagnoseSides() []hostCheck {
	views := hostCheck{Name: "views", OK: true, Detail: "each side of a comparison sees its own checkout at the workspace's path"}
	if err := side.NoView(); err != nil {
		views.OK, views.Detail = false, fmt.Sprintf("a side of a comparison gets none, and is refused if it names the workspace (%v)", err)
		if _, absent := exec.LookPath("nsenter"); absent == nil && runtime.GOOS == "linux" { // else err says it all
			views.Detail += "; " + allowViews(os.DirFS("/proc/sys"), os.Geteuid() == 0)
		}
	}
	observed := hostCheck{Name: "files", OK: true, Detail: "what each side reads and writes can be observed"}
	if err := side.NotObserved(); err != nil {
		observed.OK, observed.Detail = false, fmt.Sprintf("what a side reads and writes cannot be observed (%v); "+
			"that needs Linux 5.5 or later, outside any sandbox that forbids seccomp", err)
	}
	return []hostCheck{views, observed}
}

// allowViews is the remedy for the kernel's settings that stand in the way.
func allowViews(settings fs.FS, root bool) string {
	var changes []string
	for _, s := range []struct{ name, forbids, allows string }{
		{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
		{"kernel.unprivileged_userns_clone", "0", "1"},
		{"user.max_user_namespaces", "0", "10000"},
	} {
		value, _ := fs.ReadFile(settings, strings.ReplaceAll(s.name, ".", "/")) // each kernel has only some
		if strings.TrimSpace(string(value)) == s.forbids {
			changes = append(changes, s.name+"="+s.allows)
		}
	}
	if root || len(changes) == 0 {
		return "in a container, run as root with --privileged; in a service, lift RestrictNamespaces"
	}
	return "run sudo sysctl " + strings.Join(changes, " ") + ", or run as root"
}
