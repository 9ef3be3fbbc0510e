package analyze

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
)

// damage drops or cuts part of a file.
func damage(random *rand.Rand, content []byte) []byte {
	lines := bytes.SplitAfter(content, []byte("\n"))
	from := random.IntN(len(lines))
	switch share := random.Float64(); random.IntN(5) {
	case 0:
		return content[:random.IntN(len(content)+1)]
	case 1:
		lines = lines[:from]
	case 2:
		lines = lines[from:]
	case 3:
		lines = slices.Delete(lines, from, from+random.IntN(len(lines)-from))
	default:
		lines = slices.DeleteFunc(lines, func([]byte) bool { return random.Float64() < share })
	}
	return bytes.Join(lines, nil)
}

// The runs are those that a release stored, and one with today's counts. Each SLO is set just under
// what the run did, so that the least loss could rescue it.
func TestNoLossOfDataTurnsAFailureIntoAPass(t *testing.T) {
	today := tracedRun(func(i int, c *call) { c.slowWhen(i%50 == 0); c.failed, c.queries = i%40 == 0, 1+i/399 })
	today.SpanCount, today.ReadingCount, today.Scenario.Processes = strings.Count(today.spans, "\n"), 11, newDraft().Scenario.Processes
	const load = "p50 p99 max mean errors throughput cpu_per_op memory throttled "
	for dir, metrics := range map[string]string{
		"../artifacts/testdata/v1": load + "span(compute).max span(compute).p50 span(render).mean",
		today.store(t):             load + "span(query).p99 span(query).max span(query).mean span(query).errors span(query).per_trace",
	} {
		slos, random, scratch := justMissed(t, dir, strings.Fields(metrics)), rand.New(rand.NewPCG(12, 1)), t.TempDir()
		for trial := range 90 {
			for i, file := range []string{artifacts.SamplesFile, artifacts.SpansFile, artifacts.ReadingsFile, artifacts.RunFile} {
				content, err := os.ReadFile(filepath.Join(dir, file))
				if i == trial%3 || i < 3 && random.IntN(8) == 0 {
					content = damage(random, content)
				}
				if err := errors.Join(err, os.WriteFile(filepath.Join(scratch, file), content, 0o644)); err != nil {
					t.Fatal(err)
				}
			}
			r, err := Check(t.Context(), scratch, CheckOptions{SLOs: slos})
			if err != nil || r.Load.Planned != r.Run.Planned {
				if err == nil && r.Verdict == Pass {
					t.Errorf("trial %d passed without some of its samples", trial)
				}
				continue
			}
			for _, result := range r.SLOs {
				if result.Met {
					t.Errorf("trial %d: %s", trial, result.Summary())
				}
			}
		}
	}
}

// justMissed returns an SLO for each metric that a run misses by a hair.
func justMissed(t *testing.T, dir string, metrics []string) (slos []string) {
	for _, metric := range metrics {
		o := map[string]string{"errors": " < 99%", "throttled": " < 99%", "throughput": " > 1/s", "memory": " < 1G", "per_trace": " < 99"}[metric[strings.LastIndex(metric, ".")+1:]]
		r, err := Check(t.Context(), dir, CheckOptions{SLOs: []string{metric + cmp.Or(o, " < 1s")}, Multiplier: 1})
		if err != nil || r.SLOs[0].Untrusted {
			t.Fatal(metric, r.Reasons, err)
		}
		switch x := r.SLOs[0].Observed; {
		case x == 0:
		case r.SLOs[0].Unit == slo.PerSecond:
			slos = append(slos, fmt.Sprintf("%s > %f/s", metric, x*1.001))
		case r.SLOs[0].Unit == slo.Share:
			slos = append(slos, fmt.Sprintf("%s < %f%%", metric, x*99.9))
		default:
			unit := map[slo.Unit]string{slo.Nanoseconds: "ns", slo.Bytes: "B"}[r.SLOs[0].Unit]
			slos = append(slos, fmt.Sprintf("%s < %.0f%s", metric, math.Floor(x), unit))
		}
	}
	return slos
}
