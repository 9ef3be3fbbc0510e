// Package sidebyside times our code beside a library's within one benchmark.
package sidebyside

import (
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"
)

// A Side is one way to do the work.
type Side struct {
	Name string
	Run  func()
}

// Compare runs the sides in turn, so that a machine's drift touches all alike. It reports the first
// side's median CPU time for each of the items in a run, and the median ratio of every other side's
// time to the first's. CPU time is the whole process's, so it includes the garbage collector.
func Compare(b *testing.B, items int, sides ...Side) {
	cpu, wall := make([][]float64, len(sides)), make([][]float64, len(sides))
	for round := 0; b.Loop(); round++ {
		for turn := range sides {
			i := (round + turn) % len(sides)
			runtime.GC()
			used, start := cpuTime(b), time.Now()
			sides[i].Run()
			cpu[i], wall[i] = append(cpu[i], cpuTime(b)-used), append(wall[i], float64(time.Since(start)))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(cpu[0])/float64(items), sides[0].Name+"-cpu-ns/item")
	for i := 1; i < len(sides); i++ {
		b.ReportMetric(medianRatio(cpu[i], cpu[0]), sides[i].Name+"-cpu-ratio")
		b.ReportMetric(medianRatio(wall[i], wall[0]), sides[i].Name+"-wall-ratio")
	}
}

func cpuTime(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return float64(usage.Utime.Nano() + usage.Stime.Nano())
}

func median(v []float64) float64 { return slices.Sorted(slices.Values(v))[len(v)/2] }

func medianRatio(of, to []float64) float64 {
	ratios := make([]float64, len(of))
	for i := range of {
		ratios[i] = of[i] / to[i]
	}
	return median(ratios)
}
