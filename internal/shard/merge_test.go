package shard

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

const ms = time.Millisecond

var epoch = time.Unix(1_700_000_000, 0)

// fixture is a shard before it is written.
type fixture struct {
	artifacts.Run
	samples []artifacts.Sample
}

// newShard is one of two that measure from 1 s to 11 s. Each of its ten operations takes index × 10 ms.
func newShard(index int) *fixture {
	f := &fixture{Run: artifacts.Run{
		State:   artifacts.Complete,
		Epoch:   epoch,
		Planned: 10,
		Measure: artifacts.Window{Start: time.Second, End: 11 * time.Second},
		Shard:   &artifacts.Shard{Index: index, Of: 2, StartAt: epoch},
		Scenario: artifacts.Scenario{
			Name: "shop",
			Load: artifacts.Load{Rate: 2, Duration: 10 * time.Second},
			SLOs: []artifacts.SLO{{Text: "p50 < 1s"}},
		},
	}}
	for i := range 10 {
		due := time.Duration(i+1) * time.Second
		f.samples = append(f.samples, artifacts.Sample{Due: due, Sent: due, Done: due + time.Duration(index)*10*ms})
	}
	return f
}

// write stores the shard under root, and returns its directory.
func (f *fixture) write(t *testing.T, root string) string {
	t.Helper()
	w, err := artifacts.Create(root, &f.Run)
	must(t, err)
	must(t, errors.Join(w.WriteSamples(f.samples), w.Close(), f.Save()))
	return f.Dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func merge(t *testing.T, shards ...*fixture) *artifacts.Run {
	t.Helper()
	var paths []string
	for _, f := range shards {
		paths = append(paths, f.write(t, t.TempDir()))
	}
	run, err := Merge(t.Context(), Merging{Paths: paths}, t.TempDir())
	must(t, err)
	return run
}

func TestMergeAlignsShardsByTheStartOfTheirMeasurements(t *testing.T) {
	first, second := newShard(1), newShard(2)
	// The second was started 3 s sooner, and began to measure 100 ms later.
	second.Epoch = epoch.Add(100*ms - 3*time.Second)
	second.Measure = artifacts.Window{Start: 4 * time.Second, End: 15 * time.Second}
	for i := range second.samples {
		s := &second.samples[i]
		s.Due, s.Sent, s.Done = s.Due+3*time.Second, s.Sent+3*time.Second, s.Done+3*time.Second
	}
	first.Warnings, second.Warnings = []string{"both"}, []string{"both", "one"}

	run, err := artifacts.Open(merge(t, second, first).Dir)
	must(t, err)
	if run.State != artifacts.Complete || run.Planned != 20 || !slices.Equal(run.Warnings, []string{"both", "one"}) {
		t.Fatalf("%s with %d operations, problems %q, warnings %q", run.State, run.Planned, run.Problems, run.Warnings)
	}
	if !run.Epoch.Equal(epoch) || run.Measure != (artifacts.Window{Start: time.Second, End: 12 * time.Second}) {
		t.Errorf("measured %v from %v", run.Measure, run.Epoch)
	}
	for i, want := range []struct{ p50, behind time.Duration }{{10 * ms, 0}, {20 * ms, 100 * ms}} {
		if row := run.Shards[i]; row.Index != i+1 || row.OK != 10 || row.P50 != want.p50 || row.Behind != want.behind {
			t.Errorf("row %d is %+v", i, row)
		}
	}
	var samples []artifacts.Sample
	must(t, run.Samples(func(s artifacts.Sample) { samples = append(samples, s) }))
	if s := samples[10]; len(samples) != 20 || s.Due != time.Second || s.Sent != time.Second || s.Done != 1020*ms {
		t.Errorf("of %d samples, the second shard's first is %+v", len(samples), s)
	}
}

func TestMergeNamesWhatIsWrongWithAShard(t *testing.T) {
	sentLate := func(n int) func(*fixture) {
		return func(f *fixture) {
			for i := range n {
				s := &f.samples[i]
				s.Late, s.Sent, s.Done = 300*ms, s.Sent+300*ms, s.Done+300*ms
			}
		}
	}
	for name, c := range map[string]struct {
		change  func(*fixture)
		trouble artifacts.ShardTrouble
		problem string
	}{
		"a twentieth behind": {func(f *fixture) { f.Epoch = epoch.Add(500 * ms) }, "", ""},
		"further behind":     {func(f *fixture) { f.Epoch = epoch.Add(600 * ms) }, artifacts.Late, "it began 600ms after the first"},
		"two late sends":     {sentLate(2), "", ""},
		"three late sends":   {sentLate(3), artifacts.Starved, "it sent 3 of 10 operations over 250ms late"},
		"killed":             {func(f *fixture) { f.State = artifacts.Running }, artifacts.CutOff, "was cut off after 10 operations"},
		"aborted":            {func(f *fixture) { f.Problems = []string{"no disk"} }, artifacts.CutOff, "was cut off: no disk"},
		"half copied":        {func(f *fixture) { f.samples = f.samples[:4] }, artifacts.CutOff, "with 4 of 10 operations"},
		"out of ports": {
			func(f *fixture) { f.Shortages = []artifacts.Shortage{{Resource: artifacts.Ports, Error: "none left"}} },
			artifacts.Starved, "starved of descriptors or ports: none left",
		},
		"stalled": {
			func(f *fixture) { f.Stalls = []artifacts.Window{{Start: 2 * time.Second, End: 6 * time.Second}} },
			artifacts.Starved, "it stood still for 4",
		},
		"other SLOs":   {func(f *fixture) { f.Scenario.SLOs = nil }, artifacts.Foreign, "differs in its SLOs"},
		"other bodies": {func(f *fixture) { f.Shard.Bodies = "x" }, artifacts.Foreign, "differs in what it sends"},
		"other count":  {func(f *fixture) { f.Shard.Of = 3 }, artifacts.Foreign, "differs in being one of 3"},
		"other variable": {
			func(f *fixture) { f.Shard.Variables = []artifacts.Variable{{Name: "REGION", Digest: "1"}} },
			artifacts.Foreign, "differs in the value of REGION",
		},
	} {
		t.Run(name, func(t *testing.T) {
			second := newShard(2)
			c.change(second)
			run := merge(t, newShard(1), second)
			if run.Shards[0].Trouble != "" || run.Shards[1].Trouble != c.trouble {
				t.Errorf("rows %+v, want the second %q", run.Shards, c.trouble)
			}
			if (run.State == artifacts.Complete) != (c.trouble == "") || !strings.Contains(strings.Join(run.Problems, "\n"), c.problem) {
				t.Errorf("%s with problems %q, want %q", run.State, run.Problems, c.problem)
			}
		})
	}
}

func TestARepeatedShardCountsOnceAndDoesNotReplaceAMissingOne(t *testing.T) {
	run := merge(t, newShard(1), newShard(1))
	var troubles []artifacts.ShardTrouble
	for _, row := range run.Shards {
		troubles = append(troubles, row.Trouble)
	}
	if !slices.Equal(troubles, []artifacts.ShardTrouble{artifacts.Repeated, "", artifacts.Missing}) {
		t.Errorf("troubles %q", troubles)
	}
	if run.State != artifacts.Aborted || run.Planned != 10 || !slices.Contains(run.Problems, "shard 2/2 is missing") {
		t.Errorf("%s with %d operations and problems %q", run.State, run.Planned, run.Problems)
	}
}

func TestTheScenarioOfMostShardsIsTheRuns(t *testing.T) {
	shards := []*fixture{newShard(1), newShard(2), newShard(3)}
	for _, f := range shards {
		f.Shard.Of = 3
	}
	shards[0].Scenario.Name = "other"
	if run := merge(t, shards...); run.Scenario.Name != "shop" || run.Planned != 20 || run.Shards[0].Trouble != artifacts.Foreign {
		t.Errorf("merged %d operations of %s, with rows %+v", run.Planned, run.Scenario.Name, run.Shards)
	}
}

func TestACutOffSpanTakesNoOtherShardsWithIt(t *testing.T) {
	var paths []string
	for i, content := range []string{"whole\ncut", "next\n"} {
		dir := newShard(i+1).write(t, t.TempDir())
		must(t, os.WriteFile(filepath.Join(dir, artifacts.SpansFile), []byte(content), 0o644))
		paths = append(paths, dir)
	}
	run, err := Merge(t.Context(), Merging{Paths: paths}, t.TempDir())
	must(t, err)
	got, err := os.ReadFile(filepath.Join(run.Dir, artifacts.SpansFile))
	must(t, err)
	if !slices.Equal(strings.Fields(string(got)), []string{"whole", "cut", "next"}) {
		t.Errorf("spans %q", got)
	}
}

func TestMergeRefusesWhatItCannotUse(t *testing.T) {
	whole := newShard(1)
	whole.Shard = nil
	for want, m := range map[string]Merging{
		"no shards were given":             {},
		"holds no shard":                   {Paths: []string{t.TempDir()}},
		"none of those is a shard":         {Paths: []string{whole.write(t, t.TempDir())}},
		"need a scenario with trace: true": {Paths: []string{newShard(1).write(t, t.TempDir())}, Spans: []string{"spans.json"}},
	} {
		if _, err := Merge(t.Context(), m, t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
