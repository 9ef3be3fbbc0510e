package stage

import (
	"fmt"
	"strings"

	"github.com/perfcage/perfcage/internal/cluster/client"
	"github.com/perfcage/perfcage/internal/cluster/worker"
)

// Stage is a kind of task. Each adds one cost to the one before.
type Stage int

// The stages, in order.
const (
	Framework Stage = iota
	Builder
	CallCount
	CPU
	IO
	Plugin
)

// Names lists the stages' names in order.
func Names() []string {
	return []string{"s0_framework", "s1_builder", "s2_call_count", "s3_cpu", "s4_io", "s5_plugin"}
}

func (s Stage) String() string { return Names()[s] }

// Parse reads a stage's name or either half of it: s3_cpu, s3 or cpu.
func Parse(text string) (Stage, error) {
	for i, name := range Names() {
		number, cost, _ := strings.Cut(name, "_")
		if text := strings.ToLower(text); text == name || text == number || text == cost {
			return Stage(i), nil
		}
	}
	return 0, fmt.Errorf("there is no stage %q; there are %s", text, strings.Join(Names(), ", "))
}

// Shape is the stage's task. From IO on, each call reads that many records.
func (s Stage) Shape(reads int) (shape client.Shape) {
	if s >= Builder {
		shape.PayloadBytes = 4 << 10
	}
	if s >= CallCount {
		shape.Calls = 10
	}
	if s >= CPU {
		shape.Rounds = 80_000
	}
	if s >= IO {
		shape.Reads, shape.Keys = reads, 2*worker.DefaultCache // Half of the reads miss.
	}
	if s >= Plugin {
		shape.Plugin = "etcd"
	}
	return shape
}
