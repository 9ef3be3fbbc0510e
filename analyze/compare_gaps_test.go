package analyze

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

func TestAGateWithoutAFigureIsNeverDroppedInSilence(t *testing.T) {
	renamed := func(d *draft) {
		traced(100)(d)
		d.spans = strings.ReplaceAll(d.spans, "query", "select")
	}
	instrumented := func(d *draft) {
		traced(100)(d)
		for line := range strings.Lines(d.spans) {
			if strings.Contains(line, "query") {
				d.spans += strings.NewReplacer("query", "render", `"spanId":"0`, `"spanId":"f`).Replace(line)
			}
		}
	}
	slowAndSilent := func(d *draft) {
		traced(0)(d)
		for i := range d.samples {
			d.samples[i].Done += time.Millisecond
		}
	}
	for name, c := range map[string]struct {
		base, head func(*draft)
		verdict    Verdict
		says       string
	}{
		"both sides send their spans":       {traced(100), traced(100), NoChange, ""},
		"head sends none":                   {traced(100), traced(0), Invalid, "spans are missing"},
		"which does not hide a regression":  {traced(100), slowAndSilent, Regression, ""},
		"head has new instrumentation":      {traced(100), instrumented, NoChange, ""},
		"neither sends any":                 {traced(0), traced(0), NoChange, "not gated, because the base sent no spans: calls_per_trace"},
		"head has no span of the same name": {traced(100), renamed, NoChange, "not gated, because only the base has a figure: calls_per_trace, span(query, service=w).per_trace"},
	} {
		t.Run(name, func(t *testing.T) {
			base, head := newDraft(), newDraft()
			c.base(base)
			c.head(head)
			got, err := CompareRuns(t.Context(), base.store(t), head.store(t), CompareOptions{})
			if err != nil {
				t.Fatal(err)
			}
			says := got.Summary + strings.Join(got.Warnings, "\n")
			if got.Verdict != c.verdict || !strings.Contains(says, c.says) || c.says == "" && strings.Contains(says, "not gated") {
				t.Errorf("%s: %s", got.Verdict, says)
			}
		})
	}
}

// Each seed makes some of head's queries far slower, and loses spans, by chance or the slow ones first.
func TestASlowSpanNeverPassesForBeingLost(t *testing.T) {
	base := tracedRun(func(int, *call) {}).store(t)
	root := filepath.Dir(filepath.Dir(filepath.Dir(base))) // above each of the test's folders
	judged := func(change func(int, *call), gate string) *Comparison {
		study := &artifacts.Study{Dir: root, Format: artifacts.FormatVersion, Question: artifacts.Compare, State: artifacts.Complete, Metric: gate, FalseAlarms: 0.01}
		head := tracedRun(change).store(t)
		for range 3 {
			for role, dir := range []string{base, head} {
				dir, _ = filepath.Rel(study.Dir, dir)
				study.Runs = append(study.Runs, artifacts.StudyRun{Role: []artifacts.Role{artifacts.Base, artifacts.Head}[role], Dir: dir})
			}
		}
		if err := study.Save(); err != nil {
			t.Fatal(err)
		}
		c, err := CheckComparison(t.Context(), study.Dir, CompareOptions{})
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 3))
		gate := []string{"span(query).p95 +100%", "span(*).p95 +100%", "span(query).mean +100%"}[seed%3]
		slow, lost, atRandom, whole := 0.1+0.9*random.Float64(), min(1, 2*random.Float64()), random.Float64()/10, random.IntN(2) == 0
		c := judged(func(i int, c *call) {
			gone := c.slowWhen(some(i, slow)) && some(i, lost) || some(i, atRandom)
			c.noTrace, c.noSpan = gone && whole, gone
		}, gate)
		if c.ExitCode() == 0 {
			t.Errorf("seed %d, %s: %s", seed, gate, c.Summary)
		}
	}
	if c := judged(func(int, *call) {}, "span(*).p95 +100%"); c.ExitCode() != 0 {
		t.Errorf("the control: %s", c.Summary)
	}
}
