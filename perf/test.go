package perf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/system/interrupt"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// teardownTime is kept back from go test's own deadline, to stop the system and report.
const teardownTime = 5 * time.Second

// Test runs a scenario as part of a test, prints its report, and fails the test unless it passes.
//
// It skips unless PERF_RUN=1, or under -short unless PERF_RUN_SHORT=1, so that a plain go test
// never measures anything. It reads its options with [OptionsFromEnv].
//
// With PERF_BASE_REF set to a git revision, it then runs the scenario against that revision's system: the
// programs from [Build] and the build steps are made from it. The test fails unless a large
// regression is ruled out, and so also if the base cannot be had.
func Test(t testing.TB, s Scenario) *analyze.Report {
	t.Helper()
	o := gate(t)
	s.Name = cmp.Or(s.Name, t.Name())
	if _, file, line, ok := runtime.Caller(1); ok && s.Source.File == "" {
		s.Source = findSLOs(file, line, s.SLOs)
	}
	o.Repeat = repeatTest(t)

	interrupt.SurviveClosedPipes()
	// Only Ctrl-C forces a quit: a script may pass on a SIGTERM that has already arrived.
	signalled, release := interrupt.Watch(os.Interrupt)
	defer release()
	ctx := signalled
	if limited, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := limited.Deadline(); ok {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, deadline.Add(-min(teardownTime, time.Until(deadline)/5)))
			defer cancel()
		}
	}
	report, err := Run(ctx, s, o)
	if err == nil {
		err = errors.Join(againstBase(ctx, s, o, report), listRun(report.Dir))
	}
	if signalled.Err() != nil {
		// Whoever sent the signal wants the remaining tests not to run.
		if report != nil {
			_ = printAll(os.Stderr, report)
		}
		os.Exit(interrupt.ExitCode)
	}
	if report != nil {
		err = errors.Join(err, printAll(t.Output(), forList(report)))
	}
	switch {
	case ctx.Err() != nil:
		t.Fatal("go test's time ran out; raise -timeout, or PERF_TIMEOUT for test.sh")
	case err != nil:
		t.Fatal(printable(err))
	case report.Verdict != analyze.Pass, report.Comparison != nil && report.Comparison.ExitCode() != 0:
		t.Fail()
	}
	return report
}

func printable(err error) string { return text.Guarded(text.SafeLines(err.Error(), "")) }

// gate skips the test unless measuring was asked for, and fails it on a malformed variable.
func gate(t testing.TB) Options {
	t.Helper()
	name, open := "PERF_RUN", false
	if testing.Short() {
		name = "PERF_RUN_SHORT"
	}
	if err := study.Variable(name, &open, units.ParseSwitch); err != nil {
		t.Fatal(printable(err))
	}
	if !open {
		t.Skipf("a performance test: set %s=1 to run it", name)
	}
	o, err := OptionsFromEnv()
	if err != nil {
		t.Fatal(printable(err))
	}
	return o
}

// listRun adds a run to the file that PERF_RUN_LIST names, from which a script can summarise many.
func listRun(dir string) error {
	list := os.Getenv("PERF_RUN_LIST")
	if list == "" || dir == "" {
		return nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(list, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("PERF_RUN_LIST: %w", err)
	}
	_, err = fmt.Fprintln(f, dir)
	return errors.Join(err, f.Close())
}

// forList leaves the notes on the cap to the summary of PERF_RUN_LIST, which says them once for all runs.
func forList(r *analyze.Report) *analyze.Report {
	if os.Getenv("PERF_RUN_LIST") == "" || r.Run == nil {
		return r
	}
	report, run := *r, *r.Run
	report.Run, run.Cap.Notes = &run, nil
	return &report
}

// findSLOs looks for each SLO's text in the test's source, nearest to the call; failing that,
// the call itself is its place.
func findSLOs(file string, call int, slos []string) Source {
	if !filepath.IsAbs(file) {
		// Under -trimpath the file is named by its import path, and go test runs in its folder.
		if here, err := filepath.Abs(filepath.Base(file)); err == nil {
			file = here
		}
	}
	content, _ := os.ReadFile(file)
	lines := strings.Split(string(content), "\n")
	source := Source{File: file}
	for _, slo := range slos {
		best, distance := call, len(lines)
		for i, line := range lines {
			if d := max(i+1-call, call-i-1); d < distance && (strings.Contains(line, strconv.Quote(slo)) || strings.Contains(line, "`"+slo+"`")) {
				best, distance = i+1, d
			}
		}
		source.SLOLines = append(source.SLOLines, best)
	}
	return source
}

// repeatTest is the command that runs this one test again with the same settings.
func repeatTest(t testing.TB) string {
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	words := []string{"go", "test", "-count=1", "-v", "-run", strings.Join(parts, "/")}
	if testing.Short() {
		words = slices.Insert(words, 2, "-short")
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Path != "" {
		words = append(words, strings.TrimSuffix(info.Path, ".test"))
	}
	return render.Command(words...)
}
