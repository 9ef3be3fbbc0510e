package cgroup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/containerd/cgroups/v3/cgroup1"
	"github.com/containerd/cgroups/v3/cgroup2"
	"github.com/opencontainers/runtime-spec/specs-go"
)

// Each test here shows a flaw of the kernel or the library that we work around. When one fails,
// its message names the code that may no longer be needed.

// The scheduler decides who wins the race, so the test takes the losing order: it adds the process
// only once that has forked.
func TestStartThenAddStillRaces(t *testing.T) {
	site := create(t, "", Limits{CPU: 1}).node.site
	cmd := exec.Command("sh", "-c", "exec 3<&0; cat <&3 & echo $!; wait")
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	defer func() { must(t, errors.Join(input.Close(), cmd.Wait())) }()
	var child int
	_, err = fmt.Fscanln(output, &child)
	must(t, err)
	must(t, site.add(cmd.Process.Pid))

	placed := func(pid int) bool {
		groups, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
		must(t, err)
		return strings.Contains(string(groups), "/perfcage-test-")
	}
	if !placed(cmd.Process.Pid) {
		t.Fatal("the process itself was not placed")
	}
	if placed(child) {
		t.Error("an earlier child followed its parent: Leaf.Start could start and then add")
	}
}

func TestLibraryStillReadsAMissingV2GroupAsZeros(t *testing.T) {
	group, err := cgroup2.Load("/missing", cgroup2.WithMountpoint(t.TempDir()))
	must(t, err)
	if _, err := group.Stat(); err != nil {
		t.Errorf("Stat now fails (%v): only speed still speaks for our own meter", err)
	}
}

func TestLibraryStillCannotRaiseV1MemoryAndSwapAtOnce(t *testing.T) {
	site := create(t, "v1", Limits{Memory: 8 << 20}).node.site
	if !exists(site.Memory, "memory.memsw.limit_in_bytes") {
		t.Skip("needs swap accounting; the QEMU suite has it")
	}
	group, err := cgroup1.Load(site.v1Path, v1Controllers)
	must(t, err)
	more := int64(16 << 20)
	if err := group.Update(&specs.LinuxResources{Memory: &specs.LinuxMemory{Limit: &more, Swap: &more}}); !errors.Is(err, syscall.EINVAL) {
		t.Errorf("Update = %v: limitV1 need not lift the swap limit first", err)
	}
}

func TestV1StillRefusesAQuotaAboveTheParents(t *testing.T) {
	leaf, err := create(t, "v1", Limits{CPU: 0.5}).Leaf("a", Limits{})
	must(t, err)
	if err := write(leaf.node.site.CPU, "cpu.cfs_quota_us", "60000"); !errors.Is(err, syscall.EINVAL) {
		t.Errorf("write = %v: largestQuota can go", err)
	}
}

func TestV1StillCountsAKillInTheLeafAlone(t *testing.T) {
	g := create(t, "v1", Limits{Memory: 8 << 20})
	leaf, cmd := startIn(t, g, "s=x i=0; while [ $i -lt 25 ]; do s=$s$s i=$((i+1)); done")
	_ = cmd.Wait()
	parent, err := g.node.meter.read()
	must(t, err)
	if leaf.OOMKills() == 0 || parent.OOMKills != 0 {
		t.Errorf("leaf %d, parent %d: if the parent counts, Usage need not sum the leaves", leaf.OOMKills(), parent.OOMKills)
	}
}

func TestV1FrozenProcessStillOutlivesSIGKILL(t *testing.T) {
	leaf, cmd := startIn(t, create(t, "v1", Limits{CPU: 1}), "exec sleep 1000")
	must(t, leaf.Freeze(true))
	must(t, cmd.Process.Kill())
	if poll(200*time.Millisecond, func() bool { return len(leaf.Pids()) == 0 }) {
		t.Error("it died frozen: kill need not thaw")
	}
}

func TestV2StillRefusesControllersBesideProcesses(t *testing.T) {
	leaf, _ := startIn(t, create(t, "v2", Limits{CPU: 1}), "exec sleep 1000")
	if err := leaf.node.site.Child("inner").createV2(); !errors.Is(err, syscall.EBUSY) {
		t.Errorf("createV2 = %v: vacate and restore can go", err)
	}
}
