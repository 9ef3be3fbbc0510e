// Command benchanalyze times perfcage analyze beside DuckDB on generated files, checks that the two agree,
// and exits 1 if a target is missed. scripts/bench-analyze builds and runs it.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A subject is one command, and what each of its runs took.
type subject struct {
	name       string
	args, env  []string
	stdin      []byte
	wall, cpu  []float64 // seconds
	peak       float64   // MiB, the most of any run
	lastOutput []byte
}

func (s *subject) run() error {
	cmd := exec.Command(s.args[0], s.args[1:]...)
	cmd.Env, cmd.Stdin = append(os.Environ(), s.env...), bytes.NewReader(s.stdin)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	start := time.Now()
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%s: %w: %s", s.name, err, stderr.String())
	}
	s.wall = append(s.wall, time.Since(start).Seconds())
	s.cpu = append(s.cpu, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // where it is in bytes
		peak /= 1024
	}
	s.peak, s.lastOutput = max(s.peak, peak), out
	return nil
}

func median(v []float64) float64 { return slices.Sorted(slices.Values(v))[len(v)/2] }

type settings struct {
	dir, perfcage, duckdb, query string
	spans, runs                  int
	tenfold, prepare             bool
}

func main() {
	var s settings
	flag.StringVar(&s.dir, "dir", "", "the folder for generated files; those already there are reused")
	flag.StringVar(&s.perfcage, "perfcage", "perfcage", "the program to measure")
	flag.StringVar(&s.duckdb, "duckdb", "duckdb", "DuckDB's command")
	flag.StringVar(&s.query, "query", "", "DuckDB's query, which reads $SPANS and prints service, name, count, p50 and p99")
	flag.IntVar(&s.spans, "spans", 1_000_000, "how many spans")
	flag.IntVar(&s.runs, "runs", 5, "how many timed runs of each command")
	flag.BoolVar(&s.tenfold, "tenfold", false, "also measure ten times the spans")
	flag.BoolVar(&s.prepare, "prepare", false, "only generate the files")
	flag.Parse()
	if err := s.measure(); err != nil {
		fmt.Fprintln(os.Stderr, "bench-analyze:", err)
		os.Exit(1)
	}
}

func (s *settings) file(spans int, extension string) (string, error) {
	path := filepath.Join(s.dir, fmt.Sprintf("spans-%d.%s", spans, extension))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, generate(path, spans, extension == "json")
}

func (s *settings) measure() error {
	query, err := os.ReadFile(s.query)
	if err != nil || s.runs < 1 {
		return cmp.Or(err, errors.New("-runs must be at least 1"))
	}
	lines, err1 := s.file(s.spans, "jsonl")
	document, err2 := s.file(s.spans, "json")
	var large string
	if s.tenfold {
		large, err = s.file(10*s.spans, "jsonl")
	}
	if err := errors.Join(err, err1, err2); err != nil || s.prepare {
		return err
	}
	analyze := func(name string, args ...string) *subject {
		return &subject{name: name, args: append([]string{s.perfcage, "analyze", "--json"}, args...)}
	}
	duck := &subject{name: "DuckDB, table", args: []string{s.duckdb, "-csv", "-noheader"}, env: []string{"SPANS=" + lines}, stdin: query}
	summary, full := analyze("--summary", "--summary", lines), analyze("full analysis", lines)
	single := analyze("--summary, one document", "--summary", document)
	largeSummary, largeFull := analyze("--summary, 10x", "--summary", large), analyze("full analysis, 10x", large)
	subjects := []*subject{duck, summary, single, full}
	if s.tenfold {
		subjects = append(subjects, largeSummary, largeFull)
	}
	// The commands take turns, so that a drifting machine slows them alike. Round 0 warms the cache.
	for range 1 + s.runs {
		for _, sub := range subjects {
			if err := sub.run(); err != nil {
				return err
			}
		}
	}
	fmt.Printf("%d spans, %d CPUs, median of %d runs\n%-24s %8s %8s %9s\n", s.spans, runtime.NumCPU(), s.runs, "", "wall s", "CPU s", "peak MiB")
	for _, sub := range subjects {
		sub.wall, sub.cpu = sub.wall[1:], sub.cpu[1:]
		fmt.Printf("%-24s %8.3f %8.3f %9.0f\n", sub.name, median(sub.wall), median(sub.cpu), sub.peak)
	}
	errs := []error{agree(duck, summary), agree(duck, single), agree(duck, full)}
	target := func(what string, got, most float64) {
		fmt.Printf("%-44s %8.2f  (at most %.2f)\n", what, got, most)
		if got > most {
			errs = append(errs, fmt.Errorf("missed: %s", what))
		}
	}
	fmt.Printf("\n--summary is %.1f times as fast as DuckDB\n", median(duck.wall)/median(summary.wall))
	target("--summary, time over DuckDB's", median(summary.wall)/median(duck.wall), 1/1.5)
	target("--summary, memory over DuckDB's", summary.peak/duck.peak, 1)
	target("full analysis, time over DuckDB's", median(full.wall)/median(duck.wall), 1)
	target("full analysis, MiB", full.peak, 250)
	if s.tenfold {
		target("--summary, time for 10x over 1x", median(largeSummary.wall)/median(summary.wall), 12)
		target("full analysis, time for 10x over 1x", median(largeFull.wall)/median(full.wall), 12)
		target("full analysis of 10x, MiB", largeFull.peak, 1024)
	}
	return errors.Join(errs...)
}

// agree checks that perfcage's counts and percentiles are exactly DuckDB's.
func agree(duck, ours *subject) error {
	var report struct {
		Operations []struct {
			Service, Name string
			Count         int
			P50           int64 `json:"p50_ns"`
			P99           int64 `json:"p99_ns"`
		}
	}
	if err := json.Unmarshal(ours.lastOutput, &report); err != nil {
		return fmt.Errorf("%s: %w", ours.name, err)
	}
	var table strings.Builder
	for _, op := range report.Operations {
		fmt.Fprintf(&table, "%s,%s,%d,%d,%d\n", op.Service, op.Name, op.Count, op.P50, op.P99)
	}
	if want := strings.NewReplacer(`"`, "", "\r", "").Replace(string(duck.lastOutput)); table.String() != want {
		return fmt.Errorf("%s disagrees with DuckDB:\n%s\nDuckDB has:\n%s", ours.name, table.String(), want)
	}
	return nil
}
