// Benchsystems scores perfcage compare on the real systems in test/systems, each with changes planted
// in it and each against itself. scripts/bench-compare builds and runs it.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/test/neighbours"
)

// A trial is one comparison, and one line of the results file.
type trial struct {
	System, Change, Kind string
	Number               int

	Verdict, Summary string
	Rounds, Exit     int
	Seconds          float64 // of the whole command
	Gates            []analyze.Gate
	Changes          []float64 // of the first gate, in each round
}

// The kinds of trial.
const (
	quiet = "quiet"
	busy  = "busy" // beside bursty neighbours
	long  = "long" // one round with a long load, for the change's true size
	fine  = "fine" // identical code for a whole minute, to find how soon 2% would be seen
)

const identical = "none"

var changeList = regexp.MustCompile(`(?m)^# changes: (.*)$`)

func main() {
	perfcage := flag.String("perfcage", "perfcage", "the program")
	systems := flag.String("systems", "", "a writable copy of test/systems")
	results := flag.String("results", "", "a file of trials, which is added to; those in it are not repeated")
	only := flag.String("only", "", "a regular expression for the SYSTEM/CHANGE/KIND of the trials to run")
	counts := map[string]*int{
		quiet:     flag.Int("trials", 2, "trials of each change, both quiet and busy"),
		long:      flag.Int("long", 3, "long rounds of each change"),
		identical: flag.Int("identical", 8, "trials of each system against itself, both quiet and busy"),
	}
	histories := flag.Bool("histories", false, "score bisect and trend instead")
	steps, flat := flag.Int("steps", 20, "histories with one step"), flag.Int("flat", 10, "histories with none")
	seed := flag.Uint64("seed", 1, "places the steps")
	flag.Parse()
	if *histories {
		if !scoreHistories(*perfcage, *systems, *steps, *flat, *seed) {
			log.Fatal("short of a target")
		}
		return
	}
	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	done, err := readTrials(*results)
	planned, planErr := plan(*systems, counts)
	if err := errors.Join(err, planErr); err != nil {
		log.Fatal(err)
	}
	for _, t := range planned {
		if !wanted.MatchString(t.name()) || slices.ContainsFunc(done, func(d trial) bool { return d.name() == t.name() && d.Number == t.Number }) {
			continue
		}
		if err := t.run(*perfcage, filepath.Join(*systems, t.System)); err != nil {
			log.Fatalf("%s: %v", t.name(), err)
		}
		log.Printf("%s: %s, exit %d, in %.0fs, %d rounds: %s", t.name(), t.Verdict, t.Exit, t.Seconds, t.Rounds, t.Summary)
		done = append(done, t)
		if err := store.WriteJSON(*results, done); err != nil {
			log.Fatal(err)
		}
	}
	if !printScores(done) {
		log.Fatal("short of a target")
	}
}

func (t *trial) name() string { return t.System + "/" + t.Change + "/" + t.Kind }

func readTrials(path string) (trials []trial, err error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return trials, errors.Join(err, json.Unmarshal(content, &trials))
}

// plan puts every first trial before any second, so that a scorecard which is cut short is still even.
func plan(systems string, counts map[string]*int) (trials []trial, err error) {
	files, _ := filepath.Glob(filepath.Join(systems, "*", "scenario.yaml"))
	for _, file := range files {
		content, err := os.ReadFile(file)
		list := changeList.FindSubmatch(content)
		if list == nil {
			return nil, errors.Join(err, fmt.Errorf("%s lists no changes", file))
		}
		add := func(change string, n int, kinds ...string) {
			for number := range n {
				for _, kind := range kinds {
					trials = append(trials, trial{System: filepath.Base(filepath.Dir(file)), Change: change, Kind: kind, Number: number})
				}
			}
		}
		for change := range strings.FieldsSeq(string(list[1])) {
			add(change, *counts[long], long)
			add(change, *counts[quiet], quiet, busy)
		}
		add(identical, *counts[identical], quiet, busy)
		add(identical, 1, fine)
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return a.Number - b.Number })
	return trials, nil
}

func (t *trial) run(perfcage, dir string) error {
	base, err := os.ReadFile(filepath.Join(dir, "scenario.yaml"))
	if err != nil {
		return err
	}
	head, args := bytes.ReplaceAll(base, []byte("CHANGE: none"), []byte("CHANGE: "+t.Change)), []string{"compare", "scenario.yaml", "head.yaml", "--json"}
	switch t.Kind {
	case busy:
		defer neighbours.Start(uint64(t.Number))()
	case long:
		head, args = append(head, "compare: {round: 5s}\n"...), append(args, "--budget", "1ms")
	case fine:
		args = append(args, "--metric", "p50 +0.01%", "--budget", "20s") // never bounded, so it takes three times that
	}
	// The last trial of each name is kept.
	kept := filepath.Join("_artifacts", t.Change+"-"+t.Kind)
	args = append(args, "--artifacts", kept)
	if err := errors.Join(os.RemoveAll(filepath.Join(dir, kept)), os.WriteFile(filepath.Join(dir, "head.yaml"), head, 0o644)); err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd := exec.Command(perfcage, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	start := time.Now()
	out, _ := cmd.Output()
	var c analyze.Comparison
	if err := json.Unmarshal(out, &c); err != nil {
		return fmt.Errorf("compare printed no result: %s", &stderr)
	}
	t.Verdict, t.Summary, t.Rounds, t.Seconds, t.Gates = string(c.Verdict), c.Summary, c.Rounds, time.Since(start).Seconds(), c.Gates
	t.Changes, t.Exit = c.Changes, cmd.ProcessState.ExitCode()
	return nil
}
