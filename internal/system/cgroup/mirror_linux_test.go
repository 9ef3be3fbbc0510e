package cgroup

import (
	"testing"
	"time"
)

func TestLeafShowsTheTighterOfItsOwnCapAndTheGroups(t *testing.T) {
	g := create(t, "", Limits{CPU: 0.5, Period: 30 * time.Millisecond, Memory: 64 << 20})
	startIn(t, g, "sleep 1000")
	for _, step := range []struct {
		own        Limits
		group, cpu float64
		memory     int64
	}{
		{Limits{}, 0.5, 0.5, 64 << 20},
		{Limits{}, 0.1, 0.1, 64 << 20},
		{Limits{}, 0.9, 0.9, 64 << 20},
		{Limits{CPU: 0.2, Memory: 16 << 20}, 0.5, 0.2, 16 << 20},
		{Limits{CPU: 0.2}, 0.1, 0.1, 64 << 20},
		{Limits{CPU: 3, Memory: 1 << 30}, 0.5, 0.5, 64 << 20},
	} {
		leaf, err := g.Leaf("a", step.own)
		must(t, err)
		must(t, g.SetCPU(step.group))
		must(t, g.Verify())
		got, err := leaf.node.site.setting()
		must(t, err)
		if got.CPU != step.cpu || got.Memory != step.memory {
			t.Errorf("%+v: the leaf has %+v", step, got)
		}
	}
}

func TestMirroredQuotaLeavesTheThrottlingToTheGroup(t *testing.T) {
	g := create(t, "", Limits{CPU: 0.1, Memory: 64 << 20})
	leaf, _ := startIn(t, g, "while :; do :; done")
	if !exists(leaf.node.site.CPU, leaf.node.site.pick("cpu.cfs_burst_us", "cpu.max.burst")) {
		t.Skip("needs Linux 5.14")
	}
	var usage Usage
	if !poll(3*patience, func() bool {
		usage, _ = g.Usage()
		return usage.ThrottledPeriods >= 25
	}) {
		t.Fatalf("the group was hardly throttled: %+v", usage)
	}
	raw, err := leaf.node.meter.read()
	must(t, err)
	if raw.ThrottledPeriods > 0 || usage.Processes["a"].Periods > 0 {
		t.Errorf("the leaf counts %+v, and shows %+v", raw, usage.Processes["a"])
	}
}
