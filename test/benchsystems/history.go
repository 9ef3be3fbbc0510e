package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/test/neighbours"
)

const (
	historyLength = 32
	usualLines    = 1000
)

// histories makes git histories of nginx, in which the page that it compresses grows.
type histories struct {
	perfcage, dir, scenario string
	perLine                 float64 // what a further line adds to the median, as a share
}

func (h *histories) command(args ...string) []byte {
	var stderr bytes.Buffer
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stderr = h.dir, &stderr
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "PERF_CACHE="+filepath.Join(h.dir, ".git", "cache"))
	out, err := cmd.Output()
	if err != nil && len(out) == 0 {
		log.Fatalf("%s: %v: %s", cmd, err, &stderr)
	}
	return out
}

func (h *histories) ask(into any, args ...string) (seconds float64) {
	began := time.Now()
	if err := json.Unmarshal(h.command(append(append([]string{h.perfcage}, args...), "--json")...), into); err != nil {
		log.Fatal(err)
	}
	return time.Since(began).Seconds()
}

func (h *histories) write(file string, lines, number int) {
	content := strings.NewReplacer("CHANGE: none", "CHANGE: compression", "seq 1000 ", fmt.Sprintf("seq %d ", lines)).Replace(h.scenario)
	if err := os.WriteFile(filepath.Join(h.dir, file), fmt.Appendf(nil, "%s# %d\n", content, number), 0o644); err != nil {
		log.Fatal(err)
	}
}

// make commits a history in which commit i is slower(i) worse than the first, and returns the hashes.
func (h *histories) make(length int, slower func(i int) float64) []string {
	h.command("rm", "-rf", ".git", "_artifacts")
	h.command("git", "init", "-q")
	for i := range length + 1 {
		h.write("scenario.yaml", usualLines+int(math.Round(slower(i)/h.perLine)), i)
		h.command("git", "add", "scenario.yaml")
		h.command("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", fmt.Sprint("change ", i))
	}
	return strings.Fields(string(h.command("git", "rev-list", "--reverse", "HEAD")))
}

// calibrate finds how many lines make a change of a given size.
func (h *histories) calibrate() {
	const more = 200
	h.write("scenario.yaml", usualLines, 0)
	h.write("larger.yaml", usualLines+more, 0)
	var c analyze.Comparison
	h.ask(&c, "compare", "scenario.yaml", "larger.yaml", "--metric", "p50 +0.01%")
	h.perLine = stats.Median(c.Changes) / more
	log.Printf("%d more lines: %s", more, c.Summary)
}

// scoreHistories prints how often bisect and trend are right, and reports whether that meets the targets.
func scoreHistories(perfcage, systems string, steps, flat int, seed uint64) bool {
	scenario, err := os.ReadFile(filepath.Join(systems, "nginx", "scenario.yaml"))
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "perfcage-bench-")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	h := &histories{perfcage: perfcage, dir: dir, scenario: string(scenario)}
	h.calibrate()
	random := rand.New(rand.NewPCG(seed, 0))
	right, seconds, sizes := map[string]int{}, map[string][]float64{}, []float64{}
	for trial := range steps + flat {
		at, size, kind, stop := 1+random.IntN(historyLength), 0.1, "one step", func() {}
		if trial >= steps {
			size, kind = 0, "no step"
		}
		hashes := h.make(historyLength, func(i int) float64 { return size * float64(min(i/at, 1)) })
		want := map[string]string{"one step": hashes[at]}[kind]
		if trial%2 == 1 {
			kind, stop = kind+", "+busy, neighbours.Start(uint64(trial))
		}
		var b analyze.Bisection
		took := h.ask(&b, "bisect", "scenario.yaml", "--good", hashes[0], "--bad", "HEAD", "--budget", "4m")
		stop()
		seconds[kind] = append(seconds[kind], took)
		if b.Commit == want && b.Verdict != analyze.Invalid {
			right[kind]++
		}
		if b.Commit != "" && b.Metric == "p50" {
			sizes = append(sizes, b.Change)
		}
		log.Printf("%s at %d: %v in %.0fs: %s: %s", kind, at, b.Commit == want, took, b.Verdict, b.Summary)
	}
	for _, kind := range []string{"one step", "one step, busy", "no step", "no step, busy"} {
		fmt.Printf("%s: %d right of %d, median %.0f s\n", kind, right[kind], len(seconds[kind]), stats.Median(seconds[kind]))
	}
	fmt.Printf("the steps measured %.1f%%\n", 100*stats.Median(sizes))
	hashes := h.make(12, func(i int) float64 { return math.Pow(1.02, float64(i)) - 1 })
	var t analyze.Trend
	took := h.ask(&t, "trend", "scenario.yaml", "--range", hashes[0]+"..HEAD")
	fmt.Printf("creep: %s with %d steps in %.0f s: %s\n", t.Verdict, len(t.Steps), took, t.Summary)
	return 20*(right["one step"]+right["one step, busy"]) >= 19*steps && right["no step"]+right["no step, busy"] == flat && t.Verdict == analyze.Regression
}
