// Command benchanalyze times perfcage analyze beside DuckDB on generated files, checks that the two agree,
// and exits 1 if a target is missed. scripts/bench-analyze builds and runs it.
package main

import (
	"bytes"
	"embed"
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
	dir, perfcage, duckdb, only string
	spans, runs                 int
	tenfold, prepare            bool
}

func main() {
	var s settings
	flag.StringVar(&s.dir, "dir", "", "the folder for generated files; those already there are reused")
	flag.StringVar(&s.perfcage, "perfcage", "perfcage", "the program to measure")
	flag.StringVar(&s.duckdb, "duckdb", "duckdb", "DuckDB's command")
	flag.StringVar(&s.only, "only", "", "measure only the formats whose files end in one of these, such as csv,otlp.jsonl")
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

//go:embed queries
var queries embed.FS

// A trial is one format's table, beside DuckDB's.
type trial struct {
	format
	duck, ours *subject
}

func (s *settings) file(spans int, f format) (string, error) {
	path := filepath.Join(s.dir, fmt.Sprintf("spans-%d.%s", spans, f.extension))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, generate(path, spans, f)
}

func (s *settings) analyze(name string, args ...string) *subject {
	return &subject{name: name, args: append([]string{s.perfcage, "analyze", "--json"}, args...)}
}

// trials begins with plain OTLP, whose query also stands in for the formats that DuckDB cannot read.
func (s *settings) trials() (trials []trial, err error) {
	for n, f := range formats {
		if n > 0 && s.only != "" && !slices.Contains(strings.Split(s.only, ","), f.extension) {
			continue
		}
		path, err := s.file(s.spans, f)
		if err != nil {
			return nil, err
		}
		t := trial{format: f, ours: s.analyze(f.name, "--summary", path)}
		if f.query == "" {
			t.duck = trials[0].duck
		} else {
			query, err := queries.ReadFile("queries/" + f.query)
			if err != nil {
				return nil, err
			}
			t.duck = &subject{name: "DuckDB, " + f.name, args: []string{s.duckdb, "-csv", "-noheader"}, env: []string{"SPANS=" + path}}
			t.duck.stdin = fmt.Appendf(nil, duckScript, runtime.NumCPU(), query)
		}
		trials = append(trials, t)
	}
	return trials, nil
}

// duckScript makes the table from a query that gives each span's svc, op and ns.
const duckScript = `SET threads=%d; SET preserve_insertion_order=false; SET autoinstall_known_extensions=false;
SELECT svc, op, n, q[1], q[2] FROM (SELECT svc, op, count(*) n, quantile_disc(ns, [0.5,0.99]) q FROM (%s) GROUP BY ALL) ORDER BY 1,2;`

func (s *settings) measure() error {
	if s.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	trials, err := s.trials()
	var large string
	if err == nil && s.tenfold {
		large, err = s.file(10*s.spans, formats[0])
	}
	if err != nil || s.prepare {
		return err
	}
	var subjects []*subject
	for _, t := range trials {
		if t.query != "" {
			subjects = append(subjects, t.duck)
		}
		subjects = append(subjects, t.ours)
	}
	duck, summary := trials[0].duck, trials[0].ours
	full := s.analyze("full analysis", summary.args[len(summary.args)-1])
	largeSummary, largeFull := s.analyze("--summary, 10x", "--summary", large), s.analyze("full analysis, 10x", large)
	if subjects = append(subjects, full); s.tenfold {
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
	fmt.Printf("%d spans, %d CPUs, median of %d runs\n%-32s %8s %8s %9s\n", s.spans, runtime.NumCPU(), s.runs, "", "wall s", "CPU s", "peak MiB")
	for _, sub := range subjects {
		sub.wall, sub.cpu = sub.wall[1:], sub.cpu[1:]
		fmt.Printf("%-32s %8.3f %8.3f %9.0f\n", sub.name, median(sub.wall), median(sub.cpu), sub.peak)
	}
	fmt.Println()
	errs := []error{agree(duck, full)}
	target := func(what string, got, most float64) {
		fmt.Printf("%-44s %8.2f  (at most %.2f)\n", what, got, most)
		if got > most {
			errs = append(errs, fmt.Errorf("missed: %s", what))
		}
	}
	for _, t := range trials {
		errs = append(errs, agree(t.duck, t.ours))
		target(t.name+", time over DuckDB's", median(t.ours.wall)/median(t.duck.wall), t.target)
	}
	target("OTLP, memory over DuckDB's", summary.peak/duck.peak, 1)
	target("full analysis, time over DuckDB's", median(full.wall)/median(duck.wall), 1)
	target("full analysis, MiB", full.peak, 250)
	if s.tenfold {
		target("--summary, time for 10x over 1x", median(largeSummary.wall)/median(summary.wall), 12)
		target("full analysis, time for 10x over 1x", median(largeFull.wall)/median(full.wall), 12)
		target("full analysis of 10x, MiB", largeFull.peak, 600)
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
