package cgroup

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/perfcage/perfcage/test/suite"
)

// create makes a group beneath our own cgroup. Given a version, it skips on the other.
func create(t *testing.T, version string, limits Limits) *Group {
	t.Helper()
	suite.Need(t, "CGROUP")
	name := "perfcage-test-" + rand.Text()[:8]
	parent, err := Locate(t.Context(), name)
	must(t, err)
	if version != "" && version != parent.pick("v1", "v2") {
		t.Skipf("needs cgroup %s; the QEMU suite has both", version)
	}
	return createAt(t, parent.Child(name), limits)
}

func createAt(t *testing.T, site Site, limits Limits) *Group {
	t.Helper()
	t.Cleanup(func() { must(t, Destroy(site)) })
	g, err := Create(site, limits)
	must(t, err)
	t.Cleanup(g.Close)
	return g
}

// startIn runs a script in a new leaf.
func startIn(t *testing.T, g *Group, script string) (*Leaf, *exec.Cmd) {
	t.Helper()
	leaf, err := g.Leaf("a", Limits{})
	must(t, err)
	cmd, err := leaf.Start(func() *exec.Cmd {
		cmd := exec.Command("sh", "-c", script)
		cmd.SysProcAttr = &syscall.SysProcAttr{}
		return cmd
	})
	must(t, err)
	t.Cleanup(func() {
		must(t, leaf.Kill())
		_ = cmd.Wait()
	})
	return leaf, cmd
}

func TestTighterParentBindsAndIsNamed(t *testing.T) {
	outer := create(t, "", Limits{CPU: 0.3, Memory: 32 << 20})
	inner := createAt(t, outer.node.site.Child("inner"), Limits{CPU: 0.8, Memory: 64 << 20})
	info := inner.Info()
	if info.Binding != outer.Info().Applied || len(info.Notes) != 2 || !strings.Contains(info.Notes[0], outer.Info().Path+" allows only 30%") {
		t.Errorf("info = %+v", info)
	}
	must(t, inner.SetCPU(0.9))
	must(t, inner.Verify())
}

func TestLeafMemoryCanBeRaisedAndItsLossIsSeen(t *testing.T) {
	g := create(t, "", Limits{CPU: 1, Memory: 64 << 20})
	_, err := g.Leaf("a/b", Limits{Memory: 8 << 20})
	must(t, err)
	leaf, err := g.Leaf("a/b", Limits{Memory: 16 << 20})
	must(t, err)
	must(t, g.Verify())
	must(t, leaf.node.site.limit(Limits{Memory: 32 << 20}))
	must(t, g.SetCPU(0.5)) // must not paper over it
	if err := g.Verify(); err == nil || !strings.Contains(err.Error(), "process a/b: the memory cap changed") {
		t.Errorf("Verify = %v", err)
	}
}

func TestDestroyOutrunsForks(t *testing.T) {
	g := create(t, "", Limits{CPU: 0.5, Memory: 128 << 20})
	leaf, _ := startIn(t, g, "i=0; while [ $i -lt 200 ]; do sleep 1000 & i=$((i+1)); done; wait")
	if !poll(3*patience, func() bool { return len(leaf.Pids()) > 5 }) {
		t.Fatal("nothing forked")
	}
	must(t, Destroy(g.node.site))
	for _, dir := range g.node.site.Dirs() {
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s remains", dir)
		}
	}
}

// On v2 this is the way in only where clone3 is refused, so no other test takes it there.
func TestHeldStartPlacesBeforeTheFirstInstruction(t *testing.T) {
	site := create(t, "", Limits{CPU: 1}).node.site
	var output strings.Builder
	cmd := exec.Command("cat", "/proc/self/cgroup")
	cmd.Stdout, cmd.SysProcAttr = &output, &syscall.SysProcAttr{}
	must(t, startHeld(cmd, site.add))
	must(t, cmd.Wait())
	if !strings.Contains(output.String(), "/perfcage-test-") {
		t.Errorf("it ran in:\n%s", &output)
	}
}
