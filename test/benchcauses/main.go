// Benchcauses scores the causes that perfcage compare gives for changes planted in untraced applications,
// and its counts of calls on identical code. scripts/bench-causes fetches the applications and runs it.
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
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/test/neighbours"
)

var (
	perfcage = flag.String("perfcage", "perfcage", "the program")
	systems  = flag.String("systems", "", "test/benchcauses/systems")
	dir      = flag.String("dir", "", "holds a folder for each application, and the results; a trial that has one is not repeated")
)

// A result is what one comparison said. It is scored when it is printed.
type result struct {
	Verdict analyze.Verdict `json:"verdict"`
	Summary string          `json:"summary"`
	Seconds float64         `json:"seconds"` // of the whole command
	Gates   []analyze.Gate  `json:"gates"`
	Causes  []analyze.Cause `json:"causes"`
}

func main() {
	only := flag.String("only", "", "a regular expression for the SYSTEM/CHANGE of the trials to run and score")
	again := flag.Bool("again", false, "repeat the trials that have a result")
	identical := flag.Int("identical", 0, "run so many comparisons of identical code instead, half of them beside busy neighbours")
	plant := flag.String("plant", "", "only leave this SYSTEM/CHANGE in its work tree")
	flag.Parse()
	log.SetFlags(0)
	wanted, err := regexp.Compile(*only)
	changes, readErr := readChanges(*systems)
	results, resultsErr := readResults()
	if err := errors.Join(err, readErr, resultsErr); err != nil {
		log.Fatal(err)
	}
	var card scorecard = &causeScores{}
	if *identical > 0 {
		changes, card = unchanged(changes, *identical), &countScores{}
	}
	changes = slices.DeleteFunc(changes, func(c change) bool { return !wanted.MatchString(c.Name) || *plant != "" && c.Name != *plant })
	if len(changes) == 0 {
		log.Fatal("no such trial")
	}
	for i, c := range changes {
		if _, done := results[c.Name]; !done || *again || *plant != "" {
			if err := c.plant(filepath.Join(*systems, c.system()), filepath.Join(*dir, c.system())); err != nil {
				log.Fatalf("%s: %v", c.Name, err)
			}
			if *plant != "" {
				return
			}
			if results[c.Name], err = compare(c, uint64(i)); err != nil {
				log.Fatalf("%s: %v", c.Name, err)
			}
			if err := store.WriteJSON(resultsFile(), results); err != nil {
				log.Fatal(err)
			}
		}
		r := results[c.Name]
		fmt.Printf("%-32s %-12s %3.0f s  %s\n", c.Name, r.Verdict, r.Seconds, card.add(c, r))
	}
	fmt.Printf("\n%s\n", card)
	if !card.met() {
		log.Fatal("short of a target")
	}
}

func resultsFile() string { return filepath.Join(*dir, "results.json") }

func readResults() (map[string]result, error) {
	results := map[string]result{}
	content, err := os.ReadFile(resultsFile())
	if errors.Is(err, fs.ErrNotExist) {
		return results, nil
	}
	return results, errors.Join(err, json.Unmarshal(content, &results))
}

// unchanged plans n comparisons of identical code, taking the systems in turn. Only their counts matter, so their rounds are short.
func unchanged(planted []change, n int) (changes []change) {
	each := slices.CompactFunc(planted, func(a, b change) bool { return a.system() == b.system() })
	for i := range n {
		busy := i%2 == 1
		changes = append(changes, change{
			Name: fmt.Sprintf("%s/identical-%d-%s", each[i%len(each)].system(), i, map[bool]string{false: "quiet", true: "busy"}[busy]),
			Both: []edit{{File: "scenario.yaml", Put: "compare: {round: 200ms, budget: 1ms}\n"}},
			busy: busy,
		})
	}
	return changes
}

// compare compares a system's work tree with its HEAD, and keeps the study and what was printed in artifacts/SYSTEM/CHANGE.
func compare(c change, seed uint64) (r result, err error) {
	kept := filepath.Join(*dir, "artifacts", c.Name)
	if err := errors.Join(os.RemoveAll(kept), os.MkdirAll(kept, 0o755)); err != nil {
		return r, err
	}
	if c.busy {
		defer neighbours.Start(seed)()
	}
	var stderr bytes.Buffer
	cmd := exec.Command(*perfcage, "compare", "scenario.yaml", "--base-ref", "HEAD", "--json", "--artifacts", kept)
	cmd.Dir, cmd.Stderr = filepath.Join(*dir, c.system()), &stderr
	began := time.Now()
	out, err := cmd.Output()
	if json.Unmarshal(out, &r) != nil || r.Verdict == "" {
		return r, errors.Join(err, fmt.Errorf("compare gave no verdict: %s%s", out, &stderr))
	}
	r.Seconds = time.Since(began).Seconds()
	return r, errors.Join(os.WriteFile(filepath.Join(kept, "compare.json"), out, 0o644), os.WriteFile(filepath.Join(kept, "progress.log"), stderr.Bytes(), 0o644))
}
