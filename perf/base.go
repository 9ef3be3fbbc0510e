package perf

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/study/gobuild"
	"github.com/perfcage/perfcage/internal/text"
)

// Prebuilt stands in for [Build] where something else makes the program, and returns its absolute path.
// base is the same program at PERF_BASE_REF, and may be empty when that is not set.
func Prebuilt(t testing.TB, program, base string) string {
	t.Helper()
	gate(t)
	absolute := func(path string) string {
		path, err := filepath.Abs(path)
		if err != nil {
			t.Fatal(err)
		}
		return path
	}
	program = absolute(program)
	if base != "" {
		base = absolute(base)
	}
	gobuild.Declare(program, base)
	return program
}

// againstBase fills in the report's Comparison, if PERF_BASE_REF asks for one and the run can be trusted.
func againstBase(ctx context.Context, s Scenario, o Options, report *analyze.Report) error {
	ref := os.Getenv("PERF_BASE_REF")
	if ref == "" || report.Verdict == analyze.Invalid || ctx.Err() != nil {
		return nil
	}
	err := study.AgainstBase(ctx, s, ref, report, o, testing.Short() && regressed.Load())
	if c := report.Comparison; c != nil && c.Verdict == analyze.Regression {
		regressed.Store(true)
	}
	return err
}

// regressed is set by a test binary's first regression. Under -short, only that one is profiled.
var regressed atomic.Bool

// printAll writes the run's page, and its comparison's.
func printAll(w io.Writer, r *analyze.Report) error {
	err := Print(w, r)
	c := r.Comparison
	if err != nil || c == nil {
		return err
	}
	page := "\n" + render.Comparison(c, text.StyleFor(w))
	switch {
	case c.Verdict == analyze.Invalid && c.Rounds == 0:
		page += "The scenario was not compared with the base. If the base lacks it, or what it needs, merge that first, or have this test\n" +
			"judge its SLOs alone with t.Setenv(\"PERF_BASE_REF\", \"\").\n"
	case c.Verdict == analyze.Inconclusive && c.Bounded:
		page += "A large regression was ruled out, but not a small one. That fails the test only with PERF_STRICT=1.\n"
	}
	_, err = fmt.Fprint(text.Guard(w), page)
	return err
}
