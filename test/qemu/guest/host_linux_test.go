package guest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
)

func openCage(t *testing.T, limits cgroup.Limits) proc.Cage {
	t.Helper()
	cage, err := proc.Host().Open(t.Context(), limits)
	must(t, err)
	t.Cleanup(func() { must(t, cage.Close()) })
	return cage
}

func TestSwapOffIsWhatMakesTheMemoryCapBind(t *testing.T) {
	inGuest(t)
	cage := openCage(t, cgroup.Limits{CPU: 1, Memory: 24 << 20})
	hog := func() proc.Exit {
		p, err := cage.Start(proc.Spec{Name: "hog", Command: []string{os.Args[0], "hog"}})
		must(t, err)
		<-p.Done()
		return p.Exit()
	}
	if exit := hog(); !exit.OOM || exit.Signal != syscall.SIGKILL {
		t.Errorf("with swap off the hog %s", exit)
	}
	for _, group := range []string{".", "p-hog"} {
		must(t, os.WriteFile(filepath.Join(cage.Info().Path, group, "memory.swap.max"), []byte("max"), 0))
	}
	if exit := hog(); exit != (proc.Exit{}) {
		t.Errorf("with swap on the hog %s, so this guest does not show that swap matters", exit)
	}
	if err := cage.Verify(); err == nil || !strings.Contains(err.Error(), "swap") {
		t.Errorf("Verify = %v", err)
	}
}

func TestReloadSparesOurCaps(t *testing.T) {
	inGuest(t)
	cage := openCage(t, cgroup.Limits{CPU: 0.5, Memory: 64 << 20})
	run(t, nil, 0, "systemctl", "daemon-reload")
	must(t, cage.Verify())
	if scope := filepath.Base(filepath.Dir(cage.Info().Path)); !strings.HasPrefix(scope, "perfcage-") || !strings.HasSuffix(scope, ".scope") {
		t.Errorf("the cage is at %s", cage.Info().Path)
	}
}

func TestScopeKeepsTheCapsOfTheUnitThatWasLeft(t *testing.T) {
	inGuest(t)
	output := run(t, nil, 0, "systemd-run", "--quiet", "--scope", "-p", "CPUQuota=90%", "-p", "MemoryMax=300M", "perfcage", "doctor")
	if !regexp.MustCompile(`(?s)perfcage-\S+\.scope allows only 90%.*perfcage-\S+\.scope allows only 300M`).MatchString(output) {
		t.Error(output)
	}
}

// This is why root too gets a scope of its own, though it could write where it stands.
func TestReloadStillStripsCapsInAnUndelegatedUnit(t *testing.T) {
	inGuest(t)
	const script = `cd "/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)"
		mkdir self cage; echo 0 >self/cgroup.procs; echo +memory >cgroup.subtree_control; echo 64M >cage/memory.max
		systemctl daemon-reload; cat cage/memory.max || echo gone`
	if output := run(t, nil, 0, "systemd-run", "--quiet", "--scope", "sh", "-ec", script); !strings.Contains(output, "gone") {
		t.Errorf("the cap survived (%s): root may no longer need a scope", output)
	}
}
