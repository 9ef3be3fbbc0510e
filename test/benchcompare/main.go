// Benchcompare measures how often perfcage compare is right, beside whole rounds in turn that
// benchstat judges after the same time. scripts/bench-compare builds and runs it.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text"
)

const baseWork = 650 // about 0.7 ms

const scenario = `name: subject
limits: {cpu: 200%%, memory: 256M}
processes:
  - name: api
    command: [./subject, -listen, "${api.addr}", -work, "%d"]
    ready: {tcp: "${api.addr}", stable: 1ms}
load: {warmup: 50ms, duration: 500ms, http: {url: "http://${api.addr}/work"}}
`

type experiment struct {
	slowdown, tolerance, trials int // percent, percent, count
}

// tally is the trials of one experiment on one kind of machine.
type tally struct {
	verdicts   map[string]int
	seconds    []float64
	changes    []float64
	peerTrials int
	peerFlags  int // benchstat called head slower
	peerGates  int // and by more than the tolerance
}

func main() {
	dir := flag.String("dir", "", "folder that holds perfcage, subject and benchstat")
	trials := flag.Int("trials", 20, "trials of each slowdown, at least 2; identical versions get twice as many")
	peer := flag.Int("peer", 20, "how many trials of each kind are repeated as whole rounds for benchstat")
	flag.Parse()
	if err := os.Chdir(*dir); err != nil {
		log.Fatal(err)
	}
	rows := [][]string{{"slowdown", "tolerance", "machine", "trials", "regression", "no-change", "other", "median change", "median s", "longest s", "benchstat: trials", "slower", "and past tolerance"}}
	short := false
	for _, e := range []experiment{{0, 5, 2 * *trials}, {10, 5, *trials}, {4, 2, *trials}} {
		var tallies [2]tally
		for i := range e.trials {
			if err := tallies[i%2].trial(e, i, i < *peer); err != nil {
				log.Fatal(err)
			}
		}
		for i, t := range tallies {
			n, regressions := len(t.seconds), t.verdicts["regression"]
			rows = append(rows, []string{
				fmt.Sprint(e.slowdown, "%"), fmt.Sprint(e.tolerance, "%"), []string{"quiet", "busy"}[i], fmt.Sprint(n),
				fmt.Sprint(regressions), fmt.Sprint(t.verdicts["no-change"]), fmt.Sprint(n - regressions - t.verdicts["no-change"]),
				fmt.Sprintf("%+.1f%%", 100*stats.Median(t.changes)), fmt.Sprintf("%.0f", stats.Median(t.seconds)),
				fmt.Sprintf("%.0f", slices.Max(t.seconds)), fmt.Sprint(t.peerTrials), fmt.Sprint(t.peerFlags), fmt.Sprint(t.peerGates),
			})
		}
		regressions := tallies[0].verdicts["regression"] + tallies[1].verdicts["regression"]
		short = short || e.slowdown == 0 && regressions > 0 || e.slowdown > 0 && regressions*20 < e.trials*19
	}
	fmt.Print(text.Table("", "rrlrrrrrrrrrr", rows))
	if short {
		log.Fatal("short of the target: no false regression, and 19 of 20 slowdowns caught")
	}
}

// trial runs compare once; the odd trials have neighbours.
func (t *tally) trial(e experiment, number int, peer bool) error {
	if err := errors.Join(
		os.RemoveAll("_artifacts"),
		os.WriteFile("base.yaml", fmt.Appendf(nil, scenario, baseWork), 0o644),
		os.WriteFile("head.yaml", fmt.Appendf(nil, scenario, baseWork*(100+e.slowdown)/100), 0o644),
	); err != nil {
		return err
	}
	if number%2 == 1 {
		defer neighbours(uint64(number))()
	}
	start := time.Now()
	out, _ := exec.Command("./perfcage", "compare", "base.yaml", "head.yaml", "--json", fmt.Sprintf("--tolerance=%d%%", e.tolerance)).Output()
	took := time.Since(start)
	var result struct {
		Verdict, Summary, Design string
		Change                   float64
		Rounds                   int
	}
	if err := json.Unmarshal(out, &result); err != nil {
		return fmt.Errorf("compare printed no result: %w", err)
	}
	if t.verdicts == nil {
		t.verdicts = map[string]int{}
	}
	t.verdicts[result.Verdict]++
	t.seconds, t.changes = append(t.seconds, took.Seconds()), append(t.changes, result.Change)
	log.Printf("+%d%% trial %d: %s in %.0fs, %d rounds (%s): %s", e.slowdown, number, result.Verdict, took.Seconds(), result.Rounds, result.Design, result.Summary)
	if !peer {
		return nil
	}
	delta, err := wholeRounds(took)
	t.peerTrials++
	if delta > 0 {
		t.peerFlags++
	}
	if delta > float64(e.tolerance) {
		t.peerGates++
	}
	return err
}

var significant = regexp.MustCompile(`,([+-][\d.]+)%,p=`)

// wholeRounds runs each version in turn for so long, and returns the change in p50, in percent,
// that benchstat finds significant, or zero.
func wholeRounds(limit time.Duration) (float64, error) {
	lines := map[string]*bytes.Buffer{"base": {}, "head": {}}
	for start := time.Now(); time.Since(start) < limit; {
		for _, side := range []string{"base", "head"} {
			out, err := exec.Command("./perfcage", "run", side+".yaml", "--json").Output()
			var report struct {
				Load struct {
					P50 int64 `json:"p50_ns"`
				}
			}
			if err := errors.Join(err, json.Unmarshal(out, &report)); err != nil {
				return 0, fmt.Errorf("running %s: %w", side, err)
			}
			fmt.Fprintf(lines[side], "BenchmarkP50 1 %d ns/op\n", report.Load.P50)
		}
	}
	if err := errors.Join(os.WriteFile("base.txt", lines["base"].Bytes(), 0o644), os.WriteFile("head.txt", lines["head"].Bytes(), 0o644)); err != nil {
		return 0, err
	}
	out, err := exec.Command("./benchstat", "-format", "csv", "base.txt", "head.txt").Output()
	if m := significant.FindSubmatch(out); m != nil {
		return strconv.ParseFloat(string(m[1]), 64)
	}
	if err == nil && !bytes.Contains(out, []byte(",~,p=")) {
		err = fmt.Errorf("benchstat gave no verdict:\n%s", out)
	}
	return 0, err
}

// neighbours keeps one thread for each core busy in bursts of 50 ms to 1 s, half of the time, until stop.
func neighbours(seed uint64) (stop func()) {
	done := make(chan struct{})
	var all sync.WaitGroup
	for core := range runtime.NumCPU() {
		all.Go(func() {
			random := rand.New(rand.NewPCG(seed, uint64(core)))
			burst := func() time.Duration { return time.Duration(50+random.IntN(950)) * time.Millisecond }
			for {
				for until := time.Now().Add(burst()); time.Now().Before(until); { //nolint:revive // spinning is the point
				}
				select {
				case <-done:
					return
				case <-time.After(burst()):
				}
			}
		})
	}
	return func() {
		close(done)
		all.Wait()
	}
}
